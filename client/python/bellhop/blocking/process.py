"""Running commands, and their input and output."""

from collections.abc import Iterator
from typing import Any, AnyStr, Generic, cast

from ..aio.job import AsyncJob
from ..aio.pipes import AsyncReader, AsyncWriter
from ..aio.running import RunningCommand
from ..aio.shell import AsyncShell
from ..protocol.values import Data
from ..results import Outcome
from .bridge import BlockingResource, method, run


class Reader(BlockingResource[AsyncReader[AnyStr]]):
    """Iterating gives lines."""

    def read(self, size: int = -1) -> AnyStr:
        return run(self.aio.read(size))

    def read1(self, size: int = -1) -> AnyStr:
        """Gives what has arrived, and waits only if that is nothing."""
        return run(self.aio.read1(size))

    def readline(self, size: int = -1) -> AnyStr:
        return run(self.aio.readline(size))

    def __iter__(self) -> Iterator[AnyStr]:
        return self

    def __next__(self) -> AnyStr:
        if line := self.readline():
            return line
        raise StopIteration


class Writer(BlockingResource[AsyncWriter]):
    write = method(AsyncWriter.write)

    def flush(self) -> None:
        """`write` holds nothing back, so this is only for code that expects a file."""


class _Running(BlockingResource[RunningCommand[AnyStr]], Generic[AnyStr]):
    def __init__(self, twin: RunningCommand[Any]) -> None:
        super().__init__(twin)
        self.args, self.name, self.pid = twin.args, twin.name, twin.pid
        self.stdin = Writer(twin.stdin)
        self.stdout: Reader[AnyStr] = Reader(twin.stdout)
        self.stderr: Reader[AnyStr] = Reader(twin.stderr)

    @property
    def outcome(self) -> Outcome | None:
        return self.aio.outcome

    @property
    def returncode(self) -> int | None:
        return self.aio.returncode

    wait = method(RunningCommand[Any].wait)
    send_signal = method(RunningCommand[Any].send_signal)
    terminate = method(RunningCommand[Any].terminate)
    kill = method(RunningCommand[Any].kill)
    resize = method(RunningCommand[Any].resize)

    def communicate(
        self, input: Data | None = None, timeout: float | None = None
    ) -> tuple[AnyStr, AnyStr]:
        """Sends `input`, closes stdin, and gives the rest of the output once the command ends."""
        return run(self.aio.communicate(input, timeout))


class Process(_Running[AnyStr]):
    """A command that lives no longer than its connection. Ctrl-C during a wait for it kills it."""

    def poll(self) -> int | None:
        return self.returncode


class Job(_Running[AnyStr]):
    """Its reads, writes and waits go on after a reset. Nothing but a signal or a limit kills it."""

    def poll(self) -> int | None:
        """Asks the agent for the return code, and reads no output."""
        return run(cast(AsyncJob[AnyStr], self.aio).poll())


class Shell(BlockingResource[AsyncShell]):
    run = method(AsyncShell.run)
