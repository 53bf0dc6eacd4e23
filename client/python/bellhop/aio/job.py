"""Commands that outlive connections, and so snapshots."""

import asyncio
import math
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, AnyStr, TypeVar

from ..command import Command
from ..errors import BadReply, BrokenPipe, Error, NotFound
from ..paths import Context
from ..protocol.call import MAX_CHUNK_BYTES
from ..protocol.values import decode, given
from ..results import JobInfo, Outcome, returncode_of
from .client import Client
from .output import CHANNELS, Piece
from .running import RunningCommand, Started
from .stream import AsyncStream
from .tasks import timed_out, within

T = TypeVar("T")

# Half of the least that an agent keeps, which is what a lossless job can make good after a reset.
_WINDOW = 512 << 10

_MAX_LOSSES_IN_A_ROW = 20
_MAX_STOPPING_SECONDS = 10


@dataclass
class _Totals:
    stdout_bytes: int = 0
    stderr_bytes: int = 0


@dataclass
class _JobList:
    jobs: list[JobInfo]


@dataclass
class _Written:
    bytes_written: int


async def list_jobs(client: Client) -> list[JobInfo]:
    return decode(_JobList, (await client.call("exec.list")).result).jobs


async def _through_resets(client: Client, attempt: Callable[[], Awaitable[T]]) -> T:
    """Repeats `attempt` after a reset, or after an update of the agent."""
    clock = asyncio.get_running_loop().time
    losses, stopped_at = 0, 0.0
    stop: Error | None = None
    while True:
        started = clock()
        try:
            return await attempt()
        except Error as error:
            if clock() - started > 1:
                losses, stop = 0, None
            if error.code == "stopped" or (error.code == "busy" and not error.asks_for_retry):
                if not stop:
                    stop, stopped_at = error, clock()
                if clock() - stopped_at > _MAX_STOPPING_SECONDS:
                    raise
            elif stop and error.code == "unreachable":
                raise stop from None  # An agent that is being updated would still listen.
            elif error.code not in ("disconnected", "unreachable") and not _was_paused(error):
                raise
            elif (losses := losses + 1) == _MAX_LOSSES_IN_A_ROW:
                raise
        await asyncio.sleep(0.025)
        if not stop:
            await client.connect()


def _was_paused(error: Error) -> bool:
    return error.code == "timeout" and error.delivery == "not_sent"


class _Attachment:
    """Reads a job's output, and attaches again where it was whenever the connection is lost."""

    def __init__(self, client: Client, name: str, pid: int | None) -> None:
        self.pid = pid
        self.outcome: Outcome | None = None
        self._client, self._name = client, name
        self._offsets = dict.fromkeys(CHANNELS, 0)
        self._totals = _Totals()
        self._stream: AsyncStream | None = None
        self._is_closed = False

    async def attach(self) -> AsyncStream:
        if self._is_closed:
            raise Error("the handle of the job was closed", "closed", delivery="not_sent")
        offsets = {f"{channel}_offset": offset for channel, offset in self._offsets.items()}
        stream = await self._client.open(
            "exec.attach", {"job": self._name, **offsets}, window=_WINDOW
        )
        pid = decode(Started, stream.start).pid
        if self.pid not in (None, pid):
            stream.cancel()
            raise NotFound(f"the job {self._name!r} is gone, and another has its name")
        self.pid, self._stream = pid, stream
        return stream

    def close(self) -> None:
        self._is_closed = True
        if self._stream:
            self._stream.cancel()

    async def next_piece(self) -> Piece | None:
        if not self.outcome and (piece := await _through_resets(self._client, self._read)):
            return piece
        # The totals show a loss at the very end, which no later offset could.
        for channel, offset in self._offsets.items():
            if (total := getattr(self._totals, f"{channel}_bytes")) > offset:
                return self._advance(channel, b"", total)
        return None

    async def _read(self) -> Piece | None:
        stream = self._stream or await self.attach()
        try:
            while chunk := await stream.read():
                if chunk.channel in self._offsets:
                    return self._advance(*chunk)
            result = await stream.wait()
        except Error:
            stream.cancel()
            self._stream = None
            raise
        self._totals, self.outcome = decode(_Totals, result), decode(Outcome, result)
        return None

    def _advance(self, channel: str, data: bytes, offset: int | None) -> Piece:
        if offset is None or offset < self._offsets[channel]:
            raise BadReply(f"the agent sent a job's {channel} out of order")
        lost = offset - self._offsets[channel]
        self._offsets[channel] = offset + len(data)
        return Piece(channel, data, lost)


