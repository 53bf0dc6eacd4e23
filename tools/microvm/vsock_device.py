"""A vhost-user vsock device whose host side is a Unix socket with Firecracker's handshake.

Prints "ready" once both sockets listen, serves one VMM, and exits when that disconnects.
With --control, it answers each line of standard input with one line:

  counts          gives, as JSON, how many packets it has carried and interrupts it has raised
  reset QUEUE     tells the guest of a transport reset, as a snapshot does. QUEUE is the event queue
                  as JSON: its size, and the guest's addresses of its table, used and available ring
"""

import argparse
import itertools
import json
import re
import resource
import selectors
import socket
import struct
import sys
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from vhost_user import Backend
from virtqueue import Virtqueue
from vsock_connection import Connection, State
from vsock_packet import GUEST_CID, HEADER, Op, Packet, Ports

RX, TX = 0, 1  # Named from the guest's side. QEMU keeps the third (event) queue to itself.
TRANSPORT_RESET = struct.pack("<I", 0)
FIRST_HOST_PORT = 1 << 30
MAX_CONNECTIONS = 1023
MAX_HANDSHAKE = 32
HANDSHAKE = re.compile(rb"[ \t]*CONNECT[ \t]+(\d+)[ \t\r]*\n", re.IGNORECASE)


def read_handshake(host: socket.socket) -> int | None:
    """Consume "CONNECT <port>\\n" and return the port. As in Firecracker, it must arrive whole."""
    with suppress(OSError):
        match = HANDSHAKE.match(host.recv(MAX_HANDSHAKE, socket.MSG_PEEK))
        host.recv(match.end() if match else MAX_HANDSHAKE)
        if match and int(match[1]) < 1 << 32:
            return int(match[1])
    return None


