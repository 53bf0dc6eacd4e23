"""A connection to a server in the guest."""

import socket
from contextlib import suppress
from functools import partial

from ..errors import Error
from ..protocol.values import Data
from .pipes import AsyncReader, make_reader
from .stream import AsyncStream
from .tasks import Closing, timed_out, within

_LINGER_SECONDS = 2


class AsyncTunnel(Closing):
    """It has a socket's methods. `reader` gives the same bytes, and also by the line."""

    def __init__(self, stream: AsyncStream) -> None:
        self._stream = stream
        self.reader: AsyncReader[bytes] = make_reader(
            partial(stream.read_channel, "data"), stream.cancel
        )

    async def recv(self, size: int) -> bytes:
        return await self.reader.read1(size)

    async def sendall(self, data: Data) -> None:
        await self._stream.write("data", data)

    async def shutdown(self, how: int = socket.SHUT_WR) -> None:
        """Ends the sending side. The other side ends only with `close`."""
        if how != socket.SHUT_RD:
            await self._stream.end()

    async def close(self) -> None:
        await self._stream.end()
        # A cancel could overtake the last bytes, so the server first gets a moment to end too.
        try:
            with suppress(Error):
                await within(_LINGER_SECONDS, self._stream.wait(), partial(timed_out, "the tunnel"))
        finally:
            self._stream.cancel()
