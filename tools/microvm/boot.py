#!/usr/bin/env python3
"""Boot a microVM that runs one command and is reached over Firecracker-style vsock.

DIR gets vsock.sock, console.log and QEMU's qmp.sock. The rig stays until it is interrupted or the
guest stops, and fails if the guest's kernel panicked. SIGUSR1 resets every open vsock connection.
"""

import argparse
import signal
import sys
from pathlib import Path

import initramfs
import kernel
import kernel_arguments
import packages
from guest import Guest
from host_tools import RigError


def file_mapping(text: str) -> tuple[str, Path]:
    host, _, guest = text.rpartition(":")
    if not host or not guest.startswith("/") or guest.endswith("/"):
        raise argparse.ArgumentTypeError("expected HOST:GUEST, GUEST being a file's absolute path")
    return guest, Path(host)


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
    add("--initramfs", type=Path, metavar="FILE", help="boot this image, in place of a command")
    add("command", nargs="*", help="after --: the guest's command")
    args = parser.parse_args()
    if args.initramfs and (args.command or args.file or args.sshd):
        parser.error("--initramfs goes with no command, --file or --sshd")
    if not args.initramfs and not args.command:
        parser.error("give a command, or --initramfs")
    return args


def make_image(args: argparse.Namespace, modules: list[Path]) -> bytes:
    if args.initramfs:
        try:
            image: bytes = args.initramfs.read_bytes()
        except OSError as error:
            raise RigError(f"cannot read {args.initramfs}: {error.strerror}") from error
        return initramfs.build_loader(modules) + image
    files = dict(args.file)
    if args.sshd:
        files["/sbin/sshd"] = packages.sshd()
    return initramfs.build(args.command, modules, files, args.start)


def boot(args: argparse.Namespace) -> None:
    directory = args.dir.resolve()
    directory.mkdir(parents=True, exist_ok=True)
    linux = kernel.find_or_fetch()
    initrd = directory / "initramfs.cpio"
    initrd.write_bytes(make_image(args, linux.modules))
    loader = f" rdinit={initramfs.LOADER}" if args.initramfs else ""
    arguments = f"{kernel_arguments.build()}{loader} {args.append}"
    with Guest(directory, linux.image, initrd, arguments, args.memory) as guest:
        signal.signal(signal.SIGUSR1, lambda *_: guest.reset_connections())
        guest.wait()


def main() -> None:
    signal.signal(signal.SIGUSR1, signal.SIG_IGN)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        boot(parse_arguments())
    except RigError as error:
        sys.exit(f"microvm: {error}")


if __name__ == "__main__":
    main()
