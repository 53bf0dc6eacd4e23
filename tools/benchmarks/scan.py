"""A scan against `find`, on a real tree and on a kind that is bad for it."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from agent import fresh_agent, seconds_for
from bench import AGENT, COMMAND, Words, build, print_row, ratios, summary

TREE = Path("/usr")
SET_ID_OR_OPEN = (
    "( -type f -perm /6002 -o -type d -perm -0002 ! -perm -1000 ) -printf /%P\\0".split()
)


def check_agreement(scan: Words, tree: Path) -> None:
    """A fast scan counts only if it is complete, and lists what `find` does."""
    *records, total = map(json.loads, subprocess.check_output(scan).splitlines())
    checks = ("files.setuid", "files.world_writable")
    ours = {each["subject"] for each in records if each.get("check") in checks}
    theirs = subprocess.check_output(["find", tree, "-xdev", *SET_ID_OR_OPEN], text=True)
    if total["partial"] or ours != set(theirs.split("\0")[:-1]):
        sys.exit(f"bench: the scan of {tree} is partial, or does not agree with find")


def compare(name: str, tree: Path, rounds: int) -> None:
    entries = 1 + sum(len(folders) + len(files) for _, folders, files in os.walk(tree))
    with fresh_agent() as (agent, _):
        scan: Words = [*agent.command, "--json", "scan", "--root", tree]
        commands: dict[str, Words] = {
            "find": ["find", tree, "-xdev", "-perm", "/6002"],
            "scan": scan,
            "scan --stage files": [*scan, "--stage", "files"],
        }
        check_agreement(scan, tree)  # This also brings it into the cache.
        times: dict[str, list[float]] = {each: [] for each in commands}
        for _round in range(rounds):
            for each, words in commands.items():
                times[each].append(seconds_for(words))
        print(f"{name}, {entries:,} entries; the agent peaked at {agent.peak_mib():.1f} MiB")

    print_row("median (range)", ["seconds", "against find"])
    for each, own in times.items():
        print_row(each, [summary(own, 2), ratios(own, times["find"])])
    print()


def run(rounds: int) -> None:
    build(AGENT, COMMAND)
    compare(str(TREE), TREE, rounds)
    with tempfile.TemporaryDirectory() as folder:
        for number in range(50_000):
            path = Path(folder, str(number // 100), str(number))
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(b"x" * 1000)
        compare("Only files that could be keys", Path(folder), rounds)
