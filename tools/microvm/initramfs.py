"""The guest's files, and the initramfs that it boots, built without needing root."""

import re
import shlex
import stat
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path

import packages
from cpio import Archive
from host_tools import RigError, is_dynamic, run

WORKER_ID = 1000
PASSWD = f"""\
root:x:0:0:root:/root:/bin/sh
worker:x:{WORKER_ID}:{WORKER_ID}:worker:/home/worker:/bin/sh
"""
GROUP = f"""\
root:x:0:
users:x:100:worker
worker:x:{WORKER_ID}:
"""
INITTAB = """\
::sysinit:/bin/mount -t proc proc /proc
::sysinit:/bin/mount -t sysfs sysfs /sys
::sysinit:/bin/mount -t devtmpfs devtmpfs /dev
::respawn:/etc/command
"""


class Start(StrEnum):
    PID1 = "pid1"
    BARE = "bare"
    BUSYBOX_INIT = "busybox-init"


def build(
    command: Sequence[str], modules: Sequence[Path], files: Mapping[str, Path], start: Start
) -> Archive:
    """Return a root whose /init loads `modules` and runs `command`. `files` is guest: host."""
    archive = Archive()
    _add_base_system(archive)
    _add_busybox(archive)

    prelude = [f"/bin/insmod {path}" for path in _add_modules(archive, modules)]
    last = f'exec {shlex.join(command)} "$@"'  # With the words that the kernel hands to init.
    if start is Start.BUSYBOX_INIT:
        archive.add_file("/etc/inittab", INITTAB.encode())
        archive.add_script("/etc/command", last)
        last = "exec /bin/init"
    if start is Start.BARE:
        # Debian's kernel has vsock as modules, so the image can only become bare after a shell.
        if any(guest.count("/") > 1 for guest in files):
            raise RigError("a bare guest's files must be directly in /")
        prelude.append("/bin/rm -r /*/ /init")
        last += " <&- >&- 2>&-"  # As when the kernel finds no /dev/console.
    archive.add_script("/init", *prelude, last)

    for guest, host in files.items():
        _add_host_file(archive, guest, host)
    return archive


def build_script(modules: Sequence[Path], lines: Sequence[str]) -> bytes:
    """Return an initramfs of busybox alone, whose /init loads `modules` and runs `lines`."""
    archive = Archive()
    _add_base_system(archive)
    _add_busybox(archive)
    loads = (f"insmod {path}" for path in _add_modules(archive, modules))
    archive.add_script("/init", *loads, *lines)
    return archive.to_bytes()


def build_disk_loader(modules: Sequence[Path], read_only: bool) -> bytes:
    """Return an initramfs that loads `modules`, and becomes /init of the first disk."""
    return build_script(
        modules,
        [
            "mount -t devtmpfs devtmpfs /dev",
            f"mount -t ext4 -o {'ro' if read_only else 'rw'} /dev/vda /root",
            "umount /dev",
            'exec switch_root /root /init "$@"',
        ],
    )


def _add_modules(archive: Archive, modules: Sequence[Path]) -> list[str]:
    paths = [f"/lib/modules/{module.name}" for module in modules]
    for path, module in zip(paths, modules):
        archive.add_file(path, module.read_bytes())
    return paths


def _add_host_file(archive: Archive, guest: str, host: Path) -> None:
    try:
        content = host.read_bytes()
        # Less what the user's umask lets through: to the guest, that would be anybody's file.
        archive.add_file(guest, content, host.stat().st_mode & 0o755)
    except OSError as error:
        raise RigError(f"cannot read {host}: {error.strerror}") from error
    if is_dynamic(content):
        for library in re.findall(r"(/\S+) \(0x", run("ldd", host).decode()):
            archive.add_file(library, Path(library).read_bytes(), 0o755)


def _add_base_system(archive: Archive) -> None:
    for directory in ("/", "/proc", "/sys", "/run"):
        archive.add(directory, stat.S_IFDIR | 0o755)
    archive.add("/tmp", stat.S_IFDIR | 0o1777)
    archive.add("/root", stat.S_IFDIR | 0o700)
    archive.add("/home/worker", stat.S_IFDIR | 0o755, uid=WORKER_ID)
    archive.add("/dev/console", stat.S_IFCHR | 0o600, rdev=(5, 1))
    archive.add_file("/etc/passwd", PASSWD.encode())
    archive.add_file("/etc/group", GROUP.encode())


def _add_busybox(archive: Archive) -> None:
    busybox = packages.busybox()
    for applet in run(busybox, "--list").decode().split():
        archive.add(f"/bin/{applet}", stat.S_IFLNK | 0o777, b"busybox")
    archive.add_file("/bin/busybox", busybox.read_bytes(), 0o755)
