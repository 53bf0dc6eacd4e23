"""A shell session.

No shell runs between commands. Each one restores the state that the last has saved in the guest,
so a command that hangs, exits or reads its input cannot harm the session.
"""

import asyncio
import functools
import secrets
import shlex
from collections.abc import Mapping
from contextlib import suppress
from importlib import resources
from subprocess import PIPE
from typing import Any

from ..command import Command
from ..errors import Error, printable
from ..paths import Context
from ..protocol.values import Data
from ..results import CompletedProcess
from .client import Client
from .process import run
from .tasks import Closing


@functools.cache
def _prelude() -> str:
    return resources.files("bellhop").joinpath("shell_session.sh").read_text()


class AsyncShell(Closing):
    def __init__(self, client: Client, user: str | None, program: str) -> None:
        self._client, self._context, self._program = client, Context(user, "/"), program
        self._directory = f"/tmp/.bellhop-shell-{secrets.token_hex(8)}"
        self._one_at_a_time = asyncio.Lock()
        self._is_closed = False

    @classmethod
    async def open(
        cls, client: Client, context: Context, env: Mapping[str, str | bytes | None] | None
    ) -> "AsyncShell":
        timeout = client.timeouts.call
        search = Command("command -v bash || echo /bin/sh", text=True, timeout=timeout)
        found = await run(client, context, search, None, check=True)
        self = cls(client, context.user, found.stdout.rstrip("\n"))
        first = Command(self._argv("", "new"), text=True, env=env, timeout=timeout)
        result = await run(client, context, first, None, check=False)
        if not result.outcome.ok:
            raise Error(
                f"the shell session did not start: {printable(result.stderr[:500].strip())}"
            )
        return self

    async def run(
        self,
        command: str,
        *,
        input: Data | None = None,
        timeout: float | None = None,
        check: bool = False,
        stderr: int = PIPE,
        max_output: int = Command.max_output,
    ) -> CompletedProcess[str]:
        """Commands take turns. One that exits or is killed leaves the session as it found it."""
        argv = self._argv(command, "next")
        wrapped = Command(
            argv, text=True, shown=command, timeout=timeout, stderr=stderr, max_output=max_output
        )
        async with self._one_at_a_time:
            if self._is_closed:
                raise Error("the shell session was closed", "closed", delivery="not_sent")
            return await run(self._client, self._context, wrapped, input, check)

    async def close(self) -> None:
        """Removes the saved state. What the commands have left running runs on."""
        self._is_closed = True
        removal = Command(["rm", "-rf", self._directory], timeout=self._client.timeouts.call)
        await run(self._client, self._context, removal, None, check=False)

    async def __aexit__(self, *error: Any) -> None:
        # The guest may be gone, and that error must not hide the one that tells why.
        with suppress(*([Error] if error[0] else [])):
            await self.close()

    def _argv(self, command: str, turn: str) -> list[str]:
        # The space keeps `eval` from taking a leading dash for an option.
        script = (
            f'eval "$1"; eval {shlex.quote(" " + command)}; {{ __bellhop_save; }} 9>&2 2>/dev/null'
        )
        return [self._program, "-c", script, self._program, _prelude(), self._directory, turn]
