"""The protocol core, with no socket."""

import random

import pytest
from harness import answer, frame, wire

import bellhop
from bellhop.protocol.session import Session


def feed(session, data, piece=1 << 30):
    while data:
        space = session.frames.free_space()
        count = min(len(space), len(data), piece)
        space[:count], data = data[:count], data[count:]
        session.receive(count)


def open_stream(window):
    session = Session(lambda: None)
    call = session.request("s", None, lambda: None, window=window)
    feed(session, wire("stream_start", 0, result={}, window=3))
    session.take_output()
    return session, call


@pytest.mark.parametrize("piece", [1, 3, 1000, 70_000])
def test_answers_find_their_calls_however_the_bytes_are_split(piece):
    chance = random.Random(piece)
    session = Session(lambda: None)
    calls = [session.request("m", None, lambda: None) for _ in range(20)]
    bodies = [chance.randbytes(chance.randrange(piece * 5)) for _ in calls]
    order = chance.sample(range(20), 20)
    feed(session, b"".join(answer(id, bodies[id], n=id) for id in order), piece)
    assert [(call.result["n"], call.body) for call in calls] == list(enumerate(bodies))


def test_credit_paces_both_directions():
    session, call = open_stream(window=8)
    assert [session.write(call, "c", b"abcde", at) for at in (0, 3)] == [3, 0]
    feed(session, wire("credit", 0, bytes=9) + wire("data", 0, b"12345678", channel="c"))
    assert session.write(call, "c", b"abcde", 3) == 2
    assert session.read(call).data == b"12345678"
    assert b'"type":"credit","id":0,"bytes":8' in session.take_output()
    with pytest.raises(bellhop.BadReply, match="beyond its credit"):
        feed(session, wire("data", 0, b"123456789", channel="c"))


def test_small_pieces_are_joined_and_those_that_cannot_be_end_the_call():
    session, call = open_stream(window=1 << 20)
    feed(session, (wire("data", 0, b"a", channel="a") + wire("data", 0, b"b", channel="b")) * 3000)
    chunks = list(iter(lambda: session.read(call), None))
    assert len(chunks) == 256
    assert b"".join(each.data for each in chunks if each.channel == "b") == b"b" * 3000
    feed(session, b"".join(wire("data", 0, b"a", channel="a", offset=2 * n) for n in range(3000)))
    assert isinstance(call.error, bellhop.TooLarge)


def test_what_crosses_a_cancel_is_dropped():
    session, call = open_stream(window=8)
    session.cancel(call, bellhop.Timeout("late"))
    feed(session, wire("data", 0, b"x", channel="c") + answer(0) + wire("end", 0))
    assert (session.read(call), str(call.error)) == (None, "late")


@pytest.mark.parametrize(
    "lie",
    [
        frame(b""),
        frame(b"[]"),
        frame(b"\xff"),
        frame(b"[" * 100_000),
        frame(b'{"v":1,"type":"response","id":0,"ok":true,"result":NaN}'),
        frame(b'{"v":2,"type":"response","id":0,"ok":true}'),
        wire("response", [], ok=True),
        wire("response", False, ok=True),
        wire("response", 0, ok=False, error={"code": 1}),
        wire("request", 0),
        wire([], 0),
        wire("stream_start", 0),
        wire("credit", 0, bytes=-1),
        wire("data", 0, b"", channel="c"),
        wire("data", 0, b"x", channel={}),
        wire("end", 0) + wire("data", 0, b"x", channel="c"),
    ],
    ids=lambda lie: str(lie[4:40]),
)
def test_a_breach_of_the_protocol_is_a_bad_reply(lie):
    with pytest.raises(bellhop.BadReply):
        feed(open_stream(window=8)[0], lie)
