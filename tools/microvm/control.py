#!/usr/bin/env python3
"""Control a guest that boot.py runs in DIR.

  pause, resume      as the VMM's own
  snapshot FOLDER    save a paused guest, for boot.py --restore
  sigstop, sigcont   stop and continue the VMM's process, which makes the guest's clocks jump
  count              write the packets and interrupts of the emulated vsock to DIR/counts.json

On DIR/control.sock, a request is such a line, and its answer is `ok` or an error.
"""

import argparse
import os
import select
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from host_tools import RigError
from vmm import SOCKET_TIMEOUT_SECONDS, Vmm, connect

SOCKET_NAME = "control.sock"
MAX_REQUEST_BYTES = 8192


@contextmanager
def listen(directory: Path) -> Iterator[socket.socket]:
    path = directory / SOCKET_NAME
    if path.exists():
        raise RigError(f"{path} exists; is another guest using {directory}?")
    with socket.create_server(str(path), family=socket.AF_UNIX) as listener:
        try:
            yield listener
        finally:
            path.unlink(missing_ok=True)


def serve(listener: socket.socket, vmm: Vmm) -> None:
    """Answer requests until the VMM ends."""
    ended = os.pidfd_open(vmm.process.pid)
    while ended not in select.select([listener.fileno(), ended], [], [])[0]:
        caller, _ = listener.accept()
        caller.settimeout(SOCKET_TIMEOUT_SECONDS)
        with suppress(OSError), caller, caller.makefile() as lines:
            request = lines.readline(MAX_REQUEST_BYTES).removesuffix("\n")
            try:
                _perform(request, vmm)
                caller.sendall(b"ok\n")
            except (RigError, OSError) as error:
                caller.sendall(f"{error}\n".encode())


def _perform(request: str, vmm: Vmm) -> None:
    match request.split(" ", 1):
        case ["pause"]:
            vmm.pause()
        case ["resume"]:
            vmm.resume()
        case ["snapshot", folder]:
            Path(folder).mkdir(parents=True, exist_ok=True)
            vmm.snapshot(Path(folder))
        case ["count"]:
            vmm.save_counts()
        case ["sigstop"]:
            vmm.process.send_signal(signal.SIGSTOP)
            os.waitid(os.P_PID, vmm.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        case ["sigcont"]:
            vmm.process.send_signal(signal.SIGCONT)
        case _:
            raise RigError(f"`{request}` is no request; see control.py --help")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dir", type=Path, metavar="DIR")
    parser.add_argument("request", metavar="REQUEST")
    parser.add_argument("folder", type=Path, nargs="?", metavar="FOLDER")
    args = parser.parse_args()
    request = f"{args.request} {args.folder.resolve()}" if args.folder else args.request
    try:
        with connect(args.dir / SOCKET_NAME) as rig:
            rig.settimeout(None)  # The rig bounds its own waits.
            rig.sendall(f"{request}\n".encode())
            answer = rig.makefile().read().strip()
    except OSError as error:
        answer = f"no guest runs in {args.dir}: {error.strerror}"
    if answer != "ok":
        sys.exit(f"microvm: {answer or 'the guest has ended'}")


if __name__ == "__main__":
    main()
