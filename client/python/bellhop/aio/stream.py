"""A streaming call."""

import asyncio
import copy
import functools
import weakref
from collections.abc import AsyncIterator, Mapping
from typing import Any

from ..errors import BrokenPipe, InvalidParams
from ..protocol.call import Call, Chunk
from ..protocol.values import Data, to_bytes
from .connection import Connection
from .pipes import MAX_READ_BYTES, AsyncReader, make_reader
from .tasks import Closing, Notifier, call_soon


def channel_reader(
    stream: "AsyncStream", channel: str, limit: int = MAX_READ_BYTES
) -> AsyncReader[bytes]:
    """Closing it cancels the stream."""
    return make_reader(functools.partial(stream.read_channel, channel), stream.cancel, limit)


class AsyncStream(Closing):
    """Channels of bytes in both directions, and then a result. Dropping it cancels the call."""

    def __init__(self, owner: object, connection: Connection, call: Call, changed: Notifier):
        self._owner = owner  # The connection closes when its owner is dropped.
        self._connection = connection
        self._call = call
        self._changed = changed
        self.bytes_read = 0
        cancel = functools.partial(connection.cancel, call)
        self._finalizer = weakref.finalize(self, call_soon, connection.loop, cancel)
        self._finalizer.atexit = False  # Other code may still use it at that time.

    @classmethod
    async def open(
        cls,
        owner: object,
        connection: Connection,
        method: str,
        params: Mapping[str, Any] | None,
        window: int,
        start_timeout: float,
        timeout: float | None,
    ) -> "AsyncStream":
        changed = Notifier()
        call = connection.request(method, params, changed, timeout, window=window)
        start_timer = connection.set_timeout(call, start_timeout)
        try:
            while call.chunks is None:
                if call.error:
                    raise copy.copy(call.error)
                await changed.wait()
        except BaseException:
            connection.cancel(call)
            raise
        finally:
            start_timer.cancel()
        return cls(owner, connection, call, changed)

    @property
    def start(self) -> Any:
        """The result that the stream was opened with."""
        return self._call.start

    @property
    def is_done(self) -> bool:
        """Whether the call has ended. Some of its data may still be unread."""
        return self._call.is_done

    def result(self) -> Any:
        """The result of a call that is done. It raises the call's error, if there was one."""
        if self._call.error:
            raise copy.copy(self._call.error)
        return self._call.result

    async def read(self) -> Chunk | None:
        """The next chunk, or None at the end. Cancelling it loses nothing."""
        self._changed.check_loop()
        while (chunk := self._connection.session.read(self._call)) is None:
            if self._call.is_done and not self._call.has_output_ended:
                self.result()
            if self._call.is_done or self._call.has_output_ended:
                return None
            await self._changed.wait()
        self.bytes_read += len(chunk.data)
        return chunk

    async def read_channel(self, channel: str) -> bytes:
        """The next bytes of one channel, or none at the end. Other channels are ignored."""
        while chunk := await self.read():
            if chunk.channel == channel:
                return chunk.data
        return b""

    async def __aiter__(self) -> AsyncIterator[Chunk]:
        while chunk := await self.read():
            yield chunk

    async def write(self, channel: str, data: Data) -> None:
        """Returns once all of `data` is sent. Cancelling it may leave a part sent."""
        if len(to_bytes(channel)) > 64:
            raise InvalidParams("a channel's name has at most 64 bytes", delivery="not_sent")
        self._changed.check_loop()
        raw, sent = to_bytes(data), 0
        while sent < len(raw):
            if self._call.send_credit is None:
                self.result()
                raise BrokenPipe(f"{self._call.method} takes no more input")
            if self._connection.is_congested or not self._call.send_credit:
                await self._wait_for_room()
                continue
            sent += self._connection.session.write(self._call, channel, raw, sent)
            await asyncio.sleep(0)  # Or a guest with credit to spare would have the loop to itself.

    async def end(self) -> None:
        """Says that no more input follows."""
        self._changed.check_loop()
        self._connection.session.end(self._call)

    async def wait(self) -> Any:
        """Discards what is unread, and gives the call's result."""
        while await self.read():
            pass
        while not self._call.is_done:
            await self._changed.wait()
        return self.result()

    def cancel(self) -> None:
        self._connection.cancel(self._call)

    async def close(self) -> None:
        """Cancels the call, unless it has ended."""
        self.cancel()

    def outlive_handles(self) -> None:
        """From now on, dropping it cancels nothing, and holding it keeps no connection open."""
        self._finalizer.detach()
        self._owner = None

    def call_beside(self, method: str, params: Mapping[str, Any]) -> None:
        """Sends a call at once and ignores its result, unless this stream has ended."""
        if not self._call.is_done:
            self._connection.send_at_once(method, params)

    async def _wait_for_room(self) -> None:
        changes = [self._changed.wait(), self._connection.drained.wait()]
        try:
            await asyncio.wait(changes, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for change in changes:
                change.cancel()
