"""What hostile peers send. None of them ever reads."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any

from peer import Json, frame, request, spell

MAX_FRAME = 4 << 20
CALLS = 1100  # More than a connection may have in flight.
ENDLESS_CREDIT = 2**53 - 1
SLEEP: Json = {"cmd": "sleep", "args": ["600"]}

# Takes the peer's number, and the folder in which `PLANT` has run.
Load = Callable[[int, str], Iterator[bytes]]

PLANT = """
head -c 2097152 /dev/zero >large
mkdir many; cd many; long=$(printf %0200d 0)
i=0; while [ $i -lt 2000 ]; do : >$long$i; i=$((i + 1)); done
"""


@functools.cache
def largest(start: bytes) -> bytes:
    return frame(start.ljust(MAX_FRAME))


@functools.cache
def swollen(item: bytes, count: int) -> bytes:
    """A one-way command whose params take far more room parsed than written."""
    start = b'{"v":1,"type":"request","method":"exec","params":{"cmd":"sh","args":'
    return frame(start + b'["-c","sleep 600",' + b",".join([item] * count) + b"]}}")


def repeat(method: str, params: Json, **more: Any) -> Iterator[bytes]:
    yield b"".join(request(number, method, params, **more) for number in range(CALLS))


def pick(peer: int, *choices: Iterator[bytes]) -> Iterator[bytes]:
    return choices[peer % len(choices)]


def frames(peer: int, _: str) -> Iterator[bytes]:
    ping = largest(request(0, "ping", {})[4:])
    if peer % 2 == 0:
        yield from (ping, ping[:-1])
    else:
        for number in range(2):
            yield from (request(number, "exec", SLEEP, body=True), largest(b""))


def swelling(peer: int, _: str) -> Iterator[bytes]:
    item, count = [(b'""', 170_000), (b"{}", 170_000), (b"0", 2_000_000), (b'"a"', 9000)][peer % 4]
    return itertools.repeat(swollen(item, count), 2 if count > 10_000 else 100)


def calls(peer: int, folder: str) -> Iterator[bytes]:
    return pick(
        peer,
        repeat("fs.read", {"path": f"{folder}/large"}),
        repeat("fs.list", {"path": f"{folder}/many", "limit": 10_000}),
        repeat("exec", {"cmd": "cat", "args": [f"{folder}/large"]}),
        repeat("fs.stat", {"path": "/" + "\x01" * 4000}),
        itertools.chain.from_iterable(repeat("hello", {}) for _ in range(10)),
    )


def streams(peer: int, folder: str) -> Iterator[bytes]:
    return pick(
        peer,
        repeat("fs.download", {"path": f"{folder}/large"}, window=ENDLESS_CREDIT),
        repeat("exec.stream", {"cmd": "yes"}, window=ENDLESS_CREDIT),
        repeat("exec.attach", {"job": "flood-0"}, window=ENDLESS_CREDIT),
        repeat("fs.upload", {"path": f"{folder}/new"}, window=0),
    )


def envelopes(peer: int, folder: str) -> Iterator[bytes]:
    large = f"{folder}/large"
    messages: list[Json] = [
        {"op": "exec.stream", "cmd": "cat", "args": ["/dev/zero"]},
        {"op": "exec", "cmd": "cat", "args": [large]},
        {"op": "fs.read", "path": large},
        {"op": "status"},
        {"v": 1, "t": "file_get", "path": large},
        {"v": 1, "t": "file_list", "path": f"{folder}/many"},
    ]
    message = messages[peer % len(messages)]
    yield b"".join(frame(spell(message | {"id": number})) for number in range(CALLS))


def jobs(peer: int, folder: str) -> Iterator[bytes]:
    """They write once the other peers have taken the budget."""
    if peer > 0:
        yield from frames(1, folder)
        return
    script = f"sleep 1; cat {folder}/large; cat {folder}/large >&2; sleep 600"
    for number in range(1, 32):
        params = {"cmd": "sh", "args": ["-c", script], "job": f"flood-{number}"}
        yield request(number, "exec.start", params)


KINDS: list[Load] = [jobs, frames, swelling, calls, streams, envelopes]


def mixed(peer: int, folder: str) -> Iterator[bytes]:
    return KINDS[peer % len(KINDS)](peer // len(KINDS), folder)


LOADS: dict[str, Load] = {load.__name__: load for load in [*KINDS, mixed]}
