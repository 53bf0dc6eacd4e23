"""The two host processes of one microVM: QEMU, and its vsock device."""

import re
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from host_tools import RigError, require

QEMU = "qemu-system-x86_64"


class Guest:
    """A context manager that starts the guest on entry and ends its own processes on exit.

    Its sockets and logs go in `directory`. The processes also die with this one.
    """

    def __init__(
        self, directory: Path, kernel: Path, initrd: Path, arguments: str, memory_mib: int
    ) -> None:
        self.vsock_path = directory / "vsock.sock"
        self._directory = directory
        self._boot: list[str | Path] = ["-kernel", kernel, "-initrd", initrd, "-append", arguments]
        self._memory_mib = memory_mib

    def __enter__(self) -> Self:
        require(QEMU, "setpriv")
        if self.vsock_path.exists():
            raise RigError(f"{self.vsock_path} exists; is another guest using it?")
        with ExitStack() as stack:
            device = [Path(__file__).with_name("vsock_device.py"), self._directory / "vhost.sock"]
            self._device = _spawn(
                stack, [sys.executable, "-B", *device, self.vsock_path], stdout=subprocess.PIPE
            )
            if not (self._device.stdout and self._device.stdout.readline()):
                raise RigError("the vsock device did not start")
            with (self._directory / "qemu.log").open("wb") as log:
                self._qemu = _spawn(stack, self._qemu_command(), stderr=log.fileno())
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._cleanup.close()

    def reset_connections(self) -> None:
        """Reset open vsock connections but keep listeners, like a snapshot restore."""
        self._device.send_signal(signal.SIGUSR1)

    def wait(self) -> None:
        """Wait for the guest to stop. Raise RigError if it panicked, as when PID 1 exits."""
        if status := self._qemu.wait():
            reason = (self._directory / "qemu.log").read_text().strip()
            raise RigError(f"QEMU ended with status {status}: {reason}")
        console = (self._directory / "console.log").read_text(errors="replace")
        if panic := re.search(r"Kernel panic - .*", console):
            last_lines = console[: panic.end()].splitlines()[-20:]
            raise RigError("the guest panicked; console:\n" + "\n".join(last_lines))

    def _qemu_command(self) -> list[str | Path]:
        folder = str(self._directory).replace(",", ",,")
        return [
            QEMU,
            *("-nodefaults", "-no-user-config", "-no-reboot", "-display", "none"),
            # Debian's kernel finds virtio-mmio devices only through ACPI.
            *("-M", "microvm,acpi=on,rtc=on,pit=off,pic=off,memory-backend=ram"),
            *("-accel", "tcg", "-m", str(self._memory_mib)),
            *("-cpu", "qemu64,+rdrand"),  # Without RDRAND, getrandom() blocks after boot.
            *("-object", f"memory-backend-memfd,id=ram,size={self._memory_mib}M,share=on"),
            *self._boot,
            *("-global", "virtio-mmio.force-legacy=false"),
            *("-chardev", f"socket,id=vsock,path={folder}/vhost.sock"),
            *("-device", "vhost-user-vsock-device,chardev=vsock"),
            *("-chardev", f"file,id=console,path={folder}/console.log"),
            *("-serial", "chardev:console"),
            *("-qmp", f"unix:{folder}/qmp.sock,server=on,wait=off"),
        ]


def _spawn(
    stack: ExitStack,
    command: Sequence[str | Path],
    stdout: int | None = None,
    stderr: int | None = None,
) -> subprocess.Popen[bytes]:
    """Start a process that ends when `stack` closes, or when we are killed outright."""
    process = subprocess.Popen(
        ["setpriv", "--pdeathsig", "TERM", *command],
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=stderr,
        start_new_session=True,  # Ctrl-C reaches only us, and we clean up in order.
    )
    stack.enter_context(process)
    stack.callback(_stop, process)
    return process


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(5)
    except subprocess.TimeoutExpired:
        process.kill()
