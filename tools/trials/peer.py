"""The wire, spelled by hand, and a peer that keeps to it."""

import json
import socket
import struct
from typing import Any

Json = dict[str, Any]

PATIENCE_SECONDS = 60


class TrialError(Exception):
    pass


class BusyError(TrialError):
    pass


def frame(data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + data


def spell(message: Json) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode()


def request(number: int, method: str, params: Json, **more: Any) -> bytes:
    message = {"v": 1, "type": "request", "id": number, "method": method, "params": params}
    return frame(spell(message | more))


def dial(address: str) -> socket.socket:
    """Takes a Unix socket's path, or firecracker:PATH:PORT."""
    path, port = address, None
    if address.startswith("firecracker:"):
        path, _, port = address.removeprefix("firecracker:").rpartition(":")
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(PATIENCE_SECONDS)
    connection.connect(path)
    if port:
        connection.sendall(f"CONNECT {port}\n".encode())
        while read_exactly(connection, 1) != b"\n":
            pass
    return connection


def read_exactly(connection: socket.socket, count: int) -> bytes:
    data = b""
    while len(data) < count:
        more = connection.recv(count - len(data))
        if not more:
            raise TrialError("the agent hung up")
        data += more
    return data


class Peer:
    """Makes one call at a time."""

    def __init__(self, address: str) -> None:
        self.connection = dial(address)

    def close(self) -> None:
        self.connection.close()

    def call(self, method: str, **params: Any) -> Json:
        self.connection.sendall(request(1, method, params))
        (length,) = struct.unpack(">I", read_exactly(self.connection, 4))
        response: Json = json.loads(read_exactly(self.connection, length))
        if not response.get("ok"):
            kind = BusyError if response["error"]["code"] == "busy" else TrialError
            raise kind(f"`{method}` failed: {response['error']['message']}")
        return dict(response["result"])

    def sh(self, script: str) -> str:
        result = self.call("exec", cmd="sh", args=["-c", script])
        if result["exit_code"] != 0:
            raise TrialError(f"`{script}` failed: {result['stderr']}")
        return str(result["stdout"])
