"""What one echo costs at each end, in counts, which are steady where time is not."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench import BUILD, CHECKOUT, PROGRAMS, Words, build
from programs import serving

CALLS = 6400
SIDES = ("client", "server")
ECHO = f"{PROGRAMS}/bellhop-echo"

# The most that one of 64 echoes in flight should cost.
TARGETS = {
    ("Instructions", "client"): 4000,
    ("Instructions", "server"): 3000,
    ("Allocations", "client"): 1,
    ("Allocations", "server"): 0,
}
MAX_GROWTH = 1.1

# A tool's command for a log file, and where its total stands there.
TOOLS: dict[str, tuple[Callable[[Path], Words], str]] = {
    "Instructions": (
        lambda log: [
            *("valgrind", "--tool=callgrind", f"--callgrind-out-file={log}.out"),
            f"--log-file={log}",
        ],
        r"Collected : (\d+)",
    ),
    "Allocations": (lambda log: ["valgrind", f"--log-file={log}"], r"usage: ([\d,]+) allocs"),
    "System calls": (
        lambda log: ["strace", "-fc", "-I2", "-U", "calls,name", "-o", log],
        r"(\d+) total",
    ),
}


def total(folder: Path, tool: str, side: str, in_flight: int, calls: int) -> int:
    wrapper, pattern = TOOLS[tool]
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "log")

        def command(whose: str, work: str, socket: Path, *words: int) -> Words:
            prefix = wrapper(log) if whose == side else []
            return [*prefix, folder / ECHO, work, socket, *map(str, words)]

        with serving(lambda socket: command("server", "serve", socket)) as server:
            echo = command("client", "echo", server.socket, in_flight, calls // in_flight)
            subprocess.run(echo, check=True, timeout=300)
        return int(re.findall(pattern, log.read_text())[0].replace(",", ""))


def for_each_call(folder: Path, tool: str, side: str, in_flight: int) -> float:
    """The difference of two runs leaves out the start and the end."""
    fewer, more = (total(folder, tool, side, in_flight, calls) for calls in (CALLS, 2 * CALLS))
    return (more - fewer) / CALLS


def cell(tool: str, side: str, in_flight: int) -> str:
    count = for_each_call(BUILD, tool, side, in_flight)
    text = f"{count:,.{0 if count > 99 else 2}f}"
    target = TARGETS.get((tool, side))
    if target is None or in_flight != 64:
        return text
    return f"{text}: at most {target:,}, {'met' if round(count, 1) <= target else '**missed**'}"


def run() -> None:
    subprocess.run([CHECKOUT / "tools/setup", "counts"], check=True)
    build(ECHO)
    print(f"| For each echo | {' | '.join(TOOLS)} |\n|---|---|---|---|")
    for in_flight in (1, 64, 640):
        for side in SIDES:
            cells = (cell(tool, side, in_flight) for tool in TOOLS)
            print(f"| {side}, {in_flight} in flight | {' | '.join(cells)} |", flush=True)
    print()


def recorded_count(tool: str, side: str) -> float:
    manual = (CHECKOUT / "docs/performance.md").read_text()
    cells = re.findall(rf"^\| {side}, 64 in flight \| (.*)", manual, re.MULTILINE)[0].split(" | ")
    return float(cells[list(TOOLS).index(tool)].split(":")[0].replace(",", ""))


def check(folder: Path) -> None:
    """Fails if a count is a tenth above the one in docs/performance.md."""
    subprocess.run([CHECKOUT / "tools/setup", "counts"], check=True)
    subprocess.run([CHECKOUT / "tools/build", folder, ECHO], check=True)
    has_grown = False
    for tool, side in TARGETS:
        count, recorded = for_each_call(folder, tool, side, 64), recorded_count(tool, side)
        print(f"{tool} of the {side} for each echo: {count:,.2f}, against {recorded:,g} recorded")
        has_grown |= count > MAX_GROWTH * max(recorded, 0.1)
    if has_grown:
        sys.exit(
            "bench: a count has grown by a tenth. Find the cause, or if the growth is worth it, "
            "put the table of `tools/bench counts` in docs/performance.md"
        )
