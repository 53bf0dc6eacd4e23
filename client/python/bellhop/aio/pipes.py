"""File-like reading and writing, over any source or sink of bytes."""

import asyncio
import codecs
from collections.abc import Awaitable, Callable
from typing import Any, AnyStr, Generic

from ..errors import BrokenPipe, TooLarge
from ..protocol.values import Data, to_bytes
from .tasks import Closing

MAX_READ_BYTES = 64 << 20

_MAX_PARTS = 4096

Fetch = Callable[[], Awaitable[AnyStr]]  # Gives nothing only at the end.


def too_much_to_read(limit: int) -> TooLarge:
    return TooLarge(f"one read or line takes at most {limit} bytes; read a part at a time")


class AsyncReader(Closing, Generic[AnyStr]):
    """Iterating gives lines. A read that is cancelled or fails loses nothing."""

    owner: object = None  # Kept alive for as long as this is.

    def __init__(
        self, fetch: Fetch[AnyStr], newline: AnyStr, limit: int, on_close: Callable[[], None]
    ) -> None:
        self._fetch: Fetch[AnyStr] = fetch
        self._newline: AnyStr = newline
        self._limit = limit
        self._on_close = on_close
        self._piece: AnyStr = newline[:0]
        self._position = 0
        self._lock = asyncio.Lock()

    async def read(self, size: int = -1) -> AnyStr:
        """Waits for `size` bytes or characters, or for the end."""
        return await self._gather(size, is_line=False)

    async def readline(self, size: int = -1) -> AnyStr:
        return await self._gather(size, is_line=True)

    async def read1(self, size: int = -1) -> AnyStr:
        """Gives what has arrived, and waits only if that is nothing."""
        async with self._lock:
            return (
                self._take(size, is_line=False) if size and await self._fill() else self._piece[:0]
            )

    def unread(self, data: AnyStr) -> None:
        """Puts `data` back, for the next read to start with."""
        self._piece, self._position = data + self._piece[self._position :], 0

    async def close(self) -> None:
        self._on_close()

    def __aiter__(self) -> "AsyncReader[AnyStr]":
        return self

    async def __anext__(self) -> AnyStr:
        if line := await self.readline():
            return line
        raise StopAsyncIteration

    async def _fill(self) -> bool:
        if self._position == len(self._piece):
            self._piece = await self._fetch()
            self._position = 0
        return bool(self._piece)

    def _take(self, size: int, is_line: bool) -> AnyStr:
        start = self._position
        end = len(self._piece) if size < 0 else min(len(self._piece), start + size)
        if is_line:
            end = self._piece.find(self._newline, start, end) + 1 or end
        self._position = end
        return self._piece[start:end]

    async def _gather(self, size: int, is_line: bool) -> AnyStr:
        join = self._piece[:0].join
        parts: list[AnyStr] = []
        count = 0
        async with self._lock:
            try:
                while count != size and await self._fill():
                    parts.append(part := self._take(size - count if size > 0 else -1, is_line))
                    count += len(part)
                    if size < 0 and count > self._limit:
                        raise too_much_to_read(self._limit)
                    if is_line and part.endswith(self._newline):
                        break
                    if len(parts) == _MAX_PARTS:
                        parts = [join(parts)]
            except BaseException:
                self.unread(join(parts))
                raise
        return join(parts)


def make_reader(
    fetch: Fetch[bytes],
    on_close: Callable[[], None],
    limit: int = MAX_READ_BYTES,
    encoding: str | None = None,
    errors: str = "strict",
) -> AsyncReader[Any]:
    """A reader of text if there is an `encoding`, and otherwise of bytes."""
    if not encoding:
        return AsyncReader(fetch, b"\n", limit, on_close)
    decoder = codecs.getincrementaldecoder(encoding)(errors)

    undecoded = b""  # Kept if it cannot be decoded, so that no later read passes over it.

    async def fetch_text() -> str:
        nonlocal undecoded
        while True:
            data = undecoded = undecoded or await fetch()
            text, undecoded = decoder.decode(data, final=not data), b""
            if text or not data:
                return text

    return AsyncReader(fetch_text, "\n", limit, on_close)


class AsyncWriter(Closing):
    """Takes bytes or text. Leaving its `async with` by an exception calls `abort`."""

    owner: object = None  # Kept alive for as long as this is.

    def __init__(
        self,
        send: Callable[[bytes], Awaitable[None]],
        finish: Callable[[], Awaitable[None]],
        on_abort: Callable[[], None] = lambda: None,
        encode: Callable[[str], bytes] = to_bytes,
    ) -> None:
        self.closed = False
        self._send, self._finish, self._on_abort, self._encode = send, finish, on_abort, encode
        self._lock = asyncio.Lock()

    async def write(self, data: Data) -> int:
        """Returns once all of `data` is on its way."""
        async with self._lock:
            if self.closed:
                raise BrokenPipe("write after close", delivery="not_sent")
            try:
                await self._send(self._encode(data) if isinstance(data, str) else to_bytes(data))
            except BaseException:
                self._on_abort()  # A file must not land with a part missing.
                raise
        return len(data)

    async def close(self) -> None:
        async with self._lock:
            if not self.closed:
                self.closed = True
                try:
                    await self._finish()
                finally:
                    self._on_abort()

    async def abort(self) -> None:
        """Stops writing. A file is left as it was."""
        self.closed = True
        self._on_abort()

    async def __aexit__(self, *error: Any) -> None:
        await (self.abort() if error[0] else self.close())
