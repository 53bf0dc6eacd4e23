"""Parses an address, and opens a socket to it."""

import asyncio
import os
import re
import socket
from dataclasses import dataclass

from ..errors import InvalidParams, Unreachable

_MAX_SOCKET_PATH = 107
_MAX_HANDSHAKE_BYTES = 64


@dataclass(frozen=True)
class Address:
    text: str
    path: str | None = None
    cid: int | None = None
    port: int | None = None

    @property
    def is_through_vmm(self) -> bool:
        return self.path is not None and self.port is not None


def parse_address(text: str) -> Address:
    """Paths become absolute, so that a later dial does not depend on the working directory."""
    number = r"([0-9]{1,10})"
    if match := re.fullmatch(r"unix:(?://(?=/))?([^\0]+)|(/[^\0]*)", text):
        return Address(text, os.path.abspath(match[1] or match[2]))
    if match := re.fullmatch(rf"firecracker:([^\0]+):{number}", text):
        return Address(text, os.path.abspath(match[1]), port=int(match[2]))
    if match := re.fullmatch(f"vsock:{number}:{number}", text):
        return Address(text, cid=int(match[1]), port=int(match[2]))
    forms = "unix:PATH, an absolute path, firecracker:PATH:PORT or vsock:CID:PORT"
    if text.startswith("sandbox:"):
        forms += "; for a sandbox, call Sandbox.connect(ID)"
    raise InvalidParams(f"{text!r} is not an address: write {forms}", delivery="not_sent")


async def dial(address: Address) -> socket.socket:
    """Tries once."""
    try:
        return await _open_socket(address)
    except OSError as error:
        reason = (error.strerror or str(error)).lower()
        failure = Unreachable(f"connect to {address.text}: {reason}", delivery="not_sent")
        failure.errno = error.errno
        raise failure from None


async def _open_socket(address: Address) -> socket.socket:
    family = socket.AF_UNIX if address.path else socket.AF_VSOCK
    stream = socket.socket(family, socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
    try:
        if address.path:
            _connect_unix(stream, address.path)
        else:
            await asyncio.get_running_loop().sock_connect(stream, (address.cid, address.port))
        if address.is_through_vmm:
            await _ask_vmm(stream, address)
    except BaseException:
        stream.close()
        raise
    return stream


def _connect_unix(stream: socket.socket, path: str) -> None:
    """Not `loop.sock_connect`, which reports success when the listener's backlog is full."""
    if len(os.fsencode(path)) <= _MAX_SOCKET_PATH:
        return stream.connect(path)
    descriptor = os.open(path, os.O_PATH)
    try:
        stream.connect(f"/proc/self/fd/{descriptor}")
    finally:
        os.close(descriptor)


async def _ask_vmm(stream: socket.socket, address: Address) -> None:
    loop = asyncio.get_running_loop()
    await loop.sock_sendall(stream, f"CONNECT {address.port}\n".encode())
    line = b""
    while not line.endswith(b"\n") and len(line) < _MAX_HANDSHAKE_BYTES:
        # One byte at a time, since what follows the line is the guest's.
        if not (byte := await loop.sock_recv(stream, 1)):
            raise OSError(f"nothing in the guest listens on port {address.port}")
        line += byte
    if not (line.startswith(b"OK ") and line.endswith(b"\n")):
        raise OSError(f"it is not a VMM's socket, since it answered {line!r}")
