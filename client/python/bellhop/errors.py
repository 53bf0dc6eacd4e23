"""The exceptions. Each is also the built-in one that a local operation would raise."""

from __future__ import annotations

import errno
import os
import subprocess
from typing import Any, Literal

Delivery = Literal["not_sent", "unknown", "answered"]


def printable(text: str) -> str:
    """Escapes whatever a terminal would act on, for showing a guest's names and messages."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


class Error(OSError):
    """Any failure of Bellhop's.

    `code` is the protocol's name for it. `delivery` says how far the call got: with "not_sent" it
    is safe to retry, with "unknown" it may have run, and with "answered" the agent replied.
    """

    code = "io"

    def __init__(
        self,
        message: str,
        code: str | None = None,
        *,
        delivery: Delivery = "answered",
        field: str | None = None,
    ) -> None:
        OSError.__init__(self, message)
        self.code = code or self.code
        self.delivery: Delivery = delivery
        self.field = field
        self.asks_for_retry = False

    def __str__(self) -> str:
        return str(self.args[0])

    def __reduce__(self) -> tuple[Any, ...]:
        # The default calls the constructor with `args`, which does not suit the subclasses.
        slots = {name: getattr(self, name) for name in ("args", "errno", "strerror", "filename")}
        return OSError.__new__, (type(self),), {**vars(self), **slots}


class NotFound(Error, FileNotFoundError):
    code = "not_found"


class PermissionDenied(Error, PermissionError):
    code = "permission_denied"


class Unauthenticated(Error, PermissionError):
    code = "unauthenticated"


class AlreadyExists(Error, FileExistsError):
    code = "already_exists"


class IsADirectory(Error, IsADirectoryError):
    pass


class NotADirectory(Error, NotADirectoryError):
    pass


class LinkLoop(Error):
    """A path has too many symbolic links."""


class ConnectionRefused(Error, ConnectionRefusedError):
    """Nothing in the guest listens where a tunnel was to lead."""


class BrokenPipe(Error, BrokenPipeError):
    code = "closed"


class InvalidParams(Error, ValueError):
    code = "invalid_params"


class Timeout(Error, TimeoutError):
    code = "timeout"


class Unreachable(Error, ConnectionError):
    code = "unreachable"


class Disconnected(Error, ConnectionError):
    code = "disconnected"


class BadReply(Error):
    """The agent broke the protocol, or a result has the wrong shape."""

    code = "bad_reply"


class TooLarge(Error):
    code = "too_large"


class OutputTooLarge(TooLarge):
    """A command wrote more than `max_output`. `stdout` and `stderr` hold the start of it."""

    def __init__(self, limit: int, stdout: Any, stderr: Any) -> None:
        super().__init__(f"the command wrote over {limit} bytes; max_output raises that")
        self.stdout, self.stderr = stdout, stderr


class OutputLost(Error):
    """`count` bytes of output are missing at this point. Reading again goes on after them."""

    code = "lost"

    def __init__(self, channel: str, count: int) -> None:
        super().__init__(f"{count} bytes of {channel} were dropped before they were read")
        self.count = count


class TimeoutExpired(Timeout, subprocess.TimeoutExpired):
    """A command's timeout has run out. After `run`, `output` and `stderr` hold what it wrote."""

    stderr: Any

    def __init__(self, cmd: Any, timeout: float, output: Any = None, stderr: Any = None) -> None:
        super().__init__(f"the command {cmd!r:.200} timed out after {timeout:g} s")
        self.cmd, self.timeout, self.output, self.stderr = cmd, timeout, output, stderr


class CalledProcessError(Error, subprocess.CalledProcessError):
    code = "command_failed"

    def __init__(self, returncode: int, cmd: Any, output: Any, stderr: Any, how: str) -> None:
        super().__init__(f"the command {cmd!r:.200} {how}")
        self.returncode, self.cmd, self.output, self.stderr = returncode, cmd, output, stderr


class EditError(Error, ValueError):
    """The text to replace occurs `matches` times, and not once. The file is unchanged."""

    code = "no_single_match"

    def __init__(self, message: str, matches: int) -> None:
        super().__init__(message)
        self.matches = matches


_BY_CODE: dict[str, type[Error]] = {
    kind.code: kind
    for kind in (
        NotFound,
        PermissionDenied,
        Unauthenticated,
        AlreadyExists,
        InvalidParams,
        Timeout,
        TooLarge,
    )
}
_BY_ERRNO: dict[str | None, type[Error]] = {
    "EISDIR": IsADirectory,
    "ENOTDIR": NotADirectory,
    "ELOOP": LinkLoop,
    "ECONNREFUSED": ConnectionRefused,
}
_ERRNO_NUMBERS: dict[str | None, int] = {name: number for number, name in errno.errorcode.items()}


def from_agent(code: str, message: str, errno_name: str | None, field: str | None) -> Error:
    """The exception for an error that the agent has sent."""
    kind = _BY_ERRNO.get(errno_name) or _BY_CODE.get(code, Error)
    error = kind(printable(message[:8192]), printable(code[:128]), field=field)
    if number := _ERRNO_NUMBERS.get(errno_name):
        error.errno, error.strerror = number, os.strerror(number)
    return error
