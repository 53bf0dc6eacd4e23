"""What calls and copies cost on the rig's vsock device, in an emulated guest."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from bench import AGENT, BUILD, CHECKOUT, COMMAND, MIB, PROGRAMS, Words, build
from programs import Figures, ask
from table import HEADING, Target, Work, row_of

RIG = CHECKOUT / "tools/microvm"
CALLS, FILES, FILE_MIB = 1280, 1000, 32
IN_GUEST = "/tmp/large"
SMALL_WRITES = f"dd if={IN_GUEST} bs=1k count=4096 status=none"

COUNTS = {
    "packets_to_guest": "Packets to the guest",
    "packets_from_guest": "Packets from it",
    "interrupts": "Interrupts",
    "wake_ups": "Wake-ups of the agent",
}


class Guest:
    """Its agent is PID 1."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.address = f"firecracker:{folder}/vsock.sock:1023"

    def command(self, *words: str | Path) -> str:
        return subprocess.check_output([BUILD / COMMAND, "-c", self.address, *words], text=True)

    def host(self, work: str, *words: object) -> Figures:
        return ask("bellhop-host", work, self.address, *words)

    def wake_ups(self) -> int:
        lines = self.command("exec", "--", "sh", "-c", "grep -h ^voluntary /proc/1/task/*/status")
        return sum(int(line.split()[1]) for line in lines.splitlines())

    def device_counts(self) -> Figures:
        subprocess.run([sys.executable, "-B", RIG / "control.py", self.folder, "count"], check=True)
        counts: Figures = json.loads((self.folder / "counts.json").read_text())
        return counts

    def cost_of(self, work: Callable[[], object]) -> Figures:
        before = {"wake_ups": self.wake_ups(), **self.device_counts()}
        work()
        after = {**self.device_counts(), "wake_ups": self.wake_ups()}
        return {name: after[name] - before[name] for name in COUNTS}


@contextlib.contextmanager
def booted(folder: Path) -> Iterator[Guest]:
    rig: Words = [sys.executable, "-B", RIG / "boot.py", "--dir", folder, "--memory", "512"]
    agent = ["/agent", "--listen", "vsock:1023", "--no-auth"]
    with subprocess.Popen([*rig, f"--file={BUILD / AGENT}:/agent", "--", *agent]) as process:
        try:
            guest = Guest(folder)
            guest.command("wait")
            yield guest
        finally:
            process.terminate()


def print_counts(guest: Guest, large: Path, tree: Path) -> None:
    works: list[tuple[str, int, Callable[[], object]]] = [
        ("ping, one in flight", CALLS, lambda: guest.host("pings", 1, CALLS)),
        ("ping, 64 in flight", 10 * CALLS, lambda: guest.host("pings", 64, 10 * CALLS // 64)),
        ("file of 1 KiB, pushed", FILES, lambda: guest.command("push", tree, "/tmp/tree")),
        ("file of 1 KiB, pulled", FILES, lambda: guest.command("pull", "/tmp/tree", f"{tree}-2")),
        ("MiB uploaded", FILE_MIB, lambda: guest.host("upload", large, IN_GUEST)),
        ("MiB downloaded", FILE_MIB, lambda: guest.host("download", IN_GUEST)),
        ("MiB of a command's output", FILE_MIB, lambda: guest.host("stream", f"cat {IN_GUEST}")),
        ("MiB of it, written 1 KiB at a time", 4, lambda: guest.host("stream", SMALL_WRITES)),
    ]
    print(f"| For each | {' | '.join(COUNTS.values())} |\n|---|{'---|' * len(COUNTS)}")
    for title, times, work in works:
        each = [count / times for count in guest.cost_of(work).values()]
        cells = (f"{count:.{0 if count > 9 else 2}f}" for count in each)
        print(f"| {title} | {' | '.join(cells)} |", flush=True)
    print()


def print_pings(guest: Guest, large: Path, rounds: int) -> None:
    def ping_beside(title: str, *words: object) -> Work:
        def measure() -> Figures:
            seconds = guest.host(f"ping-{title.split()[-1]}", *words)
            return {
                "median": 1000 * seconds["loaded_median"],
                "99th percentile": 1000 * seconds["loaded_p99"],
                "idle median": 1000 * seconds["idle_median"],
            }

        targets = [Target(of, ("idle median",), most=10) for of in ("median", "99th percentile")]
        return Work(title, "ms", 2, measure, targets)

    print(HEADING)
    for work in (
        ping_beside("ping during a download", IN_GUEST),
        ping_beside("ping during an upload", large, IN_GUEST),
    ):
        work.rounds = [work.measure() for _ in range(rounds)]
        print(row_of(work), flush=True)
    print()


def run(rounds: int) -> None:
    build(AGENT, COMMAND, f"{PROGRAMS}/bellhop-host")
    subprocess.run([CHECKOUT / "tools/setup", "vm"], check=True)
    with tempfile.TemporaryDirectory() as name, booted(Path(name)) as guest:
        large, tree = Path(name, "large"), Path(name, "tree")
        large.write_bytes(os.urandom(FILE_MIB * MIB))
        tree.mkdir()
        for number in range(FILES):
            (tree / f"file-{number}").write_bytes(os.urandom(1024))
        print_counts(guest, large, tree)
        print_pings(guest, large, rounds)
