"""Converts params to JSON, and results from it. No result is trusted to have the right shape."""

import base64
import dataclasses
import functools
import math
import os
import types
import typing
from collections.abc import Callable
from typing import Any, TypeVar

from ..errors import BadReply, InvalidParams

T = TypeVar("T")
Word = typing.Union[str, bytes, "os.PathLike[str]", "os.PathLike[bytes]"]
Data = str | bytes | bytearray | memoryview

_Decoder = Callable[[Any, str], Any]  # Takes a value, and its name for an error.
_MAX_MILLISECONDS = 1 << 40


def to_text(word: Word) -> str:
    """Bytes that are not UTF-8 become surrogates, as in Python's own file names."""
    given = os.fspath(word)
    return given if isinstance(given, str) else given.decode(errors="surrogateescape")


def to_bytes(data: Data) -> bytes:
    if isinstance(data, str):
        return data.encode(errors="surrogateescape")
    return data if isinstance(data, bytes) else memoryview(data).tobytes()


def to_base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def encode_word(word: Word) -> str | dict[str, str]:
    """A path or an argument, as the protocol's *bytes*."""
    raw = to_bytes(os.fspath(word))
    if b"\0" in raw:  # Python's own words for it, which some callers look for.
        raise InvalidParams("embedded null byte", delivery="not_sent")
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return {"base64": to_base64(raw)}


def milliseconds(seconds: float | None) -> int:
    """On the wire 0 is no limit, so a time that has run out becomes 1."""
    if seconds is None:
        return 0
    if math.isnan(seconds):
        raise InvalidParams("a time cannot be NaN", delivery="not_sent")
    return math.ceil(max(1, min(seconds * 1000, _MAX_MILLISECONDS)))


def given(**params: Any) -> dict[str, Any]:
    """Leaves out the params that are not set, since an older agent refuses those it lacks."""
    return {name: each for name, each in params.items() if each is not None and each is not False}


def decode(kind: type[T], value: Any, name: str = "result") -> T:
    """Makes a dataclass from a JSON object. Fields that it does not have are ignored."""
    result: T = _decoder_for(typing.cast(Any, kind))(value, name)
    return result


def _refuse(name: str, value: Any, expected: str) -> BadReply:
    found = "missing" if value is None else f"not {expected}"
    return BadReply(f"the agent's `{name}` is {found}")


def _decode_text(value: Any, name: str) -> str:
    try:
        if isinstance(value, str):
            value.encode()  # JSON can spell a lone surrogate, which no bytes stand for.
            return value
        return to_text(base64.b64decode(value["base64"], validate=True))
    except (TypeError, KeyError, ValueError):
        raise _refuse(name, value, "text") from None


def _decode_number(kinds: tuple[type, ...], expected: str) -> _Decoder:
    def decode_one(value: Any, name: str) -> Any:
        if type(value) not in kinds or not -(1 << 63) <= value < 1 << 64:
            raise _refuse(name, value, expected)
        return value

    return decode_one


def _decode_list(decode_item: _Decoder) -> _Decoder:
    def decode_all(value: Any, name: str) -> list[Any]:
        if not isinstance(value, list):
            raise _refuse(name, value, "a list")
        return [decode_item(item, name) for item in value]

    return decode_all


def _decode_dataclass(kind: Any) -> _Decoder:
    hints = typing.get_type_hints(kind)
    fields = [
        (field.name, _decoder_for(hints[field.name]), field.default is dataclasses.MISSING)
        for field in dataclasses.fields(kind)
    ]

    def decode_object(value: Any, name: str) -> Any:
        if not isinstance(value, dict):
            raise _refuse(name, value, "an object")
        found = {
            key: decode_field(value.get(key), f"{name}.{key}")
            for key, decode_field, is_required in fields
            if is_required or value.get(key) is not None
        }
        return kind(**found)

    return decode_object


_SCALARS: dict[Any, _Decoder] = {
    str: _decode_text,
    int: _decode_number((int,), "an integer"),
    float: _decode_number((int, float), "a number"),
    bool: _decode_number((bool,), "true or false"),
}


@functools.cache
def _decoder_for(kind: Any) -> _Decoder:
    if typing.get_origin(kind) is list:
        return _decode_list(_decoder_for(typing.get_args(kind)[0]))
    if isinstance(kind, types.UnionType):  # `X | None`, in a field that has a default.
        return _decoder_for(typing.get_args(kind)[0])
    return _SCALARS.get(kind) or _decode_dataclass(kind)
