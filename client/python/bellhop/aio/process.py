"""A running command: what a process and a job share, and the process."""

import asyncio
import codecs
import functools
import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from subprocess import PIPE
from typing import Any, AnyStr, Generic

from ..command import Command
from ..errors import BrokenPipe, InvalidParams, NotFound, OutputTooLarge, TimeoutExpired
from ..paths import Context
from ..protocol.values import Data, decode, given
from ..results import CompletedProcess, Outcome
from .client import Client
from .output import Output, Piece
from .pipes import AsyncReader, AsyncWriter, make_reader
from .stream import AsyncStream
from .tasks import Closing, for_each, within

# How long after a command's timeout the host stops waiting for the guest to enforce it.
_TIMEOUT_GRACE = 5.0


@dataclass
class Started:
    job: str
    pid: int


class RunningCommand(Closing, Generic[AnyStr]):
    stdin: AsyncWriter

    def __init__(
        self,
        client: Client,
        command: Command,
        started: Started,
        source: Callable[[], Awaitable[Piece | None]],
    ) -> None:
        self.args, self.name, self.pid = command.args, started.job, started.pid
        self._client, self._command = client, command
        self._output = Output(source, command.kept_channels, command.max_output)
        self.stdout: AsyncReader[AnyStr] = self._reader("stdout")
        self.stderr: AsyncReader[AnyStr] = self._reader("stderr")

    @property
    def outcome(self) -> Outcome | None:
        """How the command ended, once that is known."""
        raise NotImplementedError

    @property
    def returncode(self) -> int | None:
        outcome = self.outcome
        return outcome.returncode if outcome else None

    async def wait(self, timeout: float | None = None) -> int:
        """Gives the return code. The output is kept for reading, up to `max_output`."""
        await self._within(timeout, self._output.read_to_end())
        return self._ended().returncode

    async def communicate(
        self, input: Data | None = None, timeout: float | None = None
    ) -> tuple[AnyStr, AnyStr]:
        """Sends `input`, closes stdin, and gives the rest of the output once the command ends."""
        if input is not None and self.stdin.closed:
            raise InvalidParams("there is no stdin; pass stdin=PIPE", delivery="not_sent")
        steps = [self._collect] if self.stdin.closed else [self._collect, lambda: self._feed(input)]
        await self._within(timeout, for_each(steps, lambda step: step(), len(steps)))
        return await self.stdout.read(), await self.stderr.read()

    async def send_signal(self, number: int | str, *, tree: bool = False) -> None:
        """With `tree`, it reaches all that the command has started."""
        with suppress(NotFound):  # It has ended, which is no error in `subprocess` either.
            await self._client.call("exec.signal", given(job=self.name, signal=number, tree=tree))

    async def terminate(self) -> None:
        await self.send_signal(signal.SIGTERM, tree=True)

    async def kill(self) -> None:
        await self.send_signal(signal.SIGKILL, tree=True)

    async def resize(self, rows: int, cols: int) -> None:
        await self._client.call("exec.resize", {"job": self.name, "rows": rows, "cols": cols})

    def _interrupt(self) -> None:
        """Called when a wait for the command is cancelled."""

    def _ended(self) -> Outcome:
        outcome = self.outcome
        assert outcome
        return outcome

    def _reader(self, channel: str) -> AsyncReader[Any]:
        command, output = self._command, self._output
        take, close = (
            functools.partial(output.take, channel),
            functools.partial(output.discard, channel),
        )
        return make_reader(take, close, command.max_output, command.encoding, command.errors)

    async def _within(self, timeout: float | None, work: Awaitable[None]) -> None:
        try:
            await within(timeout, work, lambda seconds: TimeoutExpired(self.args, seconds))
        except asyncio.CancelledError:
            self._interrupt()
            raise

    async def _feed(self, input: Data | None) -> None:
        with suppress(BrokenPipe):  # A command need not read its input.
            if input is not None:
                await self.stdin.write(input)
            await self.stdin.close()

    async def _collect(self) -> None:
        if await self._output.collect():
            return
        encoding = self._command.encoding
        starts = [self._output.start_of(channel) for channel in ("stdout", "stderr")]
        texts = [each.decode(encoding, "replace") if encoding else each for each in starts]
        raise OutputTooLarge(self._output.limit, *texts)


class AsyncProcess(RunningCommand[AnyStr]):
    """A command that lives no longer than its connection. Cancelling a wait for it kills it."""

    def __init__(self, client: Client, command: Command, stream: AsyncStream) -> None:
        async def next_piece() -> Piece | None:
            if chunk := await stream.read():
                return Piece(chunk.channel, chunk.data)
            await stream.wait()
            return None

        super().__init__(client, command, decode(Started, stream.start), next_piece)
        self._stream = stream
        send = functools.partial(stream.write, "stdin")
        self.stdin = AsyncWriter(send, stream.end, encode=encoder_for(command))
        self.stdin.closed = command.stdin != PIPE
        stream.keep_when_dropped()  # As with `subprocess.Popen`.

    @classmethod
    async def spawn(
        cls, client: Client, context: Context, command: Command, timeout: float | None = None
    ) -> "AsyncProcess[Any]":
        params, needs = command.params(context), command.needed_feature
        stream = await client.open("exec.stream", params, timeout=timeout, needs=needs)
        return cls(client, command, stream)

    @property
    def outcome(self) -> Outcome | None:
        return decode(Outcome, self._stream.result()) if self._stream.is_done else None

    def poll(self) -> int | None:
        return self.returncode

    async def close(self) -> None:
        """Kills the command's tree without waiting, unless the command has ended."""
        self._interrupt()

    async def __aexit__(self, *error: Any) -> None:
        """Waits, as `subprocess.Popen` does. After an exception, it kills the command."""
        try:
            if not error[0] and not self._stream.is_done:
                await self.stdin.close()
                await self.wait()
        finally:
            self._interrupt()

    def _interrupt(self) -> None:
        self._stream.cancel()


def encoder_for(command: Command) -> Callable[[str], bytes]:
    return codecs.getincrementalencoder(command.encoding or "utf-8")("surrogateescape").encode


async def run(
    client: Client, context: Context, command: Command, input: Data | None, check: bool
) -> CompletedProcess[Any]:
    if input is not None:
        command.stdin = PIPE
    host_timeout = command.timeout
    if host_timeout is not None:
        host_timeout = max(host_timeout, 0) + (command.kill_after or 0) + _TIMEOUT_GRACE

    async with await AsyncProcess.spawn(client, context, command, host_timeout) as process:
        stdout, stderr = await process.communicate(input)
    outcome = process._ended()
    if outcome.reason == "timeout":
        raise TimeoutExpired(command.shown or command.args, command.timeout or 0, stdout, stderr)
    result = CompletedProcess(command.shown or command.args, stdout, stderr, outcome)
    if check:
        result.check_returncode()
    return result
