import http.client
import random
import socket
import struct
import threading

import pytest
from harness import serving

NOISE = random.Random(5).randbytes(3 << 20)


@pytest.fixture
def listen():
    """Serves one connection on loopback, and gives the port."""
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def serve(handle):
            def serve_one():
                with listener.accept()[0] as connection:
                    handle(connection)

            threading.Thread(target=serve_one).start()
            return listener.getsockname()[1]

        yield serve


def test_http_client_fetches_a_page(agent, listen):
    def respond(connection):
        with connection.makefile("rb") as request:
            list(iter(request.readline, b"\r\n"))
        connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + NOISE)

    connection = http.client.HTTPConnection("localhost")
    connection.sock = agent.forward(listen(respond))
    connection.request("GET", "/")
    assert connection.getresponse().read() == NOISE


async def test_each_side_ends_by_itself(agent, work):
    def count(connection):
        with connection.makefile("rb") as incoming:
            connection.sendall(b"%d" % len(incoming.read()))

    with serving(work / "count.sock", count):
        async with agent.aio.forward("count.sock") as tunnel:
            await tunnel.sendall(NOISE)
            await tunnel.shutdown()
            assert (await tunnel.recv(100), await tunnel.recv(100)) == (b"%d" % len(NOISE), b"")


def test_a_broken_connection_is_not_taken_for_its_end(agent, listen):
    def reset(connection):
        connection.recv(1)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    with agent.forward(listen(reset)) as tunnel, pytest.raises(OSError, match="reset"):
        tunnel.sendall(b"x")
        tunnel.recv(1)


def test_a_port_with_no_server_refuses(agent):
    with socket.socket() as unused, pytest.raises(ConnectionRefusedError):
        unused.bind(("127.0.0.1", 0))
        agent.forward(unused.getsockname()[1])


def test_closing_waits_until_the_server_has_all_that_was_sent(agent, work):
    received = []

    def read_slowly(connection):
        while data := connection.recv(100):
            received.append(data)

    with serving(work / "slow.sock", read_slowly), agent.forward("slow.sock") as tunnel:
        tunnel.sendall(NOISE)
    assert b"".join(received) == NOISE
