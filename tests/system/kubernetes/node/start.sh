#!/bin/sh
# start.sh KUBELET CGROUP...: hides the machine from a node, then starts the node.
# It runs as PID 1 of fresh PID, mount and network namespaces.
set -eu
[ $$ = 1 ] || { echo "start.sh: must be PID 1 of a namespace of its own" >&2; exit 1; }
config=$(dirname "$0")
kubelet=$1
shift

# Each hierarchy shows only the given cgroup, so all that is created lands below it.
for cgroup; do
    echo $$ >"$cgroup/cgroup.procs"
    mount --bind "$cgroup" "$(stat -c %m "$cgroup")"
done

for dir in /run /var/lib /var/log; do
    mount -t tmpfs tmpfs $dir
done

# The kubelet sets these at start-up, and they belong to no namespace.
for sysctl in vm/overcommit_memory vm/panic_on_oom kernel/panic kernel/panic_on_oops \
    kernel/keys/root_maxkeys kernel/keys/root_maxbytes; do
    copy=/run/$(basename $sysctl)
    cat /proc/sys/$sysctl >"$copy"
    mount --bind "$copy" /proc/sys/$sysctl
done

ip address add 192.0.2.1/32 dev lo
mkdir /run/cni
cp "$config/network.conflist" /run/cni

exec unshare --cgroup --uts --ipc sh "$config/daemons.sh" "$kubelet"
