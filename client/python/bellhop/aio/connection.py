"""Joins a `Session` to a socket and a clock."""

import asyncio
import copy
import os
import socket
import weakref
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from ..errors import Disconnected, Error, Unauthenticated
from ..keys import prove
from ..protocol.call import Call
from ..protocol.session import Session
from ..protocol.values import decode, milliseconds
from ..results import Reply
from .tasks import Notifier, timed_out

_BATCH_BYTES = 64 << 10
_MAX_UNSENT_BYTES = 1 << 20

# A guest could keep the loop busy with messages that bring no caller any nearer to its end.
_OVERHEAD_BYTES_PER_SECOND = 4_000_000
_OVERHEAD_BURST_BYTES = 256 << 10


@dataclass
class Hello:
    methods: list[str]
    streams: list[str]
    features: list[str]
    authenticated: bool
    nonce: str = ""


def cancelled(call: Call) -> Error:
    return Error(f"{call.method} was cancelled", "cancelled", delivery="unknown")


_sockets: "weakref.WeakKeyDictionary[Connection, socket.socket]" = weakref.WeakKeyDictionary()


def _disown_connections() -> None:
    """A child of `os.fork` must neither write to its parent's connections nor keep them open."""
    with open(os.devnull) as null:
        for connection, stream in list(_sockets.items()):
            connection.failure = Error("the connection belongs to the parent process", "closed")
            # Closing it through asyncio would change the epoll set that the parent shares.
            if stream.fileno() >= 0:
                os.dup2(null.fileno(), stream.fileno(), inheritable=False)


os.register_at_fork(after_in_child=_disown_connections)


