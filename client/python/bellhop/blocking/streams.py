"""Streaming calls, and tunnels."""

from collections.abc import Iterator
from typing import Any

from ..aio.stream import AsyncStream
from ..aio.tunnel import AsyncTunnel
from ..errors import InvalidParams
from ..protocol.call import MAX_CHUNK_BYTES, Chunk
from .bridge import BlockingResource, method
from .files import BufferedReader, RawReader


class Stream(BlockingResource[AsyncStream]):
    """Channels of bytes in both directions, and then a result. Dropping it cancels the call."""

    read = method(AsyncStream.read)
    write = method(AsyncStream.write)
    end = method(AsyncStream.end)
    wait = method(AsyncStream.wait)

    @property
    def start(self) -> Any:
        return self.aio.start

    def __iter__(self) -> Iterator[Chunk]:
        return iter(self.read, None)


class Tunnel(BlockingResource[AsyncTunnel]):
    """It has enough of a socket's methods to be the `sock` of an `http.client.HTTPConnection`."""

    def __init__(self, twin: AsyncTunnel) -> None:
        super().__init__(twin)
        self._open_files = 0
        self._is_closed = False

    recv = method(AsyncTunnel.recv)
    sendall = method(AsyncTunnel.sendall)
    shutdown = method(AsyncTunnel.shutdown)

    def makefile(self, mode: str = "rb") -> BufferedReader:
        """As with a socket, the tunnel stays open until the file is closed too."""
        if mode != "rb":
            raise InvalidParams('the mode of a tunnel\'s file is "rb"', delivery="not_sent")
        self._open_files += 1
        return BufferedReader(RawReader(self.aio.reader, self._release_file), MAX_CHUNK_BYTES)

    def close(self) -> None:
        self._is_closed = True
        if not self._open_files:
            super().close()

    def __exit__(self, *error: Any) -> None:
        return super().__exit__(*error) if error[0] else self.close()

    def _release_file(self) -> None:
        self._open_files -= 1
        if self._is_closed:
            self.close()
