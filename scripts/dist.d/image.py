"""image.py CPU=DOCKER_ARCH...: packs the binaries in dist/ as one OCI image there. `pack` sets its variables.

Docker's builder would need a daemon, and with its classic store it can't make an image for several CPUs.
"""

import gzip
import hashlib
import io
import json
import os
import sys
import tarfile
import time
from pathlib import Path

VERSION = os.environ["VERSION"]
TIME = int(os.environ["SOURCE_DATE_EPOCH"])
OCI = "application/vnd.oci.image."
LABELS = {"title": "drainit", "version": VERSION, "description": os.environ["DESCRIPTION"], "licenses": "MIT"}

files = {"oci-layout": b'{"imageLayoutVersion": "1.0.0"}'}


def tar(contents, mode):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for path, content in contents.items():
            entry = tarfile.TarInfo(path)
            entry.size, entry.mode, entry.mtime = len(content), mode, TIME
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


def digest(content):
    return "sha256:" + hashlib.sha256(content).hexdigest()


def path_of(descriptor):
    return "blobs/" + descriptor["digest"].replace(":", "/")


def add_blob(kind, content):
    descriptor = {"mediaType": OCI + kind, "digest": digest(content), "size": len(content)}
    files[path_of(descriptor)] = content
    return descriptor


def document(kind, **fields):
    return json.dumps({"schemaVersion": 2, "mediaType": OCI + kind, **fields}).encode()


def add_platform(cpu, docker_arch):
    """Returns its entries for the OCI index, and for a Docker that does not read one."""
    platform = {"os": "linux", **dict(zip(["architecture", "variant"], docker_arch.split("/")))}
    root = tar({"drainit": Path(f"dist/drainit-{cpu}").read_bytes()}, 0o755)
    layer = add_blob("layer.v1.tar+gzip", gzip.compress(root, mtime=TIME))
    labels = {f"org.opencontainers.image.{key}": value for key, value in LABELS.items()}
    created = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(TIME))
    config = add_blob("config.v1+json", json.dumps({
        **platform,
        "created": created,
        "config": {"Entrypoint": ["/drainit"], "Labels": labels},
        "rootfs": {"type": "layers", "diff_ids": [digest(root)]},
        "history": [{"created": created, "created_by": "scripts/dist"}],
    }).encode())
    manifest = add_blob("manifest.v1+json", document("manifest.v1+json", config=config, layers=[layer]))
    tag = f"drainit:{VERSION}-{docker_arch.replace('/', '')}"
    for_docker = {"Config": path_of(config), "Layers": [path_of(layer)], "RepoTags": [tag]}
    return {**manifest, "platform": platform}, for_docker


manifests, for_docker = zip(*(add_platform(*names.split("=")) for names in sys.argv[1:]))
image = add_blob("index.v1+json", document("index.v1+json", manifests=manifests))
image["annotations"] = {"org.opencontainers.image.ref.name": f"drainit:{VERSION}"}
files["index.json"] = document("index.v1+json", manifests=[image])
files["manifest.json"] = json.dumps(for_docker).encode()
Path(f"dist/drainit-{VERSION}.oci.tar").write_bytes(tar(files, 0o644))
