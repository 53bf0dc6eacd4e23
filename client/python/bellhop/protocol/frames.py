"""Turns bytes into messages, and messages into bytes."""

import json
import struct
from typing import Any, NoReturn

from ..errors import BadReply, InvalidParams, TooLarge

MAX_FRAME_BYTES = 4 << 20
MAX_DEPTH = 32

Message = dict[str, Any]

_LENGTH = struct.Struct(">I")
_IDLE_BUFFER_BYTES = 32 << 10
_BULK_BUFFER_BYTES = 1 << 20


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


_decode = json.JSONDecoder(parse_constant=_refuse_constant).decode
_encode = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, allow_nan=False).encode


def parse_object(text: bytes) -> Message:
    try:
        value = _decode(text.decode())
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise BadReply(f"the agent sent {text[:60]!r}, which is not a JSON object")
    return value


def _depth_of(value: Any) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    return 1 + max(map(_depth_of, value), default=0) if isinstance(value, (list, tuple)) else 0


def encode_message(message: Message, body: bytes | None) -> bytes:
    """Refuses what a server would hang up for, since that would fail the other calls too."""
    try:
        text = _encode(message).encode()
    except (TypeError, ValueError) as error:
        raise InvalidParams(f"the params are not JSON: {error}", delivery="not_sent") from None
    if max(len(text), len(body or b"")) > MAX_FRAME_BYTES:
        raise TooLarge(f"a request takes at most {MAX_FRAME_BYTES} bytes", delivery="not_sent")
    if text.count(b"{") + text.count(b"[") > MAX_DEPTH and _depth_of(message) > MAX_DEPTH:
        raise InvalidParams(f"a request nests at most {MAX_DEPTH} deep", delivery="not_sent")
    if body is None:
        return _LENGTH.pack(len(text)) + text
    return b"".join((_LENGTH.pack(len(text)), text, _LENGTH.pack(len(body)), body))


class FrameReader:
    """A buffer that the caller receives into, so that a frame is copied only once."""

    def __init__(self) -> None:
        self._buffer = memoryview(bytearray(_IDLE_BUFFER_BYTES))
        self._start = self._end = 0
        self._needed = _LENGTH.size  # For the next frame to be whole, counted from `_start`.

    def free_space(self) -> memoryview:
        """Where to put the next bytes. Call `advance` with their number."""
        if self._start == self._end:
            self._start = self._end = 0
        if self._start + self._needed > len(self._buffer):
            unread = self._buffer[self._start : self._end]
            if self._needed > len(self._buffer):
                self._buffer = memoryview(bytearray(max(self._needed, _BULK_BUFFER_BYTES)))
            self._buffer[: len(unread)] = unread
            self._start, self._end = 0, len(unread)
        return self._buffer[self._end :]

    def advance(self, count: int) -> None:
        self._end += count

    def take(self) -> bytes | None:
        """The next frame, if all of it has arrived."""
        start = self._start
        self._needed = _LENGTH.size
        if self._end - start < _LENGTH.size:
            return None
        (length,) = _LENGTH.unpack_from(self._buffer, start)
        if length > MAX_FRAME_BYTES:
            raise BadReply(f"a frame of {length} bytes is over the limit of {MAX_FRAME_BYTES}")
        self._needed += length
        if self._end - start < self._needed:
            return None
        self._start += self._needed
        return self._buffer[start + _LENGTH.size : self._start].tobytes()

    def shrink(self) -> None:
        """Frees the room that large frames needed, unless one is arriving."""
        if self._start == self._end and len(self._buffer) > _IDLE_BUFFER_BYTES:
            self._buffer = memoryview(bytearray(_IDLE_BUFFER_BYTES))
