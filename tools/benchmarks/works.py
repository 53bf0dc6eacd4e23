"""One round of each kind of work, for Bellhop and then for its peers."""

import filecmp
import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import qemu_ga
import redis_echo
import socat
import tree_copy
from bench import AGENT, BUILD, COMMAND, GIB, MIB, Words
from programs import (
    Figures,
    agent_command,
    ask,
    ask_agent,
    ask_own_server,
    command_of,
    serving,
    status_figure,
)

TRUE = "/bin/true"


def gib_per_second(copy: Figures, file: Path) -> float:
    if copy["bytes"] != file.stat().st_size:
        raise OSError(f"{copy['bytes']:.0f} bytes of {file} arrived")
    return copy["bytes"] / copy["seconds"] / GIB


def echo_rate(program: str, in_flight: int) -> float:
    return ask_own_server(program, "echo", in_flight)["per_second"]


def connections(count: int) -> Figures:
    with serving(lambda socket: command_of("bellhop-echo", "serve", socket)) as server:
        return ask("bellhop-echo", "connections", server.socket, count, server.pid)


def resident_mib(pid: int) -> float:
    return status_figure(Path(f"/proc/{pid}/status"), "VmRSS") / 1024


def switches(pid: int) -> int:
    threads = Path(f"/proc/{pid}/task").glob("*/status")
    return sum(status_figure(status, "voluntary_ctxt_switches") for status in threads)


@dataclass(frozen=True)
class Works:
    folder: Path
    has_peers: bool

    @cache
    def file(self, mib: int = 1024) -> Path:
        """Random bytes, in the cache and not waiting to be written."""
        path = self.folder / f"{mib}-mib"
        with open(path, "wb") as file:
            for _ in range(mib):
                file.write(os.urandom(MIB))
            os.fsync(file.fileno())
        return path

    def spawn_seconds(self) -> float:
        return 1 / ask("raw", "exec", self.folder, TRUE)["per_second"]

    def rpc_rates(self, in_flight: int) -> Figures:
        peers = {"Cap'n Proto": "capnp", "gRPC": "grpc"} if self.has_peers else {}
        return {name: echo_rate(program, in_flight) for name, program in peers.items()}

    def many_echoes(self) -> Figures:
        rates = {"Bellhop": echo_rate("bellhop-echo", 64)}
        if self.has_peers:
            rates["Redis"] = redis_echo.calls_per_second(64)
        return {name: rate / 1000 for name, rate in (rates | self.rpc_rates(64)).items()}

    def one_echo(self) -> Figures:
        rates = {
            "Bellhop": echo_rate("bellhop-echo", 1),
            "raw, epoll": ask_own_server("raw", "echo-epoll", 1, serve="serve-epoll")["per_second"],
            "raw, blocking": echo_rate("raw", 1),
        }
        return {name: 1e6 / rate for name, rate in (rates | self.rpc_rates(1)).items()}

    def download(self) -> Figures:
        file = self.file()
        figures = {
            "Bellhop": gib_per_second(ask_agent("download", file), file),
            "sendfile": gib_per_second(ask_own_server("raw", "download", file), file),
        }
        if self.has_peers:
            figures["gRPC"] = gib_per_second(ask_own_server("grpc", "download", file), file)
            figures["qemu-ga"] = qemu_ga.bytes_per_second(file) / GIB
        return figures

    def upload(self) -> Figures:
        file, copy = self.file(), self.folder / "copy"

        def best_of_five(send: Callable[[], float]) -> float:
            """A VM may give its free pages to its host, and then the cache grows at half speed."""
            rates = []
            for _ in range(5):
                copy.unlink(missing_ok=True)
                rates.append(send())
            if not filecmp.cmp(file, copy, shallow=False):
                raise OSError("an upload arrived changed")
            copy.unlink()
            return max(rates)

        figures = {
            "Bellhop": best_of_five(lambda: gib_per_second(ask_agent("upload", file, copy), file))
        }
        if self.has_peers:
            figures["socat"] = best_of_five(lambda: 1 / socat.seconds_to_upload(file, copy))
        return figures

    def tree(self) -> Figures:
        return tree_copy.seconds_each_way(self.folder)

    def stream(self) -> Figures:
        file = self.file()
        figures = {"Bellhop": gib_per_second(ask_agent("stream", f"exec cat {file}"), file)}
        if self.has_peers:
            figures["socat"] = 1 / socat.seconds_to_stream(file)
        return figures

    def exec(self) -> Figures:
        figures = {
            "Bellhop": 1000 / ask_agent("exec", TRUE)["per_second"],
            "posix_spawn": 1000 * self.spawn_seconds(),
        }
        if self.has_peers:
            figures["qemu-ga"] = 1000 * qemu_ga.seconds_to_run(TRUE)
        return figures

    def ping(self) -> Figures:
        seconds = ask_agent("ping-download", self.file())
        return {
            "99th percentile": 1e6 * seconds["loaded_p99"],
            "idle median": 1e6 * seconds["idle_median"],
        }

    def idle_memory(self) -> Figures:
        with serving(agent_command) as agent:
            command: Words = [BUILD / COMMAND, "-c", agent.socket]
            subprocess.run([*command, "wait"], check=True)
            figures = {"Bellhop": resident_mib(agent.pid)}
            for words in (["exec", TRUE], ["cat", TRUE]):
                subprocess.run([*command, *words], check=True, stdout=subprocess.DEVNULL)
            figures["after work"] = resident_mib(agent.pid)
        if self.has_peers:
            with qemu_ga.connected() as client:
                figures["qemu-ga"] = resident_mib(client.pid)
        return figures

    def wake_ups(self) -> Figures:
        with serving(agent_command) as agent:
            subprocess.run([BUILD / COMMAND, "-c", agent.socket, "exec", TRUE], check=True)
            time.sleep(1.5)  # Asio lets the timer of that start run out, though it is cancelled.
            before = switches(agent.pid)
            time.sleep(3)
            return {"Bellhop": switches(agent.pid) - before}

    def binary_size(self) -> Figures:
        stripped = self.folder / "stripped"
        subprocess.run(["strip", "-o", stripped, BUILD / AGENT], check=True)
        return {"Bellhop": stripped.stat().st_size / 1e6}

    def start(self) -> Figures:
        socket = self.folder / "socket"
        seconds = ask("bellhop-host", "start", socket, *agent_command(socket))["seconds"]
        return {"Bellhop": 1000 * seconds, "posix_spawn": 1000 * self.spawn_seconds()}

    def connection_memory(self) -> Figures:
        sizes = connections(2000)
        return {side: sizes[f"{side}_bytes_each"] / 1024 for side in ("host", "server")}

    def more_connections(self) -> Figures:
        return {f"with {n:,}": connections(n)["per_second"] / 1000 for n in (2000, 20)}

    def more_calls(self) -> Figures:
        return {f"with {n}": echo_rate("bellhop-echo", n) / 1000 for n in (640, 64)}

    def more_bytes(self) -> Figures:
        files = {f"{mib:,} MiB": self.file(mib) for mib in (1024, 102)}
        return {
            name: gib_per_second(ask_agent("download", file), file) for name, file in files.items()
        }
