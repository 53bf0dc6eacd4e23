"""What the benchmarks share: their build, and their tables."""

import statistics
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = CHECKOUT / "build-bench"
AGENT, COMMAND, PROGRAMS = "agent/bellhop-agent", "client/bellhop", "tools/benchmarks/src"
MIB, GIB = 1 << 20, 1 << 30

Words = list[str | Path]


def build(*words: str) -> None:
    command = [str(CHECKOUT / "tools/build"), str(BUILD), "-Dtests=false", *words]
    subprocess.run(command, check=True, stdout=sys.stderr)


def summary(values: list[float], digits: int) -> str:
    middle, least, most = (
        f"{pick:,.{digits}f}" for pick in (statistics.median(values), min(values), max(values))
    )
    return middle if least == most else f"{middle} ({least} to {most})"


def ratios(ours: list[float], theirs: list[float]) -> str:
    """Taken within each round."""
    return summary([one / other for one, other in zip(ours, theirs)], 2)


def print_row(name: str, cells: list[str]) -> None:
    print(f"{name:<20}" + "".join(f"{cell:<32}" for cell in cells).rstrip(), flush=True)
