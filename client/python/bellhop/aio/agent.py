"""A handle on one agent."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping, Sequence
from subprocess import DEVNULL
from typing import TYPE_CHECKING, Any, Literal, overload

from ..command import Args, Command, RunOptions, SpawnOptions
from ..errors import Disconnected
from ..keys import Key, load_keys
from ..paths import Context, GuestPath, text_of
from ..protocol.values import Data, Word, decode, encode_word, given, milliseconds
from ..protocol.values import to_base64, to_bytes, to_text
from ..results import CompletedProcess, JobInfo, Reply, ScanReport
from ..stats import Stats
from .client import Client, Params, Timeouts
from .dial import parse_address
from .file_calls import FileCalls
from .filesystem import AsyncFilesystem
from .job import AsyncJob, list_jobs
from .path import AsyncPath
from .process import AsyncProcess, open_command, run
from .scan import read_report
from .shell import AsyncShell
from .stream import AsyncStream
from .tasks import Closing, opening
from .tunnel import AsyncTunnel

if TYPE_CHECKING:
    from typing_extensions import Unpack


@opening
async def connect_async(
    address: Word,
    *,
    key: Key | Sequence[Key] | None = None,
    user: str | None = None,
    workdir: str | None = None,
    timeout: float = Timeouts.connect,
    call_timeout: float = Timeouts.call,
    transfer_timeout: float = Timeouts.transfer,
    keepalive: float = Timeouts.keepalive,
) -> AsyncAgent:
    """Dials until the agent answers. `user` and `workdir` hold for commands and for files."""
    text = to_text(os.path.abspath(address) if isinstance(address, os.PathLike) else address)
    timeouts = Timeouts(timeout, call_timeout, transfer_timeout, keepalive)
    client = Client(parse_address(text), load_keys(key), timeouts)
    await client.connect()
    return AsyncAgent(client, Context(user, workdir))


def _as_list(words: str | Sequence[str] | None) -> list[str] | None:
    if words is None:
        return None
    return [words] if isinstance(words, str) else list(words)


class AsyncAgent(Closing):
    """Calls share one connection. After a reset, the next call dials again."""

    def __init__(self, client: Client, context: Context) -> None:
        self._client, self._context = client, context
        self.filesystem = AsyncFilesystem(FileCalls(client, context))

    async def close(self) -> None:
        """Hangs up, which kills the commands that are not jobs."""
        await self._client.close()

    def using(
        self, *, user: str | int | None = None, workdir: GuestPath | None = None
    ) -> AsyncAgent:
        """A handle on the same connection, with another user or working directory."""
        old = self._context
        new_user = old.user if user is None else str(user)
        new_workdir = old.workdir if workdir is None else old.resolve(workdir)
        return AsyncAgent(self._client, Context(new_user, new_workdir))

    def path(self, path: GuestPath) -> AsyncPath:
        return AsyncPath(self.filesystem, text_of(path))

    async def call(
        self, method: str, params: Params = None, *, timeout: float | None = None
    ) -> Any:
        """Calls any method, such as one of your own, and gives its result."""
        return (await self._client.call(method, params, timeout=timeout)).result

    async def call_with_body(
        self,
        method: str,
        params: Params = None,
        body: Data | None = None,
        *,
        timeout: float | None = None,
    ) -> Reply:
        """The same, with up to 4 MiB of raw bytes beside the params or the result."""
        raw = None if body is None else to_bytes(body)
        return await self._client.call(method, params, body=raw, timeout=timeout)

    @opening
    async def open_stream(
        self, method: str, params: Params = None, *, timeout: float | None = None
    ) -> AsyncStream:
        """Starts any streaming method. `timeout` covers the whole stream."""
        return await self._client.open(method, params, timeout=timeout)

    async def ping(self) -> None:
        await self._client.call("ping")

    async def status(self) -> Any:
        """The result of the method `status`, as the agent sent it."""
        return await self.call("status")

    async def stats(self) -> Stats:
        return decode(Stats, await self.call("stats"))

    @overload
    async def run(
        self,
        args: Args,
        *,
        input: Data | None = None,
        check: bool = False,
        text: Literal[True],
        **options: Unpack[RunOptions],
    ) -> CompletedProcess[str]: ...

    @overload
    async def run(
        self,
        args: Args,
        *,
        input: Data | None = None,
        check: bool = False,
        text: bool = False,
        **options: Unpack[RunOptions],
    ) -> CompletedProcess[Any]: ...

    async def run(
        self, args: Args, *, input: Data | None = None, check: bool = False, **options: Any
    ) -> CompletedProcess[Any]:
        """Runs a list as argv, or a string with `sh -c`. Cancelling it kills the command's tree."""
        return await run(self._client, self._context, Command(args, **options), input, check)

    @opening
    async def spawn(
        self, args: Args, *, text: bool = False, **options: Unpack[SpawnOptions]
    ) -> AsyncProcess[Any]:
        """Starts a command, whose input and output stream."""
        command = Command(args, text, **options)
        stream = await open_command(self._client, self._context, command)
        return AsyncProcess(self._client, command, stream)

    @opening
    async def start(
        self,
        args: Args,
        *,
        name: str | None = None,
        lossless: bool = False,
        text: bool = False,
        **options: Unpack[SpawnOptions],
    ) -> AsyncJob[Any]:
        """Starts a job. If one of this name is there, it is not started again."""
        command = Command(args, text, **options)
        return await AsyncJob.start(self._client, self._context, command, name, lossless)

    @opening
    async def attach(self, name: str, *, text: bool = False, stdin: int = DEVNULL) -> AsyncJob[Any]:
        """Takes up a job, running or finished, to read its output from the start."""
        return await AsyncJob.attach(self._client, Command(name, text, stdin=stdin), name)

    async def jobs(self) -> list[JobInfo]:
        return await list_jobs(self._client)

    async def remove_job(self, name: str) -> None:
        """Forgets a finished job, and frees its name."""
        await self.call("exec.remove", {"job": name})

    @opening
    async def shell(
        self,
        *,
        cwd: GuestPath | None = None,
        env: Mapping[str, str | bytes | None] | None = None,
        user: str | int | None = None,
    ) -> AsyncShell:
        """Opens a session, whose commands keep the directory and the variables for each other."""
        return await AsyncShell.open(self._client, self.using(user=user, workdir=cwd)._context, env)

    @opening
    async def forward(self, to: int | GuestPath) -> AsyncTunnel:
        """Connects to a port on the guest's loopback, or to a Unix socket there."""
        where: Params = (
            {"port": to}
            if isinstance(to, int)
            else {"path": encode_word(self._context.resolve(to))}
        )
        return AsyncTunnel(await self._client.open("forward", where), self._client.timeouts.call)

    async def scan(
        self,
        root: GuestPath | None = None,
        *,
        stages: str | Sequence[str] | None = None,
        fail_on: Literal["low", "medium", "high"] | None = None,
        redact: bool = False,
        budget: float | None = None,
    ) -> ScanReport:
        """Audits the guest, or an image in it. After `budget` seconds, it ends as partial."""
        params = given(
            root=None if root is None else encode_word(self._context.resolve(root)),
            stages=_as_list(stages),
            fail_on=fail_on,
            redact=redact,
            budget_ms=milliseconds(budget) or None,
        )
        timeout = self._client.timeouts.transfer + (budget or 0)
        async with await self._client.open("scan_stream", params, timeout=timeout) as stream:
            return await read_report(stream, fail_on)

    async def restored(
        self,
        *,
        hostname: str | None = None,
        instance: str | None = None,
        authorized_keys: str | Sequence[str] | None = None,
        ip: str | Sequence[str] | None = None,
        gateway: str | Sequence[str] | None = None,
        dns: str | Sequence[str] | None = None,
        mac: str | None = None,
    ) -> None:
        """Gives a guest that was restored from a snapshot the time, fresh entropy, and the rest."""
        network = given(ip=_as_list(ip), gateway=_as_list(gateway), dns=_as_list(dns), mac=mac)
        params = given(hostname=hostname, instance=instance, **network)
        if (lines := _as_list(authorized_keys)) is not None:
            params["authorized_keys"] = [
                line.removeprefix("ssh-ed25519").split()[0] for line in lines
            ]
        # The time is read only once a connection has answered, so that it is not left waiting.
        await self._client.connect()
        try:
            await self.ping()
        except Disconnected:
            await self._client.connect()
        params.update(time_ns=time.time_ns(), entropy=to_base64(os.urandom(64)))
        await self._client.call(
            "machine.restored", params, needs="machine.network" if network else None
        )
