"""A handle on one agent, and on one sandbox. Any number of threads may share either."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, overload

from ..aio.agent import AsyncAgent, connect_async
from ..aio.sandbox import AsyncSandbox
from ..command import Args, RunOptions
from ..paths import GuestPath
from ..protocol.values import Data
from ..results import CompletedProcess
from .bridge import BlockingResource, function_as, method, method_as, run
from .filesystem import Filesystem, Path
from .process import Job, Process, Shell
from .streams import Stream, Tunnel

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Agent(BlockingResource[AsyncAgent]):
    """Calls share one connection. After a reset, the next call dials again."""

    def __init__(self, twin: AsyncAgent) -> None:
        super().__init__(twin)
        self.filesystem = Filesystem(twin.filesystem)

    call = method(AsyncAgent.call)
    call_with_body = method(AsyncAgent.call_with_body)
    open_stream = method_as(AsyncAgent.open_stream, Stream)
    ping = method(AsyncAgent.ping)
    status = method(AsyncAgent.status)
    stats = method(AsyncAgent.stats)
    spawn = method_as(AsyncAgent.spawn, Process[Any])
    start = method_as(AsyncAgent.start, Job[Any])
    attach = method_as(AsyncAgent.attach, Job[Any])
    jobs = method(AsyncAgent.jobs)
    remove_job = method(AsyncAgent.remove_job)
    shell = method_as(AsyncAgent.shell, Shell)
    forward = method_as(AsyncAgent.forward, Tunnel)
    scan = method(AsyncAgent.scan)
    restored = method(AsyncAgent.restored)

    def using(self, *, user: str | int | None = None, workdir: GuestPath | None = None) -> Agent:
        """A handle on the same connection, with another user or working directory."""
        return Agent(self.aio.using(user=user, workdir=workdir))

    def path(self, path: GuestPath) -> Path:
        return Path(self.aio.path(path))

    @overload
    def run(
        self,
        args: Args,
        *,
        input: Data | None = None,
        check: bool = False,
        text: Literal[True],
        **options: Unpack[RunOptions],
    ) -> CompletedProcess[str]: ...

    @overload
    def run(
        self,
        args: Args,
        *,
        input: Data | None = None,
        check: bool = False,
        text: bool = False,
        **options: Unpack[RunOptions],
    ) -> CompletedProcess[Any]: ...

    def run(self, args: Args, **options: Any) -> CompletedProcess[Any]:
        """Runs a list as argv, or a string with `sh -c`. Ctrl-C kills the command's tree."""
        return run(self.aio.run(args, **options))


connect = function_as(connect_async, Agent)


def _sandbox(twin: AsyncSandbox) -> Sandbox:
    return Sandbox(twin)


class Sandbox(BlockingResource[AsyncSandbox]):
    """One from `create` or `fork` is deleted when the interpreter ends, unless it is detached."""

    def __init__(self, twin: AsyncSandbox) -> None:
        super().__init__(twin)
        self.id, self.info = twin.id, twin.info
        self.agent = Agent(twin.agent)
        self.filesystem = self.agent.filesystem
        self.shell = self.agent.shell

    create = staticmethod(function_as(AsyncSandbox.create, _sandbox))
    connect = staticmethod(function_as(AsyncSandbox.connect, _sandbox))
    list = staticmethod(function_as(AsyncSandbox.list, list))
    exec = method(AsyncSandbox.exec)
    fork = method_as(AsyncSandbox.fork, _sandbox)
    detach = method(AsyncSandbox.detach)
    delete = method(AsyncSandbox.delete)
