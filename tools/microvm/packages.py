"""Parts of Debian packages for the guest: fetched with apt once, kept in the user's cache.

None is installed, since a kernel would change how this machine boots, busybox-static would
displace the busybox that most Debian systems have, and the others would start a service.
"""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from host_tools import run


def cached_folder(name: str, fill: Callable[[Path], object]) -> Path:
    """Return the cache's folder `name`, which `fill(folder)` fills once."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bellhop"
    destination = cache / name
    if destination.exists():
        return destination
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        result = Path(scratch, "result")
        result.mkdir()
        fill(result)
        try:
            result.rename(destination)
        except OSError:
            if not destination.exists():  # Otherwise a concurrent run got there first.
                raise
    return destination


def cached(name: str, package: Callable[[], str], keep: Callable[[Path, Path], object]) -> Path:
    """The same, where `keep(unpacked package, folder)` fills it."""

    def fill(folder: Path) -> None:
        scratch = folder.parent
        run("apt-get", "download", package(), cwd=scratch)
        run("dpkg-deb", "--extract", next(scratch.glob("*.deb")), scratch / "tree")
        keep(scratch / "tree", folder)

    return cached_folder(name, fill)


def busybox() -> Path:
    """Return Debian's static busybox."""

    def keep(tree: Path, folder: Path) -> None:
        shutil.copy(next(tree.glob("**/bin/busybox")), folder)

    return cached("busybox", lambda: "busybox-static", keep) / "busybox"


def sshd() -> Path:
    """Return Debian's OpenSSH server. It uses this machine's libraries."""

    def keep(tree: Path, folder: Path) -> None:
        shutil.copy(tree / "usr/sbin/sshd", folder)

    return cached("sshd", lambda: "openssh-server", keep) / "sshd"


def promtool() -> Path:
    """Return the program with which Prometheus checks metrics. It runs on this machine."""

    def keep(tree: Path, folder: Path) -> None:
        shutil.copy(tree / "usr/bin/promtool", folder)

    return cached("promtool", lambda: "prometheus", keep) / "promtool"
