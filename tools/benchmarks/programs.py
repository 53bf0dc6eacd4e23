"""Starts the servers, and runs the programs that measure them."""

import contextlib
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from bench import AGENT, BUILD, PROGRAMS, Words

Figures = dict[str, float]


class Server(NamedTuple):
    socket: Path
    pid: int


def command_of(program: str, work: str, socket: Path | str, *words: object) -> Words:
    return [BUILD / PROGRAMS / program, work, socket, *map(str, words)]


def ask(program: str, work: str, socket: Path | str, *words: object) -> Figures:
    return figures_of(command_of(program, work, socket, *words))


def figures_of(command: Words) -> Figures:
    output = subprocess.check_output(command, timeout=300)
    return {name.decode(): float(value) for name, value in map(bytes.split, output.splitlines())}


def is_listening(socket: Path) -> bool:
    """Without dialling it, since some servers take only one connection."""
    rows = map(str.split, Path("/proc/net/unix").read_text(errors="replace").splitlines())
    return any(row[-1] == str(socket) and row[3] == "00010000" for row in rows)


@contextlib.contextmanager
def serving(command: Callable[[Path], Words]) -> Iterator[Server]:
    """A fresh server, on a socket of its own."""
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "socket")
        with subprocess.Popen(command(socket)) as process:
            try:
                limit = time.monotonic() + 60
                while not is_listening(socket):
                    if process.poll() is not None or time.monotonic() > limit:
                        raise OSError(f"{command(socket)[0]} did not start")
                    time.sleep(0.005)
                yield Server(socket, process.pid)
            finally:
                process.terminate()


def agent_command(socket: Path) -> Words:
    return [BUILD / AGENT, "--listen", socket, "--log-level", "error"]


def ask_own_server(program: str, work: str, *words: object, serve: str = "serve") -> Figures:
    with serving(lambda socket: command_of(program, serve, socket)) as server:
        return ask(program, work, server.socket, *words)


def ask_agent(work: str, *words: object) -> Figures:
    with serving(agent_command) as agent:
        return ask("bellhop-host", work, agent.socket, *words)


def status_figure(status: Path, name: str) -> int:
    """From a `status` under /proc."""
    lines = status.read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(name + ":"))
