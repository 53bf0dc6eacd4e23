#!/usr/bin/env python3
"""Boot a microVM that runs one command, or restore one from a snapshot.

DIR gets console.log, control.sock for control.py, and vsock.sock, which takes Firecracker's
greeting. The rig stays until it is interrupted or the guest stops, and fails if the guest's kernel
panicked.
"""

import argparse
import sys
from pathlib import Path

import control
import ext4
import initramfs
import kernel
import kernel_arguments
import modules
import packages
from cpio import Archive
from firecracker import Firecracker
from host_tools import RigError
from qemu import EmulatedQemu, KvmQemu
from vmm import Disk, Machine, Vmm, exit_on_signals


def file_mapping(text: str) -> tuple[str, Path]:
    host, _, guest = text.rpartition(":")
    if not host or not guest.startswith("/") or guest.endswith("/"):
        raise argparse.ArgumentTypeError("expected HOST:GUEST, GUEST being a file's absolute path")
    return guest, Path(host)


def disk(text: str) -> Disk:
    return Disk(str(Path(text.removesuffix(":ro")).resolve()), text.endswith(":ro"))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--dir", type=Path, required=True, help="where to put the sockets and the logs")
    add(
        "--file",
        type=file_mapping,
        action="append",
        default=[],
        metavar="HOST:GUEST",
        help="copy a file in, with its shared libraries if it is a program",
    )
    add(
        "--start",
        type=initramfs.Start,
        default=initramfs.Start.PID1,
        choices=list(initramfs.Start),
        help="run the command as PID 1 beside busybox (the default), as PID 1 with nothing but the "
        "files given, or under busybox's init",
    )
    add("--sshd", action="store_true", help="add OpenSSH's server, as /sbin/sshd")
    add("--append", default="", metavar="WORDS", help="add to the kernel's command line")
    add("--memory", type=int, default=256, metavar="MIB", help="default: %(default)s")
    add(
        "--initramfs",
        type=Path,
        metavar="FILE",
        help="boot this image, in place of a command; the kernel's modules are added to it",
    )
    add(
        "--root",
        type=disk,
        metavar="FILE[:ro]",
        help="keep the guest's files on this ext4 image, which is made if it does not exist",
    )
    add(
        "--disk",
        type=disk,
        action="append",
        default=[],
        metavar="FILE[:ro]",
        help="add a disk; they are /dev/vda and so on, after that of --root",
    )
    add("--tap", metavar="NAME", help="add a network card on this tap device")
    add(
        "--link",
        type=Path,
        metavar="SOCKET",
        help="add a network card that leads only to a second guest, which names the same socket "
        "once the first runs",
    )
    add(
        "--kernel",
        metavar="PACKAGE",
        help=f"default: $BELLHOP_KERNEL_PACKAGE, or {kernel.GUEST_PACKAGE}",
    )
    add(
        "--vmm",
        default="emulated",
        choices=["emulated", "firecracker", "qemu"],
        help="QEMU's emulation with a model of Firecracker's vsock (the default); or on KVM, "
        "Firecracker from $BELLHOP_FIRECRACKER or PATH, or QEMU with vhost-vsock",
    )
    add("--no-acpi", action="store_true", help="emulate no ACPI, so Debian's kernel has no devices")
    add(
        "--max-packet",
        type=int,
        default=32_000,
        metavar="BYTES",
        help="the emulated vsock ends a connection on which the guest sends a larger packet, "
        "since older VMMs corrupt those; default: %(default)s",
    )
    add("--jail", metavar="ID", help="run Firecracker under its jailer, in DIR/PROGRAM/ID/root")
    add("--cid", type=int, default=3, help="the address of a guest of --vmm qemu; default: 3")
    add("--restore", type=Path, metavar="FOLDER", help="restore a snapshot, in place of a command")
    add("command", nargs="*", help="after --: the guest's command")
    args = parser.parse_args()
    if sum(map(bool, (args.command, args.initramfs, args.restore))) != 1:
        parser.error("give a command, --initramfs or --restore, and only one of them")
    if not (args.command or args.root) and (args.file or args.sshd):
        parser.error("--file and --sshd go with a command or --root")
    if args.restore and (args.root or args.disk or args.tap or args.append):
        parser.error("a restored guest has the devices and the command line of its snapshot")
    if (args.link or args.no_acpi) and args.vmm != "emulated":
        parser.error("--link and --no-acpi go with --vmm emulated")
    if args.jail and args.vmm != "firecracker":
        parser.error("--jail goes with --vmm firecracker")
    return args


def make_initrd(args: argparse.Namespace, linux: kernel.Kernel) -> bytes:
    """It also makes the image of --root, if that does not exist."""
    files = dict(args.file)
    if args.sshd:
        files["/sbin/sshd"] = packages.sshd()
    if args.root and not Path(args.root.path).exists():
        ext4.write(initramfs.build(args.command, [], files, args.start), Path(args.root.path))

    if args.initramfs:
        archive = Archive()
        modules.add_to(archive, linux.module_folder)
        image: bytes = args.initramfs.read_bytes()
        return archive.to_bytes() + image
    drivers = linux.modules(
        *(kernel.DISK_MODULES if args.root or args.disk else ()),
        *(kernel.NETWORK_MODULES if args.tap or args.link else ()),
        *kernel.BASE_MODULES,  # Last: once vsock is up, each dial of a waiting host slows the boot.
    )
    if args.root:
        return initramfs.build_disk_loader(drivers, args.root.read_only)
    return initramfs.build(args.command, drivers, files, args.start).to_bytes()


def make_machine(args: argparse.Namespace, directory: Path) -> Machine:
    if args.restore:
        return Machine.load(args.restore).copy_to(directory)
    disks = [args.root, *args.disk] if args.root else args.disk
    linux = kernel.for_guest(args.kernel)
    initrd = directory / "initramfs.cpio"
    initrd.write_bytes(make_initrd(args, linux))

    if args.vmm == "emulated":
        arguments = kernel_arguments.for_emulation()
    else:
        arguments = kernel_arguments.for_kvm(reboot="k" if args.vmm == "firecracker" else "t")
    arguments += f" {args.append}"
    return Machine(str(linux.image), str(initrd), arguments, args.memory, disks, args.tap)


def make_vmm(args: argparse.Namespace, directory: Path) -> Vmm:
    machine = make_machine(args, directory)
    if args.vmm == "firecracker":
        return Firecracker(directory, machine, args.jail)
    if args.vmm == "qemu":
        return KvmQemu(directory, machine, args.cid)
    link = args.link.resolve() if args.link else None
    return EmulatedQemu(directory, machine, link, not args.no_acpi, args.max_packet)


def run_guest(args: argparse.Namespace) -> None:
    directory = args.dir.resolve()
    directory.mkdir(parents=True, exist_ok=True)
    with control.listen(directory) as listener, make_vmm(args, directory) as vmm:
        if args.restore:
            vmm.restore(args.restore.resolve())
        else:
            vmm.boot()
        control.serve(listener, vmm)
        vmm.check_ending()


def main() -> None:
    exit_on_signals()
    try:
        run_guest(parse_arguments())
    except (RigError, OSError) as error:
        sys.exit(f"microvm: {error}")


if __name__ == "__main__":
    main()
