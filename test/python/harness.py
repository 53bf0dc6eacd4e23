"""What the tests of the Python client share."""

import contextlib
import os
import select
import socket
import struct
import json
import subprocess
import sys
import threading
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
EXAMPLES = SOURCE / "docs/examples"
BUILD = Path(os.environ.get("BELLHOP_BUILD", SOURCE / "build")).resolve()


def poll_until(condition, patience=60):
    """For a change that no event announces."""
    limit = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < limit
        time.sleep(0.005)


def has_ended(pid):
    """Waits for a process on this machine."""
    try:
        handle = os.pidfd_open(pid)
    except ProcessLookupError:
        return True
    with open(handle) as process:
        return bool(select.select([process], [], [], 60)[0])


def python(script, *words, **options):
    command = [sys.executable, "-c", script, *map(str, words)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)


def output_of(*words, **options):
    return subprocess.check_output(list(map(str, words)), text=True, **options)


@contextlib.contextmanager
def running_agent(address, *flags, program="agent/bellhop-agent"):
    command = [BUILD / program, "--listen", address, "--log-level", "error", *flags]
    with subprocess.Popen(command) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def serving(path, serve):
    """Calls `serve` with each connection, on a thread of its own."""

    def serve_one(connection):
        with connection, contextlib.suppress(OSError):
            serve(connection)

    def accept_all():
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=serve_one, args=listener.accept()[:1], daemon=True).start()

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        listener.listen()
        threading.Thread(target=accept_all, daemon=True).start()
        try:
            yield
        finally:
            listener.shutdown(socket.SHUT_RDWR)


class Vmm:
    """Firecracker's socket, in front of an agent."""

    def __init__(self, agent_path):
        self.agent_path = agent_path
        self.cut_after = None  # Each connection ends once this many bytes have crossed it.
        self.connections = 0
        self.snapshots = 0
        self.late_answers = 0  # How many more the guest gives before it sees a snapshot's reset.

    def snapshot(self):
        """Resets every connection. The host learns of that only when it next sends."""
        self.snapshots += 1

    def serve(self, host):
        assert host.recv(64) == b"CONNECT 1023\n"
        self.connections += 1
        snapshots, left = self.snapshots, self.cut_after or sys.maxsize
        with socket.socket(socket.AF_UNIX) as guest:
            guest.connect(self.agent_path)
            host.sendall(b"OK 1073741824\n")
            while left:
                for source in select.select([host, guest], [], [])[0]:
                    data = source.recv(min(left, 1 << 16))
                    is_reset = snapshots != self.snapshots
                    if not data or (is_reset and not self.late_answers):
                        return
                    if is_reset and source is guest:
                        self.late_answers -= 1
                    (guest if source is host else host).sendall(data)
                    left -= len(data)


def frame(data):
    return struct.pack(">I", len(data)) + data


def wire(kind, id, body=None, **fields):
    """A message as an agent would send it."""
    if body is not None:
        fields["body"] = True
    head = frame(json.dumps({"v": 1, "type": kind, "id": id, **fields}).encode())
    return head if body is None else head + frame(body)


def scripted(methods, streams=(), **hello):
    """An agent for `serving`. Each handler takes an id and params, and gives the bytes to send."""
    methods = {**methods, **dict(streams)}
    greeting = dict(methods=[*methods], streams=[*dict(streams)], features=[], authenticated=True)
    methods["hello"] = lambda id, _: answer(id, **{**greeting, **hello})

    def serve(connection):
        with connection.makefile("rb") as incoming:
            while length := incoming.read(4):
                message = json.loads(incoming.read(*struct.unpack(">I", length)))
                if message["type"] == "request":
                    handler = methods.get(message["method"], lambda *_: b"")
                    connection.sendall(handler(message["id"], message.get("params")))

    return serve


def answer(id, body=None, **result):
    return wire("response", id, body, ok=True, result=result)
