#!/bin/sh
# fetch.sh NAME DEBIAN_ARCH PACKAGE...: prints a folder with those packages' files. They are fetched once.
set -eu
folder=${XDG_CACHE_HOME:-$HOME/.cache}/drainit/$1 arch=$2
shift 2
mkdir -p "$folder"
exec 9>"$folder/lock"
flock 9
if [ ! -e "$folder/complete" ]; then
    "$(dirname "$0")/../../scripts/dist.d/unpack" "$arch" "$folder" "$@" >&2
    touch "$folder/complete"
fi
echo "$folder"
