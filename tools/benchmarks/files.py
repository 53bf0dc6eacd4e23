"""A tree against `tar | tar`, the memory that a large file takes, and long listings."""

import filecmp
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from agent import fresh_agent, seconds_for
from bench import AGENT, BUILD, COMMAND, MIB, PROGRAMS, Words, build, print_row, ratios, summary

TREE = Path("/usr/include")
LISTING_SIZES = (20_000, 200_000)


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


def copy_tree(rounds: int) -> None:
    original = describe(TREE)  # This also brings it into the cache.
    times: dict[str, list[float]] = {"tar | tar": [], "push": [], "pull": []}
    # Nothing is removed before the end, since ext4 is slow to reuse inodes that were just freed.
    with fresh_agent() as (agent, folder):
        for number in range(rounds):
            by_tar, there, back = (folder / f"{name}{number}" for name in ("tar", "there", "back"))
            by_tar.mkdir()
            pipe = 'tar -C "$0" -c . | tar -C "$1" -x'
            times["tar | tar"].append(seconds_for(["sh", "-c", pipe, TREE, by_tar]))
            times["push"].append(seconds_for([*agent.command, "push", TREE, there]))
            times["pull"].append(seconds_for([*agent.command, "pull", there, back]))
            if describe(back) != original:
                sys.exit(f"bench: {TREE} came back changed")

    print(f"{TREE}, {len(original):,} entries, came back identical")
    print_row("median (range)", ["seconds", "against tar | tar"])
    for name, own in times.items():
        print_row(name, [summary(own, 2), ratios(own, times["tar | tar"])])
    print()


def peak_mib_of(words: Words) -> float:
    """Through a small parent, since a child starts with the peak of the one that forked it."""
    output = subprocess.check_output([BUILD / PROGRAMS / "peak-memory", *words], text=True)
    return int(output) / 1024


def move_large_file() -> None:
    print_row("1 GiB, peak MiB", ["bellhop", "bellhop-agent"])
    with fresh_agent() as (agent, folder):
        with open(folder / "original", "wb") as file:
            for _ in range(1024):
                file.write(os.urandom(MIB))
        for verb, source, copy in (("push", "original", "there"), ("pull", "there", "back")):
            peak = peak_mib_of([*agent.command, verb, folder / source, folder / copy])
            print_row(verb, [f"{peak:.1f}", f"{agent.peak_mib():.1f}"])
        if not filecmp.cmp(folder / "original", folder / "back", shallow=False):
            sys.exit("bench: the large file came back changed")
    print()


def list_directories(rounds: int) -> None:
    each: dict[int, list[float]] = {size: [] for size in LISTING_SIZES}
    with fresh_agent() as (agent, folder):
        for size in LISTING_SIZES:
            (folder / str(size)).mkdir()
            for number in range(size):
                (folder / str(size) / f"file-number-{number}.txt").touch()
        for _ in range(rounds):
            for size, own in each.items():
                own.append(1e6 * seconds_for([*agent.command, "ls", folder / str(size)]) / size)

    print_row("ls, median (range)", ["us for each entry", "against the smaller"])
    for size, own in each.items():
        print_row(f"{size:,} entries", [summary(own, 1), ratios(own, each[LISTING_SIZES[0]])])


def run(rounds: int) -> None:
    if shutil.which("tar") is None:
        sys.exit("bench: tar is not installed")
    build(AGENT, COMMAND, f"{PROGRAMS}/peak-memory")
    copy_tree(rounds)
    move_large_file()
    list_directories(rounds)
