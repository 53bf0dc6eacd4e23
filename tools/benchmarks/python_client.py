"""The Python client, against gRPC's for asyncio and against the C++ one."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

import peers
from bench import CHECKOUT
from programs import Figures, agent_command, ask_agent, command_of, figures_of, serving
from table import HEADING, Target, Work, row_of
from works import Works, gib_per_second

TURN = [CHECKOUT / "build-python/bin/python", Path(__file__).with_name("python_turn.py")]


def echo_rate(server_program: str, work: str, in_flight: int) -> float:
    with serving(partial(command_of, server_program, "serve")) as server:
        return figures_of([*TURN, work, server.socket, str(in_flight)])["per_second"] / 1000


def echoes(in_flight: int) -> Figures:
    return {
        "Bellhop": echo_rate("bellhop-echo", "bellhop_echo", in_flight),
        "grpcio": echo_rate("grpc", "grpc_echo", in_flight),
    }


def downloads(file: Path) -> Figures:
    copies = {"C++": ask_agent("download", file)}
    for name, work in [("asyncio", "download"), ("blocking", "blocking_download")]:
        with serving(agent_command) as agent:
            copies[name] = figures_of([*TURN, work, agent.socket, file])
    return {name: gib_per_second(copy, file) for name, copy in copies.items()}


def run(rounds: int) -> None:
    subprocess.run([CHECKOUT / "tools/setup", "python"], check=True)
    peers.prepare(has_peers=True)
    faster, rate = [Target("Bellhop", ("grpcio",), least=1)], "thousand calls/s"
    half = [Target(name, ("C++",), least=0.5) for name in ("asyncio", "blocking")]
    with tempfile.TemporaryDirectory() as folder:
        file = Works(Path(folder), has_peers=True).file()
        print(HEADING)
        for work in [
            Work("32-byte echo, 64 in flight", rate, 1, partial(echoes, 64), faster),
            Work("32-byte echo, one in flight", rate, 1, partial(echoes, 1), faster),
            Work("download of 1 GiB", "GiB/s", 2, partial(downloads, file), half),
        ]:
            work.rounds = [work.measure() for _ in range(rounds)]
            print(row_of(work), flush=True)
    print()