class _Input:
    """The agent knows a piece by its writer and number, and so writes a repeated one once."""

    def __init__(self, client: Client, job: Started) -> None:
        self._client, self._job = client, job
        self._writer, self._sequence = secrets.token_hex(8), 0

    async def send(self, data: bytes) -> None:
        for start in range(0, len(data), MAX_CHUNK_BYTES):
            await self._send_piece(data[start : start + MAX_CHUNK_BYTES], is_last=False)

    async def end(self) -> None:
        await self._send_piece(b"", is_last=True)

    async def _send_piece(self, piece: bytes, is_last: bool) -> None:
        self._sequence += 1
        params = given(**vars(self._job), writer=self._writer, sequence=self._sequence, end=is_last)
        reply = await _through_resets(
            self._client,
            lambda: self._client.call("exec.input", params, body=piece, timeout=math.inf),
        )
        if decode(_Written, reply.result).bytes_written < len(piece):
            raise BrokenPipe(f"the job {self._job.job!r} takes no more input")


class AsyncJob(RunningCommand[AnyStr]):
    """Its reads, writes and waits go on after a reset. Nothing but a signal or a limit kills it."""

    def __init__(self, client: Client, command: Command, job: Started, source: _Attachment) -> None:
        sender = _Input(client, job)
        super().__init__(client, command, job, source.next_piece, sender.send, sender.end)
        self._attachment = source

    @classmethod
    async def start(
        cls, client: Client, context: Context, command: Command, name: str | None, lossless: bool
    ) -> "AsyncJob[Any]":
        # It always has a name, since that makes the call safe to repeat.
        name = f"job-{secrets.token_hex(8)}" if name is None else name
        params = {**command.params(context), **given(job=name, lossless=lossless)}
        attempt = partial(client.call, "exec.start", params, needs=command.needed_feature)
        limit = client.timeouts.connect + client.timeouts.call
        reply = await within(
            limit, _through_resets(client, attempt), partial(timed_out, "exec.start")
        )
        pid = decode(Started, reply.result).pid
        return cls(client, command, Started(name, pid), _Attachment(client, name, pid))

    @classmethod
    async def attach(cls, client: Client, command: Command, name: str) -> "AsyncJob[Any]":
        source = _Attachment(client, name, None)
        await source.attach()
        return cls(client, command, Started(name, source.pid or 0), source)

    @property
    def outcome(self) -> Outcome | None:
        return self._attachment.outcome

    async def poll(self) -> int | None:
        """Asks the agent for the return code, and reads no output."""
        if self.outcome:
            return self.returncode
        if not (info := await self._listed()):
            raise NotFound(f"the job {self.name!r} is gone")
        return None if info.exit_code is None else returncode_of(info.exit_code, info.signal)

    async def send_signal(self, number: int | str, *, tree: bool = False) -> None:
        if await self._listed():  # Or it could reach a later job of the same name.
            await super().send_signal(number, tree=tree)

    async def _listed(self) -> JobInfo | None:
        jobs = await list_jobs(self._client)
        return next((each for each in jobs if (each.job, each.pid) == (self.name, self.pid)), None)

    async def close(self) -> None:
        """Detaches. The job runs on."""
        self._attachment.close()