class Connection(asyncio.BufferedProtocol):
    """It belongs to the event loop that made it."""

    hello: Hello
    _transport: asyncio.Transport

    def __init__(self, keepalive: float) -> None:
        self.loop = asyncio.get_running_loop()
        self.session = Session(self._flush_soon)
        self.failure: Error | None = None
        self.last_heard = self._last_sent = self._overhead_since = self.loop.time()
        self.longest_silence = 0.0  # Between two reads, since the connection was last checked.
        self.is_congested = False
        self._keepalive = keepalive
        self.drained = Notifier()
        self._is_flush_due = False

    @classmethod
    async def open(
        cls, stream: socket.socket, keepalive: float, key: Ed25519PrivateKey | None
    ) -> "Connection":
        """Takes over a connected socket, greets the agent, and proves `key` if that is needed."""
        self = cls(keepalive)
        _sockets[self] = stream
        await self.loop.create_connection(lambda: self, sock=stream)
        try:
            # Half of the keepalive may have passed with no ping when the caller blocks the loop.
            greeting = await self.call("hello", {"keepalive_ms": milliseconds(keepalive * 1.5)})
            self.hello = decode(Hello, greeting.result)
            if not self.hello.authenticated:
                if not key:
                    raise Unauthenticated("the agent needs a key; pass one as `key`")
                await self.call("auth", prove(key, self.hello.nonce))
        except BaseException:
            self.close()
            raise
        self.longest_silence = 0
        return self

    async def check(self) -> None:
        """Raises if the connection has been reset.

        Before 1.16, Firecracker can deliver a ping together with a snapshot's reset, and the guest
        may answer the ping first. A ping that follows that answer finds the connection reset.
        """
        await self.call("ping")
        await self.call("ping")
        self.longest_silence = 0

    async def call(
        self,
        method: str,
        params: Mapping[str, Any] | None = None,
        body: bytes | None = None,
        timeout: float | None = None,
    ) -> Reply:
        changed = Notifier()
        call = self.request(method, params, changed, timeout, body=body)
        try:
            while not call.is_done:
                await changed.wait()
        finally:
            self.cancel(call)
        if call.error:
            raise copy.copy(call.error)  # The original would make a cycle with its traceback.
        return Reply(call.result, call.body)

    def request(
        self,
        method: str,
        params: Mapping[str, Any] | None,
        changed: Notifier,
        timeout: float | None,
        body: bytes | None = None,
        window: int = 0,
    ) -> Call:
        if self.failure:
            error = copy.copy(self.failure)
            error.delivery = "not_sent"
            raise error
        deadline_ms = milliseconds(timeout)
        call = self.session.request(
            method, params, changed.notify, body=body, deadline_ms=deadline_ms, window=window
        )
        if timeout is not None:
            call.on_done = self.set_timeout(call, timeout).cancel
        return call

    def set_timeout(self, call: Call, seconds: float) -> asyncio.TimerHandle:
        return self.loop.call_later(seconds, self._time_out, call, seconds)

    def cancel(self, call: Call) -> None:
        if not call.is_done:
            self.session.cancel(call, cancelled(call))
            self._flush()  # Now, since the loop may be about to stop or to block.

    def send_at_once(self, method: str, params: Mapping[str, Any]) -> None:
        with suppress(Error):
            self.request(method, params, Notifier(), None)
            self._flush()

    async def drain(self) -> None:
        """Waits while the agent is not taking what was sent."""
        while self.is_congested:
            await self.drained.wait()

    def close(self, failure: Error | None = None) -> None:
        if self.failure:
            return
        self.failure = failure or Error("the connection was closed", "closed", delivery="unknown")
        self.session.fail_all(self.failure)
        self.resume_writing()
        self._watcher.cancel()
        self._transport.abort()

    def _time_out(self, call: Call, seconds: float) -> None:
        self.session.cancel(call, timed_out(call.method, round(seconds, 2)))

    def _flush_soon(self) -> None:
        """The calls of one turn of the loop leave in one write."""
        if self.session.unsent_bytes >= _BATCH_BYTES:
            self._flush()
        elif not self._is_flush_due:
            self._is_flush_due = True
            self.loop.call_soon(self._flush)

    def _flush(self) -> None:
        self._is_flush_due = False
        if (output := self.session.take_output()) and not (
            self.failure or self._transport.is_closing()
        ):
            self._last_sent = self.loop.time()
            self._transport.write(output)

    async def _watch(self) -> None:
        """Pings a quiet connection, and ends a silent one."""
        # Silence is counted in turns, since a blocked loop would add seconds to it.
        silent_turns = 0
        ping: Call | None = None
        while silent_turns < 4:
            start = self.loop.time()
            await asyncio.sleep(self._keepalive / 4)
            silent_turns = silent_turns + 1 if self.last_heard < start else 0
            if (silent_turns or self._last_sent < start) and (not ping or ping.is_done):
                with suppress(Error):  # There may be no room for another call.
                    ping = self.request("ping", None, Notifier(), None)
            self.session.frames.shrink()
        complaint = f"the agent was silent for {self._keepalive:g} s"
        self.close(Disconnected(complaint, delivery="unknown"))

    def _limit_overhead(self) -> None:
        allowed = self.session.overhead_bytes / _OVERHEAD_BYTES_PER_SECOND
        resume_at = max(self._overhead_since + allowed, self.last_heard)
        self.session.overhead_bytes, self._overhead_since = 0, resume_at
        if resume_at > self.last_heard:
            self._transport.pause_reading()
            self.loop.call_at(resume_at, self._transport.resume_reading)

    # The rest are asyncio's callbacks.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._transport.set_write_buffer_limits(_MAX_UNSENT_BYTES)
        # `asyncio.run` cancels every task as it ends, which thereby closes the socket.
        self._watcher = self.loop.create_task(self._watch())
        self._watcher.add_done_callback(lambda _: self.close())

    def connection_lost(self, error: Exception | None) -> None:
        reason = f": {error}" if error else ""
        self.close(Disconnected(f"the agent closed the connection{reason}", delivery="unknown"))

    def eof_received(self) -> None:
        self.connection_lost(None)

    def get_buffer(self, size_hint: int) -> memoryview:
        return self.session.frames.free_space()

    def buffer_updated(self, count: int) -> None:
        now = self.loop.time()
        self.longest_silence = max(self.longest_silence, now - self.last_heard)
        self.last_heard = now
        try:
            self.session.receive(count)
        except Error as error:
            error.delivery = "unknown"
            return self.close(error)
        if self.session.overhead_bytes > _OVERHEAD_BURST_BYTES:
            self._limit_overhead()

    def pause_writing(self) -> None:
        self.is_congested = True

    def resume_writing(self) -> None:
        self.is_congested = False
        self.drained.notify()
