"""The client's side of one connection: ids, credit, and checks of all that the server sends."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..errors import BadReply, Error, TooLarge, from_agent
from .call import MAX_CHUNK_BYTES, Call, Chunk, ChunkQueue
from .frames import FrameReader, Message, encode_message, parse_object
from .values import decode

MAX_CALLS = 16384


@dataclass
class _Refusal:
    code: str
    message: str
    errno: str | None = None
    field: str | None = None
    retry: bool = False


def _error_in(message: Message) -> Error:
    refusal = decode(_Refusal, message.get("error"), "error")
    error = from_agent(refusal.code, refusal.message, refusal.errno, refusal.field)
    error.asks_for_retry = refusal.retry
    return error


def _count_in(message: Message, field: str) -> int | None:
    value = message.get(field)
    if value is not None and (type(value) is not int or not 0 <= value < 1 << 64):
        raise BadReply(f"the agent sent a `{field}` that is not a count")
    return value


class Session:
    """Its owner receives into `frames`, calls `receive`, and sends what `take_output` gives."""

    def __init__(self, on_output: Callable[[], None]) -> None:
        self.frames = FrameReader()
        self.unsent_bytes = 0
        self.overhead_bytes = 0  # Received in neither a response nor data. The owner may reset it.
        self._on_output = on_output
        self._output: list[bytes] = []
        self._calls: dict[int, Call] = {}  # A cancelled call stays until its response.
        self._next_id = 0
        self._before_body: tuple[Message, int] | None = None

    def request(
        self,
        method: str,
        params: Mapping[str, Any] | None,
        on_change: Callable[[], None],
        *,
        body: bytes | None = None,
        deadline_ms: int = 0,
        window: int = 0,
    ) -> Call:
        """Starts a call, which is a stream if it has a `window`."""
        if len(self._calls) >= MAX_CALLS:
            raise Error(f"{MAX_CALLS} calls are pending", "busy", delivery="not_sent")
        call = Call(self._next_id, method, on_change)
        fields: Message = {"method": method, "deadline_ms": deadline_ms}
        if params:
            fields["params"] = dict(params)
        if window:
            fields["window"] = call.window = call.receive_credit = window
        self._send("request", call, fields, body)
        self._calls[call.id] = call
        self._next_id += 1
        return call

    def read(self, call: Call) -> Chunk | None:
        """Takes a stream's next chunk, if one has arrived, and lets the server send more."""
        if not call.chunks:
            return None
        chunk = call.chunks.pop()
        call.consumed += len(chunk.data)
        if call.consumed >= call.window // 4 and not call.is_done:
            self._send("credit", call, {"bytes": call.consumed})
            call.receive_credit += call.consumed
            call.consumed = 0
        return chunk

    def write(self, call: Call, channel: str, data: bytes, start: int) -> int:
        """Sends as much of `data` from `start` on as there is credit for, and says how much."""
        if not call.send_credit:
            return 0
        piece = data[start : start + min(call.send_credit, MAX_CHUNK_BYTES)]
        self._send("data", call, {"channel": channel}, piece)
        call.send_credit -= len(piece)
        return len(piece)

    def end(self, call: Call) -> None:
        if call.send_credit is not None:
            call.send_credit = None
            self._send("end", call, {})
            call.on_change()

    def cancel(self, call: Call, error: Error) -> None:
        """Ends a call with `error` at once, unless it has ended."""
        if not call.is_done:
            self._send("cancel", call, {})
            call.finish(error)

    def fail_all(self, error: Error) -> None:
        calls, self._calls = self._calls, {}
        for call in calls.values():
            call.finish(copy.copy(error))

    def take_output(self) -> bytes:
        output = b"".join(self._output)
        self._output.clear()
        self.unsent_bytes = 0
        return output

    def receive(self, count: int) -> None:
        """Handles `count` more bytes in `frames`. After an exception, the connection is useless."""
        self.frames.advance(count)
        while (frame := self.frames.take()) is not None:
            if self._before_body:
                (message, size), self._before_body = self._before_body, None
                self._handle(message, frame, size + len(frame))
                continue
            message = parse_object(frame)
            if message.get("body") is True:
                self._before_body = message, len(frame)
            else:
                self._handle(message, b"", len(frame))

    def _send(self, kind: str, call: Call, fields: Message, body: bytes | None = None) -> None:
        message = {"v": 1, "type": kind, "id": call.id, **fields}
        if body is not None:
            message["body"] = True
        encoded = encode_message(message, body)
        self._output.append(encoded)
        self.unsent_bytes += len(encoded)
        self._on_output()

    def _handle(self, message: Message, body: bytes, size: int) -> None:
        kind, number = message.get("type"), message.get("id")
        if message.get("v") != 1:
            raise BadReply("the agent does not speak version 1 of the protocol")
        call = self._calls.get(number) if type(number) is int else None
        if kind == "response":
            self._handle_response(call, message, body)
        elif kind not in ("stream_start", "data", "credit", "end", "event"):
            raise BadReply(f"the agent sent a message of the type {kind!r:.60}")
        elif call and not call.is_done and kind != "event":
            self._handle_stream(call, message, body)
            self.overhead_bytes += size - len(body) if kind == "data" else size
        else:
            self.overhead_bytes += size

    def _handle_response(self, call: Call | None, message: Message, body: bytes) -> None:
        if message.get("id") is None and message.get("ok") is False:
            raise _error_in(message)  # The reason for which the server is about to hang up.
        if not call:
            number = message.get("id")
            raise BadReply(f"the agent answered the id {number!r:.60}, which is not in flight")
        error = None if message.get("ok") is True else _error_in(message)
        if not error and call.window and call.chunks is None:
            error = BadReply(f"the agent ended {call.method} before it had opened its stream")
        del self._calls[call.id]
        call.result, call.body = message.get("result"), body
        call.finish(error)

    def _handle_stream(self, call: Call, message: Message, body: bytes) -> None:
        kind = message["type"]
        if kind == "stream_start":
            if not call.window or call.chunks is not None:
                raise BadReply(f"the agent opened a stream that {call.method} did not ask for")
            call.start, call.chunks = message.get("result"), ChunkQueue()
            call.send_credit = _count_in(message, "window")
        elif call.chunks is None:
            raise BadReply(f"the agent sent `{kind}` for {call.method}, which has no open stream")
        elif kind == "data":
            channel = message.get("channel")
            if not isinstance(channel, str) or len(channel) > 64 or call.has_output_ended:
                raise BadReply("the agent sent data with no channel, or after its end")
            if not 0 < len(body) <= min(call.receive_credit, MAX_CHUNK_BYTES):
                raise BadReply(f"the agent sent {len(body)} bytes of data beyond its credit")
            call.receive_credit -= len(body)
            if not call.chunks.push(Chunk(channel, body, _count_in(message, "offset"))):
                self.cancel(call, TooLarge(f"{call.method} sent too many small pieces"))
        elif kind == "end":
            call.has_output_ended = True
        elif call.send_credit is not None:
            call.send_credit += _count_in(message, "bytes") or 0
        call.on_change()
