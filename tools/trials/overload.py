"""Set 64 hostile peers on an agent, while one more pings it. Fail if a ping goes unanswered, or the
agent does not recover. Print its peak memory and the slowest ping."""

import argparse
import contextlib
import re
import select
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from loads import LOADS, PLANT, Load
from peer import PATIENCE_SECONDS, BusyError, Peer, TrialError, dial

HOSTILE_PEERS = 64

# A load is at its height once the agent has taken no byte of it for this long.
QUIET_SECONDS = 3


class Attacker:
    def __init__(self, connection: socket.socket, pieces: Iterator[bytes]) -> None:
        connection.setblocking(False)
        self.connection = connection
        self.pieces = pieces
        self.unsent = memoryview(b"")

    def fileno(self) -> int:
        return self.connection.fileno()

    def send(self) -> bool:
        """Gives False once it has nothing more to send, or nobody to send it to."""
        self.unsent = self.unsent or memoryview(next(self.pieces, b""))
        try:
            count = self.connection.send(self.unsent)
        except ConnectionError:
            return False
        self.unsent = self.unsent[count:]
        return count > 0


def attack(address: str, load: Load, folder: str, friend: Peer) -> float:
    """Gives the seconds of the slowest ping."""
    slowest = 0.0
    with contextlib.ExitStack() as connections:
        attackers = [
            Attacker(connections.enter_context(dial(address)), load(number, folder))
            for number in range(HOSTILE_PEERS)
        ]
        last_taken = time.monotonic()
        while time.monotonic() - last_taken < QUIET_SECONDS:
            for attacker in select.select([], attackers, [], 0.01)[1]:
                if not attacker.send():
                    attackers.remove(attacker)
                last_taken = time.monotonic()
            start = time.monotonic()
            friend.call("ping")
            slowest = max(slowest, time.monotonic() - start)
    return slowest


def is_at_rest(friend: Peer) -> bool:
    """Ends the jobs that the load has left, on the way."""
    try:
        if friend.call("status")["counters"]["connections"] > 1:
            return False
        jobs = friend.call("exec.list")["jobs"]
        for job in (job for job in jobs if job["job"].startswith("flood-")):
            friend.call("exec.signal", job=job["job"], signal="SIGKILL", tree=True)
            friend.call("exec.remove", job=job["job"])
        return not jobs and friend.sh("echo here") == "here\n"
    except BusyError:
        return False


def wait_for_recovery(friend: Peer) -> None:
    limit = time.monotonic() + PATIENCE_SECONDS
    while not is_at_rest(friend):
        if time.monotonic() > limit:
            raise TrialError(f"the agent has not recovered: {friend.call('status')['counters']}")
        time.sleep(0.02)


def run_load(address: str, name: str) -> None:
    with contextlib.closing(Peer(address)) as friend:
        folder = friend.sh(f"cd $(mktemp -d) && pwd && {PLANT}").strip()
        friend.call("exec.start", cmd="cat", args=[f"{folder}/large"], job="flood-0")
        slowest = attack(address, LOADS[name], folder, friend)
        wait_for_recovery(friend)
        status = friend.sh(f"rm -r {folder}; cat /proc/{friend.call('status')['pid']}/status")
    peak_mib = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024
    print(f"{name:<12}{peak_mib:>7.1f} MiB at most{slowest * 1000:>7.0f} ms at worst", flush=True)


@contextlib.contextmanager
def own_agent(program: Path, budget_mib: int) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        address = f"{folder}/agent.sock"
        words = [str(program), "--listen", address, "--log-level", "error"]
        words += [f"--max-clients={HOSTILE_PEERS + 1}", f"--memory-budget-mib={budget_mib}"]
        with subprocess.Popen([*words, f"--env=TMPDIR={folder}"]) as agent:
            try:
                while not Path(address).exists() and agent.poll() is None:
                    time.sleep(0.01)
                yield address
            finally:
                agent.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/overload", description=__doc__)
    parser.add_argument("load", nargs="*", help=f"of: {', '.join(LOADS)} (default: each)")
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument("--agent", type=Path, help="a program, started afresh for each load")
    target.add_argument(
        "--connect",
        metavar="ADDRESS",
        help="a throwaway agent, with no keys and --max-clients 65: PATH or firecracker:PATH:PORT",
    )
    parser.add_argument("--memory-budget-mib", type=int, default=64, help="for --agent")
    arguments = parser.parse_args()
    for name in set(arguments.load) - set(LOADS):
        parser.error(f"there is no load '{name}'")

    try:
        for name in arguments.load or LOADS:
            if arguments.connect:
                run_load(arguments.connect, name)
                continue
            with own_agent(arguments.agent, arguments.memory_budget_mib) as address:
                run_load(address, name)
    except (TrialError, OSError) as error:
        sys.exit(f"overload: {error}")


if __name__ == "__main__":
    main()
