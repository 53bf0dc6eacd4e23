"""A tree pushed and pulled back, beside `tar | tar`."""

import hashlib
import os
import tempfile
from functools import cache
from pathlib import Path

from agent import fresh_agent, seconds_for
from programs import Figures

TREE = Path("/usr/include")


def describe(top: Path) -> dict[Path, tuple[int, int, bytes]]:
    """The type, mode, time and contents or target of every name."""

    def contents(path: Path) -> bytes:
        if path.is_symlink():
            return os.readlink(bytes(path))
        return hashlib.sha256(path.read_bytes()).digest() if path.is_file() else b""

    below = [Path(at, name) for at, *lists in os.walk(top) for names in lists for name in names]
    return {
        path.relative_to(top): (path.lstat().st_mode, path.lstat().st_mtime_ns, contents(path))
        for path in [top, *below]
    }


@cache
def original() -> dict[Path, tuple[int, int, bytes]]:
    return describe(TREE)


def seconds_each_way(parent: Path) -> Figures:
    """The copies stay in `parent`, since ext4 is slow to reuse inodes that were just freed."""
    wanted = original()  # This also brings it into the cache.
    folder = Path(tempfile.mkdtemp(dir=parent))
    by_tar, there, back = (folder / name for name in ("tar", "there", "back"))
    by_tar.mkdir()
    with fresh_agent() as (agent, _):
        seconds = {
            "push": seconds_for([*agent.command, "push", TREE, there]),
            "pull": seconds_for([*agent.command, "pull", there, back]),
            "tar": seconds_for(["sh", "-c", 'tar -C "$0" -c . | tar -C "$1" -x', TREE, by_tar]),
        }
    if describe(back) != wanted:
        raise OSError(f"{TREE} came back changed")
    return seconds
