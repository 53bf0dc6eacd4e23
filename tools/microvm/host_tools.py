"""Finding and running the host programs that the rig depends on."""

import os
import shutil
import subprocess
from pathlib import Path

DEBIAN_PACKAGES = {
    "apt-cache": "apt",
    "apt-get": "apt",
    "cp": "coreutils",
    "debootstrap": "debootstrap",
    "debugfs": "e2fsprogs",
    "dpkg-deb": "dpkg",
    "ldd": "libc-bin",
    "lz4": "lz4",
    "mke2fs": "e2fsprogs",
    "qemu-system-x86_64": "qemu-system-x86",
    "setpriv": "util-linux",
    "tar": "tar",
    "xz": "xz-utils",
    "zstd": "zstd",
}


class RigError(Exception):
    """A failure that is explained to the user without a traceback."""


def is_dynamic(content: bytes) -> bool:
    return content.startswith(b"\x7fELF") and b"/ld-linux" in content[:4096]


def find(program: str) -> str | None:
    """Look on PATH, and in the folders that only root has there."""
    return shutil.which(program) or shutil.which(program, path="/usr/sbin:/sbin")


def require_device(*paths: str) -> None:
    for path in paths:
        if not os.access(path, os.R_OK | os.W_OK):
            raise RigError(f"this user cannot open {path}; nested.py gives a guest that has one")


def require(*programs: str) -> None:
    """Fail, naming the Debian packages to install, unless all of `programs` are on PATH."""
    missing = sorted({DEBIAN_PACKAGES[name] for name in programs if not find(name)})
    if missing:
        raise RigError(f"missing Debian packages; run: apt-get install {' '.join(missing)}")


def run(*command: str | Path, stdin: bytes = b"", cwd: Path | None = None) -> bytes:
    """Run a program to completion and return its output."""
    require(str(command[0]))
    result = subprocess.run(
        command, executable=find(str(command[0])), input=stdin, cwd=cwd, capture_output=True
    )
    if result.returncode:
        reason = result.stderr.decode(errors="replace").strip()
        raise RigError(f"`{' '.join(map(str, command))}` failed: {reason}")
    return result.stdout
