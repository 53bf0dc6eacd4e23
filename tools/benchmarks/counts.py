"""What one echo costs at each end, in counts, which are steady where time is not."""

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench import PROGRAMS, Words, build
from programs import command_of, serving

CALLS = 6400
SIDES = ("client", "server")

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


def total(tool: str, side: str, in_flight: int, calls: int) -> int:
    wrapper, pattern = TOOLS[tool]
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")

        def command(whose: str, work: str, socket: Path, *words: int) -> Words:
            prefix = wrapper(log) if whose == side else []
            return [*prefix, *command_of("bellhop-echo", work, socket, *words)]

        with serving(lambda socket: command("server", "serve", socket)) as server:
            echo = command("client", "echo", server.socket, in_flight, calls // in_flight)
            subprocess.run(echo, check=True, timeout=300)
        return int(re.findall(pattern, log.read_text())[0].replace(",", ""))


def for_each_call(tool: str, side: str, in_flight: int) -> float:
    """The difference of two runs leaves out the start and the end."""
    fewer, more = (total(tool, side, in_flight, calls) for calls in (CALLS, 2 * CALLS))
    return (more - fewer) / CALLS


def run() -> None:
    if not (shutil.which("valgrind") and shutil.which("strace")):
        sys.exit("bench: the counts need valgrind and strace")
    build(f"{PROGRAMS}/bellhop-echo")
    print(f"| For each echo | {' | '.join(TOOLS)} |\n|---|---|---|---|")
    for in_flight in (1, 64, 640):
        for side in SIDES:
            counts = (for_each_call(tool, side, in_flight) for tool in TOOLS)
            cells = (f"{count:,.{0 if count > 99 else 2}f}" for count in counts)
            print(f"| {side}, {in_flight} in flight | {' | '.join(cells)} |", flush=True)
    print()
