"""QEMU's microvm machine: emulated with our model of Firecracker's vsock, or on KVM."""

import json
import shlex
import subprocess
import sys
import time
from abc import abstractmethod
from functools import cached_property
from io import BufferedRWPair
from pathlib import Path
from typing import Any

from host_tools import RigError, require, require_device
from vmm import Machine, Vmm, spawn

QEMU = "qemu-system-x86_64"
BARE_OPTIONS = ("-nodefaults", "-no-user-config", "-no-reboot", "-display", "none")


def escape(path: str | Path) -> str:
    """Quote a path for a list of QEMU's options."""
    return str(path).replace(",", ",,")


class Qemu(Vmm):
    def pause(self) -> None:
        self._execute("stop")

    def resume(self) -> None:
        self._execute("cont")

    @abstractmethod
    def _own_options(self) -> list[str]:
        """The accelerator, the machine and the vsock device."""

    def _start_qemu(self, *more: str) -> None:
        require(QEMU, "setpriv")
        machine = self.machine
        options = [
            *BARE_OPTIONS,
            *("-m", str(machine.memory_mib), "-append", machine.arguments),
            *("-kernel", machine.kernel, "-initrd", machine.initrd),
            *("-global", "virtio-mmio.force-legacy=false"),
            *("-serial", "file:console.log", "-qmp", "unix:qmp.sock,server=on,wait=off"),
            *self._own_options(),
        ]
        for number, disk in enumerate(machine.disks):
            drive = f"if=none,id=disk{number},format=raw,file={escape(disk.path)}"
            options += ["-drive", drive + (",readonly=on" if disk.read_only else "")]
            options += ["-device", f"virtio-blk-device,drive=disk{number}"]
        if machine.tap:
            options += ["-netdev", f"tap,id=tap,ifname={escape(machine.tap)},script=,downscript="]
            options += ["-device", "virtio-net-device,netdev=tap"]
        self._start([QEMU, *options, *more])

    @cached_property
    def _monitor(self) -> BufferedRWPair:
        with self._dial(self.directory / "qmp.sock") as connection:
            monitor = connection.makefile("rwb")
        self._cleanup.callback(monitor.close)
        _call(monitor, "qmp_capabilities", {})
        return monitor

    def _execute(self, command: str, **arguments: object) -> Any:
        return _call(self._monitor, command, arguments)


def _call(monitor: BufferedRWPair, command: str, arguments: dict[str, object]) -> Any:
    monitor.write(json.dumps({"execute": command, "arguments": arguments}).encode())
    monitor.flush()
    for message in map(json.loads, monitor):  # The greeting and events are passed over.
        if "error" in message:
            raise RigError(f"QEMU refused {command}: {message['error']['desc']}")
        if "return" in message:
            return message["return"]
    raise RigError(f"QEMU ended during {command}")


class EmulatedQemu(Qemu):
    """Needs no KVM. Its snapshots save nothing, and only reset vsock as Firecracker's do."""

    def __init__(
        self, directory: Path, machine: Machine, link: Path | None, acpi: bool, max_packet: int
    ) -> None:
        super().__init__(directory, machine)
        self._link = link
        self._acpi = acpi
        self._max_packet = max_packet

    def boot(self) -> None:
        sockets = [self.directory / "vhost.sock", self.directory / "vsock.sock"]
        for path in sockets:
            self._cleanup.callback(path.unlink, missing_ok=True)
        device = Path(__file__).with_name("vsock_device.py")
        options = ["--control", f"--max-packet={self._max_packet}"]
        command = [sys.executable, "-B", *map(str, (device, *sockets)), *options]
        self._device = spawn(self._cleanup, command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._wait_for_device()
        self._start_qemu()

    def restore(self, snapshot: Path) -> None:
        raise RigError("an emulated guest cannot be restored")

    def snapshot(self, folder: Path) -> None:
        # vhost-user does not hand the event queue to the device, so QEMU is asked where it is.
        queue = self._execute(
            "x-query-virtio-queue-status", path="/machine/peripheral/vsock", queue=2
        )
        layout = [queue[f"vring-{part}"] for part in ("num", "desc", "used", "avail")]
        self._ask_device(f"reset {json.dumps(layout)}")

    def save_counts(self) -> None:
        (self.directory / "counts.json").write_bytes(self._ask_device("counts"))

    def _ask_device(self, request: str) -> bytes:
        assert self._device.stdin
        self._device.stdin.write(f"{request}\n".encode())
        self._device.stdin.flush()
        return self._wait_for_device()

    def _wait_for_device(self) -> bytes:
        if not (self._device.stdout and (answer := self._device.stdout.readline())):
            raise RigError("the vsock device has ended")
        return answer

    def _own_options(self) -> list[str]:
        # Debian's kernel finds virtio-mmio devices only through ACPI.
        platform = "acpi=on,pit=off,pic=off" if self._acpi else "acpi=off"
        options = [
            *("-M", f"microvm,{platform},rtc=on,memory-backend=ram"),
            *("-accel", "tcg", "-cpu", "qemu64,+rdrand"),  # Without RDRAND, getrandom() blocks.
            *("-object", f"memory-backend-memfd,id=ram,size={self.machine.memory_mib}M,share=on"),
            *("-chardev", "socket,id=vhost,path=vhost.sock"),
            *("-device", "vhost-user-vsock-device,id=vsock,chardev=vhost"),
        ]
        if self._link:
            is_first = not self._link.exists()
            server, mac = ("on", 1) if is_first else ("off", 2)
            address = f"addr.type=unix,addr.path={escape(self._link)}"
            options += ["-netdev", f"stream,id=link,server={server},{address}"]
            options += ["-device", f"virtio-net-device,netdev=link,mac=52:54:00:00:00:0{mac}"]
        return options


class KvmQemu(Qemu):
    """With the host kernel's own vhost-vsock. A snapshot is a migration to a file."""

    def __init__(self, directory: Path, machine: Machine, cid: int) -> None:
        super().__init__(directory, machine)
        require_device("/dev/kvm", "/dev/vhost-vsock")
        self._cid = cid

    def boot(self) -> None:
        self._start_qemu()

    def restore(self, snapshot: Path) -> None:
        self._start_qemu("-incoming", f"exec:cat {shlex.quote(str(snapshot / 'state'))}")
        self._wait_for_migration()
        self.resume()

    def snapshot(self, folder: Path) -> None:
        self._execute("migrate-set-parameters", **{"max-bandwidth": 1 << 40})
        self._execute("migrate", uri=f"exec:cat >{shlex.quote(str(folder / 'state'))}")
        self._wait_for_migration()
        self.machine.save(folder)

    def _wait_for_migration(self) -> None:
        while (status := self._execute("query-migrate").get("status")) != "completed":
            if status == "failed":
                raise RigError("QEMU's migration failed")
            time.sleep(0.05)

    def _own_options(self) -> list[str]:
        return [
            *("-M", "microvm,acpi=on,rtc=on", "-accel", "kvm", "-cpu", "host"),
            *("-device", f"vhost-vsock-device,guest-cid={self._cid}"),
        ]
