"""A command that lives no longer than its connection."""

import asyncio
import weakref
from functools import partial
from subprocess import PIPE
from typing import Any, AnyStr

from ..command import Command
from ..errors import Timeout, TimeoutExpired
from ..paths import Context
from ..protocol.values import Data, decode
from ..results import CompletedProcess, Outcome
from .client import Client
from .output import CHANNELS, Piece
from .running import RunningCommand, Started
from .stream import AsyncStream
from .tasks import call_soon, in_background

# How long after a command's timeout the host stops waiting for the guest to enforce it.
_TIMEOUT_GRACE = 5.0


async def _next_piece(stream: AsyncStream) -> Piece | None:
    if chunk := await stream.read():
        return Piece(chunk.channel, chunk.data)
    await stream.wait()
    return None


class StreamedCommand(RunningCommand[AnyStr]):
    """Its output is read only on demand. Closing it cancels its call, which kills its tree."""

    def __init__(self, client: Client, command: Command, stream: AsyncStream) -> None:
        source, send = partial(_next_piece, stream), partial(stream.write, "stdin")
        super().__init__(client, command, decode(Started, stream.start), source, send, stream.end)
        self._stream = stream

    @property
    def outcome(self) -> Outcome | None:
        return decode(Outcome, self._stream.result()) if self._stream.is_done else None

    async def close(self) -> None:
        """Kills the command's tree without waiting, unless the command has ended."""
        self._interrupt()

    def _interrupt(self) -> None:
        self._stream.cancel()


class AsyncProcess(StreamedCommand[AnyStr]):
    """A command that lives no longer than its connection. Cancelling a wait for it kills it."""

    def __init__(self, client: Client, command: Command, stream: AsyncStream) -> None:
        super().__init__(client, command, stream)
        # A signal, since after a cancel there would be no outcome to wait for.
        kill = {"job": self.name, "signal": "KILL", "tree": True}
        self._kill = self._output.on_broken_pipe = partial(stream.call_beside, "exec.signal", kill)

        # Like one of `subprocess`, it runs on when nobody reads it or holds it. The task that
        # reads ahead must not keep the connection open, so only the pipes hold the client.
        stream.outlive_handles()
        self.stdin.owner = self.stdout.owner = self.stderr.owner = client
        loop = asyncio.get_running_loop()
        for channel, reader in zip(CHANNELS, (self.stdout, self.stderr)):
            discard = partial(self._output.discard, channel)
            weakref.finalize(reader, call_soon, loop, discard).atexit = False
        in_background(self._output.read_ahead())

    def poll(self) -> int | None:
        return self.returncode

    async def __aexit__(self, *error: Any) -> None:
        """Waits, as `subprocess.Popen` does. After an exception, it kills the command."""
        try:
            if not error[0] and not self._stream.is_done:
                self._output.close_unfinished()
                await self.stdin.close()
                await self.wait()
        finally:
            self._interrupt()

    def _interrupt(self) -> None:
        self._kill()


async def open_command(
    client: Client, context: Context, command: Command, timeout: float | None = None
) -> AsyncStream:
    params, needs = command.params(context), command.needed_feature
    return await client.open("exec.stream", params, timeout=timeout, needs=needs)


async def run(
    client: Client, context: Context, command: Command, input: Data | None, check: bool
) -> CompletedProcess[Any]:
    if input is not None:
        command.stdin = PIPE
    host_timeout = command.timeout
    if host_timeout is not None:
        host_timeout = max(host_timeout, 0) + (command.kill_after or 0) + _TIMEOUT_GRACE

    stream = await open_command(client, context, command, host_timeout)
    async with StreamedCommand[Any](client, command, stream) as process:
        try:
            stdout, stderr = await process.communicate(input)
        except Timeout:
            late = TimeoutExpired(process.args, command.timeout or 0, *process.output_so_far())
            late.delivery = "unknown"
            raise late from None
    outcome = decode(Outcome, stream.result())
    if outcome.reason == "timeout":
        raise TimeoutExpired(process.args, command.timeout or 0, stdout, stderr)
    result = CompletedProcess(process.args, stdout, stderr, outcome)
    if check:
        result.check_returncode()
    return result
