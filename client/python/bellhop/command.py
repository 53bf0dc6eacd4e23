"""A command and its options, as `subprocess` would take them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from subprocess import DEVNULL, PIPE, STDOUT
from typing import Any, TypedDict

from .errors import InvalidParams
from .paths import Context, GuestPath
from .protocol.values import Word, encode_word, given, milliseconds

Args = Word | Sequence[Word]


class RunOptions(TypedDict, total=False):
    """docs/python.md describes each."""

    cwd: GuestPath | None
    env: Mapping[str, str | bytes | None] | None
    user: str | int | None
    timeout: float | None
    kill_after: float | None
    memory: int | None
    pids: int | None
    cpus: float | None
    stdout: int
    stderr: int
    capture_output: bool
    max_output: int
    encoding: str | None
    errors: str


class SpawnOptions(RunOptions, total=False):
    stdin: int
    terminal: tuple[int, int] | None


@dataclass
class Command:
    args: Args
    text: bool = False
    shown: Args | None = None  # What results and errors call it, if not `args`.
    cwd: GuestPath | None = None
    env: Mapping[str, str | bytes | None] | None = None
    user: str | int | None = None
    timeout: float | None = None
    kill_after: float | None = None
    memory: int | None = None
    pids: int | None = None
    cpus: float | None = None
    stdin: int = DEVNULL
    stdout: int | None = None
    stderr: int | None = None
    capture_output: bool = True
    max_output: int = 64 << 20
    encoding: str | None = None
    errors: str | None = None
    terminal: tuple[int, int] | None = None

    def __post_init__(self) -> None:
        plain = (PIPE, DEVNULL, None)
        if (
            self.stdin not in plain
            or self.stdout not in plain
            or self.stderr not in (*plain, STDOUT)
        ):
            complaint = "stdin, stdout and stderr take PIPE or DEVNULL, and stderr also STDOUT"
            raise InvalidParams(complaint, delivery="not_sent")
        if self.text or self.encoding or self.errors:
            self.encoding = self.encoding or "utf-8"
            # An unknown encoding must fail before the command runs.
            b"a".decode(self.encoding, "ignore")

    @property
    def kept_channels(self) -> list[str]:
        wanted = (PIPE, None) if self.capture_output else (PIPE,)
        targets = {"stdout": self.stdout, "stderr": self.stderr}
        return [name for name, target in targets.items() if target in wanted]

    @property
    def needed_feature(self) -> str | None:
        limits = (self.kill_after, self.memory, self.pids, self.cpus)
        return "exec.limits" if any(limit is not None for limit in limits) else None

    def argv(self) -> Sequence[Word]:
        if isinstance(self.args, (str, bytes)):
            return ["/bin/sh", "-c", self.args]
        if isinstance(self.args, os.PathLike):
            return [self.args]
        if not self.args:
            raise InvalidParams("the command is an empty list", delivery="not_sent")
        return self.args

    def params(self, context: Context) -> dict[str, Any]:
        program, *arguments = map(encode_word, self.argv())
        cwd = context.workdir if self.cwd is None else context.resolve(self.cwd)
        env = self.env or {}
        return given(
            cmd=program,
            args=arguments,
            cwd=None if cwd is None else encode_word(cwd),
            env={name: None if text is None else encode_word(text) for name, text in env.items()},
            user=context.user if self.user is None else str(self.user),
            timeout_ms=milliseconds(self.timeout),
            kill_after_ms=milliseconds(self.kill_after) or None,
            memory_bytes=self.memory,
            pids=self.pids,
            cpus=self.cpus,
            merge_stderr=self.stderr == STDOUT,
            stdin=self.stdin == PIPE,
            pty=self.terminal and {"rows": self.terminal[0], "cols": self.terminal[1]},
        )
