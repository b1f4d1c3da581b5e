#!/bin/bash
# base-image.sh NAME: prints the tag of a small stand-in for a public base image, so
# that the tests need no registry. It is made from this machine's files, once.
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "$0")/../../.."
cache=${XDG_CACHE_HOME:-$HOME/.cache}/drainit
rust_version=$(sed -n 's/^rust_version=//p' scripts/dist)

# Copies files to the same paths in the image, following links.
add() {
    cp --recursive --dereference --parents --update --target-directory "$root" "$@"
}

add_libraries_of() {
    local libraries
    mapfile -t libraries < <(ldd "$@" 2>/dev/null | grep -Eo '\s/(usr/)?lib\S+' | tr -d ' \t' | sort -u)
    add "${libraries[@]}"
}

add_programs() {
    local program
    for program; do
        install -D "/usr/bin/$program" "$root/bin/$program"
        add_libraries_of "/usr/bin/$program"
    done
}

add_packages() {
    local path
    dpkg-query --listfiles "$@" | grep -E '^/(usr/)?lib' | while read -r path; do
        [[ ! -f $path ]] || add "$path"
    done
}

add_java() {
    local home
    home=$(dirname "$(readlink -f "$(command -v jlink)")")/..
    jlink --add-modules "$1" --no-header-files --no-man-pages --output "$root/usr/local"
    add_libraries_of "$home"/lib/{libjli.so,libzip.so,server/libjvm.so}
    rm -rf "$root/usr/lib/jvm"
}

# No libc at all.
make_busybox() {
    local applet
    (cd "$work" && { apt-get download -qq busybox-static || { apt-get update && apt-get download busybox-static; }; })
    dpkg-deb --extract "$work"/busybox-static_*.deb "$work/busybox"
    install -D "$(find "$work/busybox" -type f -path '*/bin/busybox')" "$root/bin/busybox"
    for applet in echo sh sleep true; do
        ln -s busybox "$root/bin/$applet"
    done
}

make_glibc() {
    add_programs bash cat echo python3 sh sleep true
    add_packages "lib$(basename "$(readlink -f /usr/bin/python3)")-minimal" libgcc-s1
    mkdir -p "$(echo "$root"/usr/lib/python3.*)/lib-dynload"
}

# No shell, and no program but java.
make_jre() {
    add_java jdk.httpserver
}

make_jdk() {
    add_java jdk.httpserver,jdk.compiler
    add_programs sh
}

# It has all that scripts/dist would fetch, so that it builds without a network.
make_rust() {
    local rust musl
    rust=$(scripts/dist.d/rust "$rust_version" "$cache")
    musl=$(scripts/dist.d/musl "$(uname -m)" "$rust_version" "$cache")
    mkdir -p "$root"/{usr/local,root/.cache/drainit,root/.cargo/registry}
    (cd "$rust" && cp -a --parents bin/{cargo,rustc} lib/{libLLVM*,librustc_driver*,rustlib/{src,*-linux-gnu}} "$root/usr/local")
    cp -r "$musl" "$root/root/.cache/drainit"
    cp -r "${CARGO_HOME:-$HOME/.cargo}"/registry/{cache,index} "$root/root/.cargo/registry"
    printf '[net]\noffline = true\n' >"$root/root/.cargo/config.toml"

    add_programs bash cmp cp dirname flock mkdir mv rm sed sh stat uname
    add_libraries_of "$rust"/bin/{cargo,rustc}
    # Build scripts are linked by cc.
    add_packages libc6-dev libgcc-s1
    add /usr/bin/cc "$(dirname "$(cc -print-libgcc-file-name)")"/{crt*,libgcc*} /usr/lib/*-linux-gnu/lib{c,m,mvec}.so.*
    add "$(cc -print-prog-name=collect2)" "$(cc -print-prog-name=lto-wrapper)" "$(cc -print-file-name=liblto_plugin.so)"
}

recipe() {
    cat tests/system/docker/base-image.sh
    [[ $1 != rust ]] || cat Cargo.lock scripts/dist.d/{musl,rust} - <<<"$rust_version"
}

tag=drainit-test-$1:$(recipe "$1" | sha256sum | head -c 12)

mkdir -p "$cache"
exec 8>"$cache/image-$1.lock"
flock 8
if ! docker image inspect "$tag" &>/dev/null; then
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    root=$work/root
    mkdir -p "$root"/usr/{bin,lib,lib64}
    mkdir -m 1777 "$root/tmp"
    ln -s usr/{bin,lib,lib64} "$root"
    "make_$1" >&2
    tar -C "$root" -c . | docker import --change 'ENV HOME=/root PATH=/usr/local/bin:/usr/bin' - "$tag" >/dev/null
fi
echo "$tag"
