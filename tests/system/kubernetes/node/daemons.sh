#!/bin/sh
# daemons.sh KUBELET: imports ./images/*.tar, runs the pods in ./pods, and prints
# containerd's events. Only start.sh may run it.
set -eu
[ $$ = 1 ]
config=$(dirname "$0")

containerd --config "$config/containerd.toml" 2>containerd.log &
until [ -S /run/containerd/containerd.sock ]; do
    kill -0 $!
    sleep .05
done
for image in images/*.tar; do
    ctr -n k8s.io images import --snapshotter native "$image"
done
ctr -n k8s.io events &

ln -s "$PWD/pods" /run/pods
# No exec: this shell reaps the shims, which containerd leaves to PID 1.
"$1" --config "$config/kubelet.yaml" --hostname-override node --node-ip 192.0.2.1 -v 2 2>kubelet.log
