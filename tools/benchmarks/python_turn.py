"""Usage: python_turn.py WORK SOCKET WORD. One turn of a client, for `tools/bench python`."""

import asyncio
import sys
import time
from collections.abc import Awaitable, Callable

import bellhop

TEXT = "thirty-two bytes, there and back"


async def print_rate(echo: Callable[[], Awaitable[None]], in_flight: int) -> None:
    each = max(2000 // in_flight, 1)

    async def chain() -> None:
        for _ in range(each):
            await echo()

    async def one_round() -> None:
        await asyncio.gather(*(chain() for _ in range(in_flight)))

    await one_round()  # Warms up.
    start, rounds = time.perf_counter(), 0
    while time.perf_counter() - start < 0.5:
        await one_round()
        rounds += 1
    print("per_second", rounds * each * in_flight / (time.perf_counter() - start))


async def bellhop_echo(socket: str, in_flight: str) -> None:
    async with bellhop.connect_async(socket) as agent:

        async def echo() -> None:
            assert (await agent.call("x.echo", {"text": TEXT}))["text"] == TEXT

        await print_rate(echo, int(in_flight))


async def grpc_echo(socket: str, in_flight: str) -> None:
    import grpc  # type: ignore[import-untyped]

    # The message is encoded beforehand, which spares gRPC the cost of Protocol Buffers.
    message = bytes([0x0A, len(TEXT)]) + TEXT.encode()
    async with grpc.aio.insecure_channel(f"unix:{socket}") as channel:
        say = channel.unary_unary("/Echo/Say")

        async def echo() -> None:
            assert await say(message) == message

        await print_rate(echo, int(in_flight))


async def download(socket: str, path: str) -> None:
    async with bellhop.connect_async(socket) as agent:
        start, size = time.perf_counter(), 0
        async with agent.filesystem.open(path, "rb") as file:
            while data := await file.read1():
                size += len(data)
        print("bytes", size, "\nseconds", time.perf_counter() - start)


async def blocking_download(socket: str, path: str) -> None:
    with bellhop.connect(socket) as agent:
        start, size = time.perf_counter(), 0
        with agent.filesystem.open(path, "rb") as file:
            while data := file.read(1 << 20):
                size += len(data)
        print("bytes", size, "\nseconds", time.perf_counter() - start)


if __name__ == "__main__":
    works = {each.__name__: each for each in (bellhop_echo, grpc_echo, download, blocking_download)}
    asyncio.run(works[sys.argv[1]](*sys.argv[2:]))
