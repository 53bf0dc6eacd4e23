"""What a process and a job share: input, output, waiting and signals."""

import asyncio
import codecs
import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from subprocess import PIPE
from typing import Any, AnyStr, Generic

from ..command import Command
from ..errors import BrokenPipe, InvalidParams, NotFound, OutputTooLarge, TimeoutExpired
from ..protocol.values import Data, given
from ..results import Outcome
from .client import Client
from .output import CHANNELS, Output, Piece
from .pipes import AsyncReader, AsyncWriter, make_reader
from .tasks import Closing, for_each, in_background, within


@dataclass
class Started:
    job: str
    pid: int


class RunningCommand(Closing, Generic[AnyStr]):
    def __init__(
        self,
        client: Client,
        command: Command,
        started: Started,
        source: Callable[[], Awaitable[Piece | None]],
        send_input: Callable[[bytes], Awaitable[None]],
        end_input: Callable[[], Awaitable[None]],
    ) -> None:
        self.args, self.name, self.pid = command.shown or command.args, started.job, started.pid
        self._client, self._command = client, command
        self._output = Output(source, command.kept_channels, command.max_output)
        self._feeding: asyncio.Task[None] | None = None

        encoder = codecs.getincrementalencoder(command.encoding or "utf-8")("surrogateescape")
        self.stdin = AsyncWriter(send_input, end_input, encode=encoder.encode)
        self.stdin.closed = command.stdin != PIPE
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
        assert self.returncode is not None
        return self.returncode

    async def communicate(
        self, input: Data | None = None, timeout: float | None = None
    ) -> tuple[AnyStr, AnyStr]:
        """Sends `input`, closes stdin, and gives the rest of the output once the command ends."""
        if input is not None and (self.stdin.closed or self._feeding):
            raise InvalidParams("stdin is not open; pass stdin=PIPE", delivery="not_sent")
        if not self.stdin.closed and not self._feeding:
            # It goes on after a timeout, or the next call would close stdin with a part unsent.
            self._feeding = in_background(_feed(self.stdin, input))
        steps: list[Callable[[], Awaitable[None]]] = [self._collect]
        steps += [partial(asyncio.shield, self._feeding)] if self._feeding else []
        await self._within(timeout, for_each(steps, lambda step: step(), len(steps)))
        stdout = await self.stdout.read()
        try:
            return stdout, await self.stderr.read()
        except BaseException:
            self.stdout.unread(stdout)
            raise

    async def send_signal(self, number: int | str, *, tree: bool = False) -> None:
        """With `tree`, it reaches all that the command has started, even once that has ended."""
        params = given(job=self.name, signal=number, tree=tree, background=tree)
        with suppress(NotFound):  # It has ended, which is no error in `subprocess` either.
            await self._client.call(
                "exec.signal", params, needs="exec.background" if tree else None
            )

    async def terminate(self) -> None:
        await self.send_signal(signal.SIGTERM, tree=True)

    async def kill(self) -> None:
        await self.send_signal(signal.SIGKILL, tree=True)

    async def resize(self, rows: int, cols: int) -> None:
        await self._client.call("exec.resize", {"job": self.name, "rows": rows, "cols": cols})

    def output_so_far(self) -> list[Any]:
        """The unread stdout and stderr, for an error to hold."""
        encoding = self._command.encoding
        starts = map(self._output.start_of, CHANNELS)
        return [each.decode(encoding, "replace") if encoding else each for each in starts]

    def _interrupt(self) -> None:
        """Called when a wait for the command is cancelled."""

    def _reader(self, channel: str) -> AsyncReader[Any]:
        command, output = self._command, self._output
        take, close = partial(output.take, channel), partial(output.close, channel)
        errors = command.errors or "replace"
        return make_reader(take, close, command.max_output, command.encoding, errors)

    async def _within(self, timeout: float | None, work: Awaitable[None]) -> None:
        try:
            await within(timeout, work, partial(TimeoutExpired, self.args))
        except asyncio.CancelledError:
            self._interrupt()
            raise

    async def _collect(self) -> None:
        if not await self._output.collect():
            raise OutputTooLarge(self._output.limit, *self.output_so_far())


async def _feed(stdin: AsyncWriter, input: Data | None) -> None:
    with suppress(BrokenPipe):  # A command need not read its input.
        if input is not None:
            await stdin.write(input)
        await stdin.close()