class VsockDevice:
    """Moves packets between the guest's queues and the host's connections, in one thread."""

    def __init__(self, vmm: socket.socket, listener: socket.socket, max_packet: int) -> None:
        self._max_packet = max_packet
        self._selector = selectors.DefaultSelector()
        self._backend = Backend(vmm, self._selector, 2, struct.pack("<Q", GUEST_CID))
        self._listener = listener
        self._host_ports = itertools.count(FIRST_HOST_PORT)
        self._connections: dict[Ports, Connection] = {}
        self._senders: dict[Ports, Connection] = {}  # Those with a packet ready, in turn order.
        self._owed_rsts: deque[Ports] = deque(maxlen=4 * MAX_CONNECTIONS)
        self._event_queue: list[int] | None = None  # Set while the guest is owed a reset.
        self._counts: Counter[str] = Counter()
        listener.setblocking(False)
        self._watch(listener, selectors.EVENT_READ, self._on_accept)

    def take_requests(self) -> None:
        self._watch(sys.stdin.fileno(), selectors.EVENT_READ, self._on_request)

    def serve(self) -> None:
        """Run until the VMM disconnects."""
        while self._backend.connected:
            for key, events in self._selector.select():
                key.data(events)
            if tx := self._backend.queue(TX):
                self._drain(tx)
            if rx := self._backend.queue(RX):
                self._fill(rx)
                self._send_reset()
            self._counts["interrupts"] += self._backend.interrupt()
        for connection in list(self._connections.values()):
            self._drop(connection)

    def _on_request(self, _events: int) -> None:
        match sys.stdin.readline().split(maxsplit=1):
            case ["counts"]:
                print(json.dumps(self._counts), flush=True)
            case ["reset", queue]:
                self._event_queue = json.loads(queue)
                print("ready", flush=True)
            case _:
                sys.exit()

    def _send_reset(self) -> None:
        """As in Firecracker, only the guest is told, and the host's connections stay open."""
        if self._event_queue is None:
            return
        events = self._backend.foreign_queue(*self._event_queue)
        self._event_queue = None
        if chain := events.peek():
            chain.write(TRANSPORT_RESET)
            events.complete(chain, len(TRANSPORT_RESET))
            self._backend.interrupt_through(RX)

    def _on_accept(self, _events: int) -> None:
        host, _ = self._listener.accept()
        host.setblocking(False)
        self._watch(host, selectors.EVENT_READ, partial(self._on_handshake, host))

    def _on_handshake(self, host: socket.socket, _events: int) -> None:
        self._selector.unregister(host)
        # As in Firecracker, it is a new connection that sweeps away the ones that are overdue.
        for stale in [each for each in self._connections.values() if each.overdue]:
            self._drop(stale)
        port = read_handshake(host)
        if port is None or len(self._connections) >= MAX_CONNECTIONS:
            host.close()
            return
        connection = Connection(host, Ports(next(self._host_ports), port))
        self._connections[connection.ports] = connection
        self._update(connection)

    def _on_host_ready(self, connection: Connection, events: int) -> None:
        if connection.ports in self._connections:  # It may have been dropped in this round.
            connection.on_host_ready(events)
            self._update(connection)

    def _drain(self, tx: Virtqueue) -> None:
        """Take everything the guest has sent; credit bounds how much that can be."""
        while chain := tx.peek():
            packet = Packet.from_guest(chain.read())
            tx.complete(chain, 0)
            self._counts["packets_from_guest"] += 1
            if packet:
                self._route(packet)

    def _route(self, packet: Packet) -> None:
        connection = self._connections.get(packet.ports)
        if connection is None:
            if packet.op != Op.RST:  # This is also what refuses guest-initiated connections.
                self._owed_rsts.append(packet.ports)
        elif packet.op == Op.RST:
            self._drop(connection, tell_guest=False)
        elif len(packet.payload) > self._max_packet:
            print("vsock_device: a packet is over --max-packet", file=sys.stderr)
            self._drop(connection)
        else:
            connection.on_packet(packet)
            self._update(connection)

    def _fill(self, rx: Virtqueue) -> None:
        """Fill the guest's free buffers: RSTs first, then one packet per connection in turn."""
        while (self._owed_rsts or self._senders) and (chain := rx.peek()):
            packet: Packet | None
            if self._owed_rsts:
                packet = Packet(self._owed_rsts.popleft(), Op.RST)
            else:
                connection = self._senders.pop(next(iter(self._senders)))
                packet = connection.next_packet(chain.size - HEADER.size)
                self._update(connection)
            if packet:
                raw = packet.to_guest()
                chain.write(raw)
                rx.complete(chain, len(raw))
                self._counts["packets_to_guest"] += 1

    def _update(self, connection: Connection) -> None:
        """Bring the selector and the turn order in line with a connection's new state."""
        if connection.state is State.DEAD:
            self._drop(connection)
            return
        if connection.has_packet:
            self._senders[connection.ports] = connection
        callback = partial(self._on_host_ready, connection)
        self._watch(connection.host, connection.host_events, callback)

    def _drop(self, connection: Connection, tell_guest: bool = True) -> None:
        del self._connections[connection.ports]
        self._senders.pop(connection.ports, None)
        if connection.host.fileno() in self._selector.get_map():
            self._selector.unregister(connection.host)
        connection.host.close()
        if tell_guest:
            self._owed_rsts.append(connection.ports)

    def _watch(
        self, source: socket.socket | int, events: int, callback: Callable[[int], object]
    ) -> None:
        """Wait for exactly `events` (perhaps none) on `source`."""
        key = self._selector.get_map().get(source if isinstance(source, int) else source.fileno())
        if key and key.events == events:
            return
        if key:
            self._selector.unregister(source)
        if events:
            self._selector.register(source, events, callback)


def listen(path: Path) -> socket.socket:
    try:
        return socket.create_server(str(path), family=socket.AF_UNIX, backlog=MAX_CONNECTIONS)
    except OSError as error:
        sys.exit(f"vsock_device: cannot listen on {path}: {error}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vhost_socket", type=Path, help="where the VMM connects")
    parser.add_argument("host_socket", type=Path, help="where host programs connect")
    parser.add_argument(
        "--max-packet", type=int, default=1 << 20, help="the most bytes in a guest's packet"
    )
    parser.add_argument("--control", action="store_true", help="read requests from standard input")
    args = parser.parse_args()

    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with listen(args.vhost_socket) as vhost_listener, listen(args.host_socket) as host_listener:
        print("ready", flush=True)
        vmm, _ = vhost_listener.accept()
        device = VsockDevice(vmm, host_listener, args.max_packet)
        if args.control:
            device.take_requests()
        device.serve()


if __name__ == "__main__":
    main()
