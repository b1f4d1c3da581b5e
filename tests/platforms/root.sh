#!/bin/sh
# root.sh CPU FOLDER: fills the folder with what the core cases run, all for that CPU.
# drainit is $TEST_BINARY, or else it is built.
set -eu
cd "$(dirname "$0")/../.."
. scripts/dist.d/cpus
names_of "$1"
root=$2

[ -n "${TEST_BINARY-}" ] || scripts/dist "$1"
busybox=$(tests/platforms/fetch.sh "busybox-$1" "$debian_arch" busybox-static)
mkdir -p "$root/bin" "$root/dev" "$root/proc" "$root/sys" "$root/tmp"
install "${TEST_BINARY:-dist/drainit-$1}" "$root/drainit"
install tests/platforms/app.sh "$root/app"
install tests/platforms/client.sh "$root/client"
find "$busybox" -type f -path '*/bin/busybox' -exec install {} "$root/bin" \;
for applet in cat dd echo httpd nc sh sleep syslogd time true; do
    ln -s busybox "$root/bin/$applet"
done
