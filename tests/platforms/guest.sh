#!/bin/sh
# The virtual machine's first process: it runs the core cases, each in a cgroup and namespaces of its own.
# shellcheck disable=SC2317 # cases.sh calls the functions
export PATH=/bin
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs dev /dev
mount -t cgroup2 cgroup /sys/fs/cgroup
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
for module in /modules/*; do insmod "$module"; done
echo "Linux $(uname -rm), cgroup v2"

contain() {
    cgroup=$(mktemp -d -p /sys/fs/cgroup)
    echo 64M >"$cgroup/memory.max"
    echo 0 >"$cgroup/cgroup.procs"
    exec unshare --pid --fork --mount-proc --net sh -c 'ip link set lo up; exec setsid /drainit "$@"' sh "$@"
}

send() {
    kill "-$1" "$(tr -d ' ' <"/proc/$job/task/$job/children")"
}

work=/tmp
# shellcheck source=tests/platforms/cases.sh
. /cases.sh
core_cases
poweroff -f
