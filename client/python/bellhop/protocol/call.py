"""The state of one call, and the queue of a stream's unread data."""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from ..errors import Error

MAX_CHUNK_BYTES = 256 << 10

_JOIN_FROM = 256
_MAX_CHUNKS = 2048


class Chunk(NamedTuple):
    """A piece of one channel of a stream. `offset` is its place there, if the method gives one."""

    channel: str
    data: bytes
    offset: int | None = None


class ChunkQueue:
    """A window bounds the bytes. This bounds the pieces, which could have a byte each."""

    def __init__(self) -> None:
        self._chunks: deque[Chunk] = deque()

    def __len__(self) -> int:
        return len(self._chunks)

    def pop(self) -> Chunk:
        return self._chunks.popleft()

    def push(self, chunk: Chunk) -> bool:
        """Gives False if there is no room."""
        if len(self._chunks) < _JOIN_FROM or not self._join(chunk):
            self._chunks.append(chunk)
        return len(self._chunks) <= _MAX_CHUNKS

    def _join(self, chunk: Chunk) -> bool:
        for back, last in enumerate(reversed(self._chunks), 1):
            if last.channel == chunk.channel:
                end = None if last.offset is None else last.offset + len(last.data)
                if chunk.offset != end or len(last.data) >= MAX_CHUNK_BYTES // 16:
                    return False
                self._chunks[-back] = last._replace(data=last.data + chunk.data)
                return True
        return False


class Call:
    """A `Session` writes these fields, and then calls `on_change`."""

    result: Any = None
    body = b""
    error: Error | None = None
    is_done = False
    on_done: Callable[[], None] | None = None

    # Only a stream has the rest.
    window = 0
    start: Any = None
    chunks: ChunkQueue | None = None  # None until the stream is open.
    has_output_ended = False
    receive_credit = 0  # How much the server may still send.
    consumed = 0  # How much has been read since the server was last given credit.
    send_credit: int | None = None  # None if the stream takes no input, or no more.

    def __init__(self, number: int, method: str, on_change: Callable[[], None]) -> None:
        self.id = number
        self.method = method
        self.on_change = on_change

    def finish(self, error: Error | None) -> None:
        if not self.is_done:
            self.is_done, self.error, self.send_credit = True, error, None
            if self.on_done:
                self.on_done()
            self.on_change()
