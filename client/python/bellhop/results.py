"""What calls return. The fields are those of docs/protocol.md, and their text is the guest's."""

from __future__ import annotations

import signal
from dataclasses import dataclass, field
from typing import Any, AnyStr, Generic, NamedTuple

from .errors import CalledProcessError, printable


def returncode_of(exit_code: int, signal_name: str | None) -> int:
    is_signal = signal_name is not None and 128 < exit_code < 128 + signal.NSIG
    return 128 - exit_code if is_signal else exit_code


class Reply(NamedTuple):
    result: Any
    body: bytes


@dataclass(frozen=True)
class Outcome:
    """How a command ended."""

    exit_code: int
    reason: str
    duration_ms: int
    cpu_ms: int
    peak_rss_bytes: int
    signal: str | None = None
    limit: str | None = None
    throttled_ms: int | None = None
    peak_memory_bytes: int | None = None

    @property
    def returncode(self) -> int:
        """As in `subprocess`: minus the signal, where `exit_code` is 128 plus the signal."""
        return returncode_of(self.exit_code, self.signal)

    @property
    def ok(self) -> bool:
        return self.reason == "exited" and self.exit_code == 0 and self.limit is None


@dataclass(frozen=True)
class CompletedProcess(Generic[AnyStr]):
    args: Any
    stdout: AnyStr
    stderr: AnyStr
    outcome: Outcome

    @property
    def exit_code(self) -> int:
        return self.outcome.exit_code

    @property
    def returncode(self) -> int:
        return self.outcome.returncode

    def check_returncode(self) -> None:
        if not self.outcome.ok:
            cause = printable(self.outcome.limit or self.outcome.reason)[:64]
            how = f"ended with status {self.exit_code} ({cause})"
            raise CalledProcessError(self.returncode, self.args, self.stdout, self.stderr, how)


@dataclass(frozen=True)
class JobInfo:
    job: str
    pid: int
    cmd: str
    title: str
    detached: bool
    running: bool
    background: int = 0
    exit_code: int | None = None
    reason: str | None = None
    signal: str | None = None


@dataclass(frozen=True)
class FileEntry:
    """`type` is "file", "dir", "symlink" or "other", and `mode` has only the permission bits."""

    type: str
    size: int
    mode: int
    uid: int
    gid: int
    mtime_ns: int
    target: str | None = None
    name: str = ""

    @property
    def is_dir(self) -> bool:
        return self.type == "dir"


@dataclass(frozen=True)
class FileEvent:
    """`kind` is "created", "modified", "removed" or "overflow"."""

    kind: str
    path: str


class Match(NamedTuple):
    """A line that `grep` found. `line` counts from 1."""

    path: str
    line: int
    text: str


@dataclass
class TransferReport:
    """`skipped` names the FIFOs, sockets and devices, which are not copied."""

    destination: str
    files: int = 0
    directories: int = 0
    links: int = 0
    bytes: int = 0
    skipped: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Finding:
    stage: str
    check: str
    severity: str
    subject: str
    message: str
    fix: str


@dataclass(frozen=True)
class ScanStage:
    stage: str
    state: str
    reason: str | None = None


@dataclass(frozen=True)
class ScanReport:
    findings: list[Finding]
    stages: list[ScanStage]
    exit_code: int
    partial: bool

    @property
    def passed(self) -> bool:
        """Whether the scan was complete, and `fail_on` did not trip."""
        return self.exit_code == 0 and not self.partial


@dataclass(frozen=True)
class TemplateInfo:
    name: str
    vmm: str
    memory_mib: int
    cpus: int
    disk_mib: int
    user: str | None = None
    workdir: str | None = None


@dataclass(frozen=True)
class SandboxInfo:
    """What `bellhop sandbox list --json` prints. `key` is a path, and times are Unix times."""

    id: str
    address: str
    key: str
    running: bool
    template: TemplateInfo
    jailed: bool
    created: int
    expires: int | None = None
    stop_reason: str | None = None
    tap: str | None = None
