"""qemu-ga on a Unix socket. It has no client library, so this speaks its JSON."""

import base64
import contextlib
import json
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench import BUILD, MIB
from programs import serving


def find_program() -> Path:
    """Unpacked and not installed, since its package would start it as a service."""
    if installed := shutil.which("qemu-ga"):
        return Path(installed)
    folder = BUILD / "qemu-ga"
    program = folder / "usr/sbin/qemu-ga"
    if not program.exists():
        folder.mkdir(exist_ok=True)
        subprocess.run(["apt-get", "-qq", "download", "qemu-guest-agent"], cwd=folder, check=True)
        subprocess.run(["dpkg-deb", "-x", max(folder.glob("*.deb")), folder], check=True)
    return program


class Client:
    def __init__(self, connection: socket.socket, pid: int) -> None:
        self.pid = pid
        self._connection = connection
        self._replies = connection.makefile("rb", buffering=MIB)

    def call(self, name: str, **arguments: object) -> Any:
        self._connection.sendall(json.dumps({"execute": name, "arguments": arguments}).encode())
        return json.loads(self._replies.readline())["return"]


@contextlib.contextmanager
def connected() -> Iterator[Client]:
    def command(path: Path) -> list[str | Path]:
        places: list[str | Path] = ["-p", path, "-t", path.parent, "-f", path.parent / "pid"]
        return [find_program(), "--method", "unix-listen", *places]

    with serving(command) as server, socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(60)
        connection.connect(str(server.socket))
        client = Client(connection, server.pid)
        client.call("guest-ping")
        yield client


def seconds_to_run(program: str) -> float:
    times = 200
    with connected() as client:
        start = time.perf_counter()
        for _ in range(times):
            pid = client.call("guest-exec", path=program, **{"capture-output": True})["pid"]
            while not client.call("guest-exec-status", pid=pid)["exited"]:
                pass  # It has no way to wait.
        return (time.perf_counter() - start) / times


def bytes_per_second(file: Path) -> float:
    """Of the first 32 MiB, since a whole file would take most of the run."""
    with connected() as client:
        start = time.perf_counter()
        handle = client.call("guest-file-open", path=str(file), mode="r")
        pieces = (client.call("guest-file-read", handle=handle, count=MIB) for _ in range(32))
        size = sum(len(base64.b64decode(piece["buf-b64"])) for piece in pieces)
        return size / (time.perf_counter() - start)
