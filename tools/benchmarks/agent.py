"""An agent for a benchmark, and the timing of commands."""

import contextlib
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from bench import BUILD

AGENT, COMMAND = "agent/bellhop-agent", "client/bellhop"

Words = list[str | Path]


class Agent:
    """An agent of its own, and the command that talks to it."""

    def __init__(self, folder: Path) -> None:
        socket = folder / "agent.sock"
        self.process = subprocess.Popen([BUILD / AGENT, "--listen", socket, "--log-level", "error"])
        self.command: Words = [BUILD / COMMAND, "-c", socket]
        subprocess.run([*self.command, "wait"], check=True)

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()

    def peak_mib(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


@contextlib.contextmanager
def fresh_agent() -> Iterator[tuple[Agent, Path]]:
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Agent(Path(folder))) as agent:
        yield agent, Path(folder)


def seconds_for(words: Words) -> float:
    os.sync()  # Or it would pay for the writes of the one before.
    start = time.perf_counter()
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start
