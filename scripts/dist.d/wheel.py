"""wheel.py CPU PYTHON_ARCH: packs that CPU's binary in dist/ as a wheel there. `pack` sets its variables."""

import base64
import hashlib
import os
import sys
import time
import zipfile
from pathlib import Path

# A zip file has no date before 1980.
EARLIEST = 315532800

cpu, arch = sys.argv[1:]
version = os.environ["VERSION"]
name = f"drainit-{version}"
info = f"{name}.dist-info"
# The binary is static, so one wheel serves glibc and musl.
platforms = [f"manylinux2014_{arch}", f"manylinux_2_17_{arch}", f"musllinux_1_1_{arch}"]

metadata = f"""Metadata-Version: 2.1
Name: drainit
Version: {version}
Summary: {os.environ["DESCRIPTION"]}
License: MIT
Classifier: Operating System :: POSIX :: Linux
Description-Content-Type: text/markdown

"""
tags = "".join(f"Tag: py3-none-{platform}\n" for platform in platforms)
files = {
    f"{name}.data/scripts/drainit": Path(f"dist/drainit-{cpu}").read_bytes(),
    f"{info}/LICENSE": Path("LICENSE").read_bytes(),
    f"{info}/METADATA": metadata.encode() + Path("README.md").read_bytes(),
    f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: drainit\nRoot-Is-Purelib: false\n{tags}".encode(),
}


def record(path, content):
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{path},sha256={digest},{len(content)}\n"


files[f"{info}/RECORD"] = ("".join(record(*file) for file in files.items()) + f"{info}/RECORD,,\n").encode()

date = time.gmtime(max(int(os.environ["SOURCE_DATE_EPOCH"]), EARLIEST))[:6]
with zipfile.ZipFile(f"dist/{name}-py3-none-{'.'.join(platforms)}.whl", "w") as wheel:
    for path, content in files.items():
        entry = zipfile.ZipInfo(path, date)
        entry.external_attr = (0o100755 if "/scripts/" in path else 0o100644) << 16
        wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
