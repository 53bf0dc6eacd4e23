"""A second copy of a tree against rsync, large and sparse files, and long listings."""

import filecmp
import os
import shutil
import subprocess
import sys
from pathlib import Path

from agent import fresh_agent, seconds_for
from bench import AGENT, BUILD, COMMAND, MIB, PROGRAMS, Words, build, print_row, ratios, summary

UPDATE_SIZES = (25_000, 250_000)
LISTING_SIZES = (20_000, 200_000)


def make_project(top: Path, entries: int) -> Path:
    """Small files, eleven to a directory as in /usr/include, three levels deep. Gives the last."""
    for number in range(entries * 11 // 12):
        leaf = number // 11
        file = top / f"part-{leaf // 400}" / f"module-{leaf // 20}" / f"package-{leaf}"
        file.mkdir(parents=True, exist_ok=True)
        file /= f"source-file-{number}.txt"
        file.write_text(f"{number}\n")
    return file


def update_tree(rounds: int) -> None:
    """A second copy, with one file changed."""
    times: dict[int, dict[str, list[float]]] = {}
    peaks: dict[int, float] = {}
    for size in UPDATE_SIZES:
        with fresh_agent() as (agent, folder):
            changed = make_project(folder / "project", size)
            contents = f"{folder}/project/."
            commands: dict[str, Words] = {
                "rsync": ["rsync", "-a", contents, folder / "by-rsync"],
                "push": [*agent.command, "push", "--update", contents, folder / "pushed"],
                "pull": [*agent.command, "pull", "--update", contents, folder / "pulled"],
            }
            for words in commands.values():
                seconds_for(words)
            times[size] = {name: [] for name in commands}
            for _ in range(rounds):
                changed.write_text(changed.read_text() + "more\n")
                for name, words in commands.items():
                    times[size][name].append(seconds_for(words))
            peaks[size] = peak_mib_of(commands["push"])
            for copy in ("pushed", "pulled"):
                compare: Words = ["rsync", "-niaHAX", "--delete", contents, folder / copy]
                if subprocess.check_output(compare):
                    sys.exit(f"bench: the {copy} tree differs")

    print_row("one file changed", ["seconds", "against rsync -a", "us for each entry"])
    for size, of_size in times.items():
        for name, own in of_size.items():
            each = [1e6 * seconds / size for seconds in own]
            cells = [summary(own, 3), ratios(own, of_size["rsync"]), summary(each, 1)]
            print_row(f"{size:,}: {name}", cells)
    print("peak MiB of push:", ", ".join(f"{peak:.1f}" for peak in peaks.values()), end="\n\n")


def move_sparse_file(rounds: int) -> None:
    """64 MiB of data, alone and spread over 9 GiB."""
    times: dict[str, list[float]] = {"dense": [], "sparse": []}
    with fresh_agent() as (agent, folder):
        for name, step in (("dense", MIB), ("sparse", 144 * MIB)):
            with open(folder / name, "wb") as file:
                for number in range(64):
                    os.pwrite(file.fileno(), os.urandom(MIB), number * step)
                file.truncate(64 * step)
        for number in range(rounds):
            for name, own in times.items():
                there, back = folder / f"{name}-there{number}", folder / f"{name}-back{number}"
                pushing = seconds_for([*agent.command, "push", folder / name, there])
                own.append(pushing + seconds_for([*agent.command, "pull", there, back]))
        used = back.stat().st_blocks * 512 / MIB

    print_row("64 MiB there, back", ["seconds", "against dense"])
    for name, own in times.items():
        print_row(name, [summary(own, 2), ratios(own, times["dense"])])
    print(f"the sparse copy takes {used:.1f} MiB\n")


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
    if shutil.which("rsync") is None:
        sys.exit("bench: rsync is not installed")
    build(AGENT, COMMAND, f"{PROGRAMS}/peak-memory")
    update_tree(rounds)
    move_sparse_file(rounds)
    move_large_file()
    list_directories(rounds)
