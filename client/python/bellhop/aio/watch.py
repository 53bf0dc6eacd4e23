"""Changes to a file or a directory, as they happen."""

from collections.abc import AsyncIterator
from functools import partial

from ..protocol.frames import parse_object
from ..protocol.values import decode
from ..results import FileEvent
from .stream import AsyncStream, channel_reader
from .tasks import Closing, timed_out, within

_MAX_LINE_BYTES = 64 << 10


class AsyncWatch(Closing):
    def __init__(self, stream: AsyncStream) -> None:
        self._stream = stream
        self._lines = channel_reader(stream, "events", _MAX_LINE_BYTES)

    async def read(self, timeout: float | None = None) -> FileEvent | None:
        """The next event, or None once the watched path is gone. A timeout loses no event."""
        line = await within(
            timeout, self._lines.readline(), partial(timed_out, "waiting for a change")
        )
        if not line:
            await self._stream.wait()
            return None
        return decode(FileEvent, parse_object(line), "event")

    async def __aiter__(self) -> AsyncIterator[FileEvent]:
        while event := await self.read():
            yield event

    async def close(self) -> None:
        self._stream.cancel()
