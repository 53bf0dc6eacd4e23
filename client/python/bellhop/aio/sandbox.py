"""A microVM with the agent in it."""

from __future__ import annotations

import builtins
import os
import warnings
import weakref
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypedDict

from ..command import Args, RunOptions
from ..errors import Error, NotFound, Unreachable, printable
from ..keys import load_keys
from ..paths import Context
from ..protocol.values import Data, milliseconds
from ..results import CompletedProcess, SandboxInfo
from .agent import AsyncAgent
from .client import Client, Timeouts
from .dial import parse_address
from .launcher import LauncherProcess
from .tasks import Closing, opening

if TYPE_CHECKING:
    from typing_extensions import Unpack

Home = str | os.PathLike[str] | None


class SandboxOptions(TypedDict, total=False):
    """As the options of `bellhop sandbox create`. `ttl` is in seconds."""

    ttl: float | None
    tap: str | None
    ip: str | Sequence[str]
    gateway: str | Sequence[str]
    dns: str | Sequence[str]


def _flags(options: Mapping[str, Any]) -> list[str]:
    flags = []
    for name, value in options.items():
        if name not in SandboxOptions.__annotations__:
            raise TypeError(f"a sandbox has no option {name!r}")
        if name == "ttl" and value:
            flags.append(f"--ttl={milliseconds(value)}ms")
        elif value:
            flags += [f"--{name}={each}" for each in ([value] if isinstance(value, str) else value)]
    return flags


def _environment(home: Home) -> dict[str, str]:
    """A handle keeps it, so that a later change of directory or variable does not affect it."""
    home = home or os.environ.get("BELLHOP_HOME")
    return {**os.environ, **({"BELLHOP_HOME": os.path.abspath(home)} if home else {})}


async def _list(environment: Mapping[str, str]) -> list[SandboxInfo]:
    return await LauncherProcess(["list"], environment).read(until_newline=False)


async def _find(environment: Mapping[str, str], id: str) -> SandboxInfo | None:
    return next((each for each in await _list(environment) if each.id == id), None)


def _why_stopped(id: str, info: SandboxInfo | None) -> Error | None:
    if info and info.running:
        return None
    how = f"has stopped: {printable(info.stop_reason or '')}" if info else "was deleted"
    return Unreachable(f"the sandbox {id} {how}", "stopped", delivery="not_sent")


async def _explain_loss(environment: Mapping[str, str], id: str) -> Error | None:
    return _why_stopped(id, await _find(environment, id))


class AsyncSandbox(Closing):
    """One from `create` or `fork` is deleted when the interpreter ends, unless it is detached."""

    def __init__(
        self, info: SandboxInfo, environment: Mapping[str, str], holder: LauncherProcess | None
    ) -> None:
        self.info, self.id = info, info.id
        self._environment, self._holder = environment, holder
        client = Client(parse_address(info.address), load_keys(info.key), Timeouts())
        client.explain_loss = partial(_explain_loss, environment, info.id)
        if holder:
            # Every handle and stream of the sandbox has the client, and keeps it alive.
            weakref.finalize(client, holder.abandon).atexit = False
        self.agent = AsyncAgent(client, Context(info.template.user, info.template.workdir))
        self.filesystem = self.agent.filesystem
        self.shell = self.agent.shell

    @staticmethod
    @opening
    async def create(
        template: str, *, home: Home = None, **options: Unpack[SandboxOptions]
    ) -> AsyncSandbox:
        """Starts a sandbox from a template that `bellhop sandbox build` has made."""
        return await _launch(["create", *_flags(options), "--", template], _environment(home))

    @staticmethod
    @opening
    async def connect(id: str, *, home: Home = None) -> AsyncSandbox:
        """A handle on a running sandbox, which only `delete` ends."""
        environment = _environment(home)
        if not (info := await _find(environment, id)):
            raise NotFound(f"there is no sandbox {id!r}", delivery="not_sent")
        if error := _why_stopped(id, info):
            raise error
        return AsyncSandbox(info, environment, None)

    @staticmethod
    async def list(*, home: Home = None) -> builtins.list[SandboxInfo]:
        return await _list(_environment(home))

    async def exec(
        self,
        args: Args,
        *,
        input: Data | None = None,
        check: bool = False,
        **options: Unpack[RunOptions],
    ) -> CompletedProcess[str]:
        """`agent.run`, with its output as text."""
        return await self.agent.run(args, input=input, check=check, text=True, **options)

    @opening
    async def fork(self, **options: Unpack[SandboxOptions]) -> AsyncSandbox:
        """Clones it, with its files and processes. That kills its commands that are not jobs."""
        return await _launch(["fork", *_flags(options), "--", self.id], self._environment)

    async def detach(self) -> None:
        """Lets it outlive this interpreter, until it is deleted or its ttl ends."""
        holder, self._holder = self._holder, None
        if holder and holder.is_ours:
            await holder.finish(b"detach\n")

    async def delete(self) -> None:
        """Returns once it has no process and no file left. One that is gone is no error."""
        holder, self._holder = self._holder, None
        try:
            if holder and holder.is_ours:
                return await holder.finish(b"")
            await LauncherProcess(["delete", self.id], self._environment).read(until_newline=False)
        except Error:
            if await _find(self._environment, self.id):
                raise
        finally:
            await self.agent.close()

    async def close(self) -> None:
        """What leaving `with` does: deletes a sandbox that this handle owns, and else hangs up."""
        owns = self._holder is not None and self._holder.is_ours
        await (self.delete() if owns else self.agent.close())


async def _launch(words: list[str], environment: Mapping[str, str]) -> AsyncSandbox:
    holder = LauncherProcess([words[0], "--hold", *words[1:]], environment)
    try:
        (info,) = await holder.read(until_newline=True)
        if warning := holder.take_messages():
            warnings.warn(warning)
        return AsyncSandbox(info, environment, holder)
    except BaseException:
        holder.abandon()
        raise
