#!/bin/sh
# podman.sh FOLDER ARGS...: Podman, with all its state in that folder.
folder=$1
shift
# vfs and runc work on any file system, and with either version of cgroups.
exec podman --root "$folder/storage" --runroot "$folder/run" --tmpdir "$folder/tmp" --storage-driver vfs \
    --runtime runc --cgroup-manager cgroupfs --events-backend none "$@"
