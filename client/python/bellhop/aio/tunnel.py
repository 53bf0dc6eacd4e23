"""A connection to a server in the guest."""

import socket
from typing import Any

from ..errors import Error, Timeout
from ..protocol.values import Data
from .stream import AsyncStream, channel_reader
from .tasks import Closing, within


def _not_confirmed(seconds: float) -> Error:
    complaint = f"the server did not end within {seconds:g} s, and may not have had the last bytes"
    return Timeout(complaint, delivery="unknown")


class AsyncTunnel(Closing):
    """It has a socket's methods. `reader` gives the same bytes, and also by the line."""

    def __init__(self, stream: AsyncStream, linger: float) -> None:
        self._stream, self._linger = stream, linger
        self._received_at_last_send: int | None = None
        self.reader = channel_reader(stream, "data")

    async def recv(self, size: int) -> bytes:
        return await self.reader.read1(size)

    async def sendall(self, data: Data) -> None:
        await self._stream.write("data", data)
        self._received_at_last_send = self._stream.bytes_read

    async def shutdown(self, how: int = socket.SHUT_WR) -> None:
        """Ends the sending side. The other side ends only with `close`."""
        if how != socket.SHUT_RD:
            await self._stream.end()

    async def close(self) -> None:
        """Unless the server has replied to the last bytes, it first waits for the server to end."""
        try:
            if self._received_at_last_send == self._stream.bytes_read and not self._stream.is_done:
                await self._stream.end()
                await within(self._linger, self._stream.wait(), _not_confirmed)
        finally:
            self._stream.cancel()

    async def __aexit__(self, *error: Any) -> None:
        await (self._stream.close() if error[0] else self.close())
