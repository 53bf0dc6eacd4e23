"""Sorts a command's output into stdout and stderr, which are read at their own pace."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from typing import NamedTuple

from ..errors import OutputLost
from .tasks import Notifier

CHANNELS = ("stdout", "stderr")

_PIECE_BYTES = 256 << 10
_MAX_GAPS = 4096

# A reader that takes nothing for this long is not waited for.
_READER_PATIENCE = 5.0


class Piece(NamedTuple):
    channel: str
    data: bytes
    lost: int = 0  # How many bytes are missing just before it.


class _Channel:
    """The unread bytes, and between them the size of each gap."""

    def __init__(self) -> None:
        self.items: deque[bytearray | int] = deque()
        self.size = 0
        self.has_reader = False

    def add(self, piece: Piece) -> None:
        if piece.lost:
            if len(self.items) > _MAX_GAPS + self.size // _PIECE_BYTES:
                self.drop_all()
            self.items.append(piece.lost)
        last = self.items[-1] if self.items else None
        if isinstance(last, bytearray) and len(last) < _PIECE_BYTES:
            last += piece.data
        elif piece.data:
            self.items.append(bytearray(piece.data))
        self.size += len(piece.data)

    def drop_all(self) -> None:
        lost = sum(item if isinstance(item, int) else len(item) for item in self.items)
        self.items, self.size = deque([lost]), 0


class Output:
    """Whoever waits reads for all, so one channel's reader never waits on the other's."""

    def __init__(
        self, source: Callable[[], Awaitable[Piece | None]], kept: Iterable[str], limit: int
    ) -> None:
        self.limit = limit
        self._source = source
        self._channels = {name: _Channel() for name in kept}
        self._has_ended = self._is_reading = False
        self._changed = Notifier()
        self._closed: set[str] = set()
        self.on_broken_pipe: Callable[[], None] = lambda: None

    async def take(self, name: str) -> bytes:
        """The next bytes of a channel, or none at its end."""
        self._changed.check_loop()
        if not (channel := self._channels.get(name)):
            return b""
        channel.has_reader = True
        await self._read_until(lambda: bool(channel.items))
        if not channel.items:
            return b""
        item = channel.items.popleft()
        if isinstance(item, int):
            raise OutputLost(name, item)
        channel.size -= len(item)
        self._changed.notify()
        return bytes(item)

    def discard(self, name: str) -> None:
        self._channels.pop(name, None)
        self._changed.notify()

    def close(self, name: str) -> None:
        """Discards a channel, and has `on_broken_pipe` called if more of it comes."""
        if name in self._channels:
            self._closed.add(name)
        self.discard(name)

    def close_unfinished(self) -> None:
        """The same for each channel that has had a reader, but what it holds stays readable."""
        self._closed.update(name for name, each in self._channels.items() if each.has_reader)
        for channel in self._channels.values():
            channel.has_reader = False

    async def read_ahead(self) -> None:
        """Reads to the end, and pauses while a channel is at the limit."""
        while not await self.collect():
            await self._changed.wait()

    def start_of(self, name: str) -> bytes:
        """What is held of a channel, up to the limit."""
        items = self._channels.get(name, _Channel()).items
        return b"".join(item for item in items if not isinstance(item, int))[: self.limit]

    async def read_to_end(self) -> None:
        await self._read_until(lambda: False)

    async def collect(self) -> bool:
        """Reads to the end, or gives False at the limit."""
        await self._read_until(lambda: self._overfull() is not None)
        return not self._overfull()

    def _overfull(self) -> _Channel | None:
        return next((each for each in self._channels.values() if each.size > self.limit), None)

    async def _read_until(self, is_enough: Callable[[], bool]) -> None:
        while not is_enough() and not self._has_ended:
            if self._is_reading:
                await self._changed.wait()
            elif full := self._overfull():
                await self._make_room(full)
            else:
                await self._read_piece()

    async def _make_room(self, channel: _Channel) -> None:
        if channel.has_reader:
            taken, _ = await asyncio.wait([self._changed.wait()], timeout=_READER_PATIENCE)
            channel.has_reader = bool(taken)
        else:
            channel.drop_all()
            self._changed.notify()

    async def _read_piece(self) -> None:
        self._is_reading = True
        try:
            piece = await self._source()
        finally:
            self._is_reading = False
            self._changed.notify()
        if not piece:
            self._has_ended = True
            return
        if piece.channel in self._closed:
            self._closed.clear()
            self.on_broken_pipe()
        if channel := self._channels.get(piece.channel):
            channel.add(piece)
