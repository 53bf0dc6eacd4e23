"""What the rig asks of every VMM: to boot one guest, or restore one, and to pause and save it."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import IO, Self

from host_tools import RigError, run

SOCKET_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Disk:
    path: str
    read_only: bool


@dataclass(frozen=True)
class Machine:
    """A guest's hardware, and what it boots."""

    kernel: str
    initrd: str
    arguments: str
    memory_mib: int
    disks: list[Disk]
    tap: str | None = None

    def copy_to(self, folder: Path) -> Self:
        """Return the same machine, with its own initrd and disks in `folder`."""
        disks = [replace(d, path=str(folder / f"disk{n}")) for n, d in enumerate(self.disks)]
        for disk, copy in zip(self.disks, disks):
            run("cp", "--sparse=always", "--reflink=auto", disk.path, copy.path)
        initrd = shutil.copy(self.initrd, folder / "initramfs.cpio")
        return replace(self, initrd=str(initrd), disks=disks)

    def save(self, snapshot: Path) -> None:
        (snapshot / "machine.json").write_text(json.dumps(asdict(self.copy_to(snapshot))))

    @classmethod
    def load(cls, snapshot: Path) -> Self:
        fields = json.loads((snapshot / "machine.json").read_text())
        return cls(**fields | {"disks": [Disk(**disk) for disk in fields["disks"]]})


class Vmm(ABC):
    """A context manager that ends the processes it started.

    They also die if this one is killed outright, except for a VMM whose jailer changed its user.
    Its sockets and logs go in `directory`.
    """

    process: subprocess.Popen[bytes]

    def __init__(self, directory: Path, machine: Machine) -> None:
        self.directory = directory
        self.machine = machine
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._cleanup.close()

    @abstractmethod
    def boot(self) -> None: ...

    @abstractmethod
    def restore(self, snapshot: Path) -> None: ...

    @abstractmethod
    def pause(self) -> None: ...

    @abstractmethod
    def resume(self) -> None: ...

    @abstractmethod
    def snapshot(self, folder: Path) -> None:
        """Save the paused guest, with copies of its disks."""

    def save_counts(self) -> None:
        """Write what the vsock device has carried so far to counts.json."""
        raise RigError("only the emulated vsock device counts its packets")

    def check_ending(self) -> None:
        """Wait for the VMM to end. Raise RigError if it failed, or if the guest panicked."""
        if status := self.process.wait():
            reason = (self.directory / "vmm.log").read_text(errors="replace").strip()
            raise RigError(f"the VMM ended with status {status}: {reason}")
        console = (self.directory / "console.log").read_text(errors="replace")
        if panic := re.search(r"Kernel panic - .*", console):
            last_lines = console[: panic.end()].splitlines()[-20:]
            raise RigError("the guest panicked; console:\n" + "\n".join(last_lines))

    def _start(self, command: Sequence[str | Path], stdout: IO[bytes] | None = None) -> None:
        with (self.directory / "vmm.log").open("wb") as log:
            self.process = spawn(
                self._cleanup, command, stdout=stdout, stderr=log, cwd=self.directory
            )

    def _dial(self, path: Path) -> socket.socket:
        """Connect to a socket of the VMM, which may still be starting."""
        limit = time.monotonic() + SOCKET_TIMEOUT_SECONDS
        while self.process.poll() is None and time.monotonic() < limit:
            try:
                return connect(path)
            except (FileNotFoundError, ConnectionRefusedError):
                time.sleep(0.01)
        if self.process.returncode is not None:
            self.check_ending()
        raise RigError(f"the VMM does not listen on {path}")


def connect(path: Path) -> socket.socket:
    """Connect to a Unix socket. Through /proc, its path may be longer than an address holds."""
    with ExitStack() as on_failure:
        connection = on_failure.enter_context(socket.socket(socket.AF_UNIX))
        connection.settimeout(SOCKET_TIMEOUT_SECONDS)
        file = os.open(path, os.O_PATH)
        try:
            connection.connect(f"/proc/self/fd/{file}")
        finally:
            os.close(file)
        on_failure.pop_all()
    return connection


def spawn(
    stack: ExitStack,
    command: Sequence[str | Path],
    *,
    stdin: int = subprocess.DEVNULL,
    stdout: IO[bytes] | int | None = None,
    stderr: IO[bytes] | None = None,
    cwd: Path | None = None,
) -> subprocess.Popen[bytes]:
    """Start a process that ends when `stack` closes, or when we are killed outright."""
    process = subprocess.Popen(
        ["setpriv", "--pdeathsig", "KILL", *command],
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        cwd=cwd,
        start_new_session=True,  # Ctrl-C reaches only us, and we clean up in order.
    )
    stack.enter_context(process)
    stack.callback(process.kill)
    return process


def exit_on_signals() -> None:
    """Make the usual signals raise SystemExit, so that context managers clean up."""

    def leave(number: int, _frame: object) -> None:
        raise SystemExit(128 + number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, leave)
