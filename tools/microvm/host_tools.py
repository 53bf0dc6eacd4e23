"""Finding and running the host programs that the rig depends on."""

import shutil
import subprocess
from pathlib import Path

DEBIAN_PACKAGES = {
    "apt-cache": "apt",
    "apt-get": "apt",
    "dpkg-deb": "dpkg",
    "ldd": "libc-bin",
    "lz4": "lz4",
    "qemu-system-x86_64": "qemu-system-x86",
    "setpriv": "util-linux",
    "xz": "xz-utils",
    "zstd": "zstd",
}


class RigError(Exception):
    """A failure that is explained to the user without a traceback."""


def is_dynamic(content: bytes) -> bool:
    return content.startswith(b"\x7fELF") and b"/ld-linux" in content[:4096]


def require(*programs: str) -> None:
    """Fail, naming the Debian packages to install, unless all of `programs` are on PATH."""
    missing = sorted({DEBIAN_PACKAGES[name] for name in programs if not shutil.which(name)})
    if missing:
        raise RigError(f"missing Debian packages; run: apt-get install {' '.join(missing)}")


def run(*command: str | Path, stdin: bytes = b"", cwd: Path | None = None) -> bytes:
    """Run a program to completion and return its output."""
    require(str(command[0]))
    result = subprocess.run(command, input=stdin, cwd=cwd, capture_output=True, check=False)
    if result.returncode:
        reason = result.stderr.decode(errors="replace").strip()
        raise RigError(f"`{' '.join(map(str, command))}` failed: {reason}")
    return result.stdout
