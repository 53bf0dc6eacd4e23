"""An agent for a benchmark, and the timing of commands."""

import contextlib
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from bench import BUILD, COMMAND, Words
from programs import Server, agent_command, serving, status_figure


class Agent:
    """An agent of its own, and the command that talks to it."""

    def __init__(self, server: Server) -> None:
        self.pid = server.pid
        self.command: Words = [BUILD / COMMAND, "-c", server.socket]

    def peak_mib(self) -> float:
        return status_figure(Path(f"/proc/{self.pid}/status"), "VmHWM") / 1024


@contextlib.contextmanager
def fresh_agent() -> Iterator[tuple[Agent, Path]]:
    with serving(agent_command) as server:
        yield Agent(server), server.socket.parent


def seconds_for(words: Words) -> float:
    os.sync()  # Or it would pay for the writes of the one before.
    start = time.perf_counter()
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start
