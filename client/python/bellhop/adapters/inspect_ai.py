"""The Inspect AI sandbox provider `bellhop`. Its config is the name of a template."""

from __future__ import annotations

import posixpath
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, overload

import anyio
from inspect_ai.util import (
    ExecResult,
    OutputLimitExceededError,
    SandboxConnection,
    SandboxEnvironment,
    SandboxEnvironmentConfigType,
    SandboxEnvironmentLimits,
    SandboxTimeoutError,
    SandboxTimeoutReason,
    SandboxUnavailableError,
    SandboxUserUnsupportedError,
    sandboxenv,
)

from .. import AsyncAgent, AsyncFilesystem, AsyncSandbox, errors

_MAX_LINKS = 40

# With --no-sandbox-cleanup, Inspect skips `sample_cleanup`, and these are left for `task_cleanup`.
_running: dict[str, tuple[SandboxEnvironmentConfigType | None, AsyncSandbox]] = {}


@contextmanager
def _as_inspect_errors() -> Iterator[None]:
    try:
        yield
    except errors.TimeoutExpired as error:
        output = error.output + error.stderr
        reason: SandboxTimeoutReason = "command" if error.delivery == "answered" else "no_response"
        raise SandboxTimeoutError(str(error), output, reason=reason) from error
    except errors.Timeout as error:
        raise SandboxTimeoutError(str(error), reason="no_response") from error
    except (errors.Unreachable, errors.Disconnected) as error:
        raise SandboxUnavailableError(str(error)) from error
    except errors.NotFound as error:
        if error.field == "user":
            raise SandboxUserUnsupportedError(str(error)) from error
        raise


async def _follow_links(files: AsyncFilesystem, path: str) -> str:
    """Inspect requires that a read which names a user follows any link, unlike the agent."""
    for _ in range(_MAX_LINKS):
        if (target := (await files.stat(path, follow_symlinks=False)).target) is None:
            break
        path = posixpath.join(posixpath.dirname(path) or ".", target)
    return path


@sandboxenv(name="bellhop")
class BellhopSandboxEnvironment(SandboxEnvironment):
    def __init__(self, sandbox: AsyncSandbox, workdir: str) -> None:
        super().__init__()
        self.sandbox = sandbox
        self._workdir = workdir

    @classmethod
    async def sample_init(
        cls, task_name: str, config: SandboxEnvironmentConfigType | None, metadata: dict[str, str]
    ) -> dict[str, SandboxEnvironment]:
        if not isinstance(config, str):
            raise ValueError(
                'name a template: sandbox=("bellhop", NAME), or --sandbox bellhop:NAME'
            )
        # Inspect makes a config absolute if the task's directory has a file of that name.
        sandbox = await AsyncSandbox.create(config.rpartition("/")[2])
        _running[sandbox.id] = config, sandbox
        # Every user gets the default user's directory.
        here = await sandbox.exec(["/bin/sh", "-c", "pwd"], timeout=60, check=True)
        return {"default": cls(sandbox, here.stdout.removesuffix("\n"))}

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: SandboxEnvironmentConfigType | None,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        for environment in environments.values():
            sandbox = environment.as_type(cls).sandbox
            _running.pop(sandbox.id, None)
            with anyio.CancelScope(shield=True):
                await sandbox.delete()

    @classmethod
    async def task_cleanup(
        cls, task_name: str, config: SandboxEnvironmentConfigType | None, cleanup: bool
    ) -> None:
        for id in [id for id, (own_config, _) in _running.items() if own_config == config]:
            _, sandbox = _running.pop(id)
            await (sandbox.delete() if cleanup else sandbox.detach())
            if not cleanup:
                print(f"The sandbox {id} is kept. To end it: bellhop sandbox delete {id}")

    @classmethod
    async def cli_cleanup(cls, id: str | None) -> None:
        if id is None:
            print("Name a sandbox, since not all that `bellhop sandbox list` shows are Inspect's.")
        else:
            await (await AsyncSandbox.connect(id)).delete()

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        limit = SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE
        try:
            with _as_inspect_errors():
                result = await self._agent(user).run(
                    cmd, input=input, cwd=cwd, env=env, timeout=timeout, text=True, max_output=limit
                )
        except errors.OutputTooLarge as error:
            limit_text = SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE_STR
            raise OutputLimitExceededError(limit_text, error.stdout + error.stderr) from error
        except errors.Error as error:
            if error.field not in ("cmd", "cwd") or isinstance(error, PermissionError):
                raise
            is_missing = error.field == "cmd" and isinstance(error, FileNotFoundError)
            return ExecResult(False, 127 if is_missing else 126, "", f"{error}\n")
        return ExecResult(result.exit_code == 0, result.exit_code, result.stdout, result.stderr)

    async def write_file(
        self, file: str, contents: str | bytes, *, user: str | None = None
    ) -> None:
        with _as_inspect_errors():
            await self._agent(user).filesystem.write(file, contents)

    @overload
    async def read_file(
        self, file: str, text: Literal[True] = True, *, user: str | None = None
    ) -> str: ...

    @overload
    async def read_file(
        self, file: str, text: Literal[False], *, user: str | None = None
    ) -> bytes: ...

    async def read_file(
        self, file: str, text: bool = True, *, user: str | None = None
    ) -> str | bytes:
        limit = SandboxEnvironmentLimits.MAX_READ_FILE_SIZE
        try:
            with _as_inspect_errors():
                files = self._agent(user).filesystem
                if user is not None:
                    file = await _follow_links(files, file)
                data = await files.read_bytes(file, max_bytes=limit)
        except errors.TooLarge as error:
            limit_text = SandboxEnvironmentLimits.MAX_READ_FILE_SIZE_STR
            raise OutputLimitExceededError(limit_text, None) from error
        return data.decode() if text else data

    async def connection(self, *, user: str | None = None) -> SandboxConnection:
        words = [
            "bellhop",
            "-c",
            f"sandbox:{self.sandbox.id}",
            "exec",
            "-it",
            *(["-u", user] if user else []),
        ]
        return SandboxConnection(type="bellhop", command=shlex.join([*words, "sh", "-l"]))

    def _agent(self, user: str | None) -> AsyncAgent:
        return self.sandbox.agent.using(user=user, workdir=self._workdir)
