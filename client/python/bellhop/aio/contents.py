"""Reads, writes and edits whole files."""

from dataclasses import dataclass
from typing import Any

from ..errors import BadReply, EditError, InvalidParams, TooLarge, printable
from ..paths import GuestPath, text_of
from ..protocol.call import MAX_CHUNK_BYTES
from ..protocol.values import decode
from .file_calls import FileCalls
from .pipes import make_reader

# A file up to this size takes one call.
_FIRST_READ_BYTES = 128 << 10


@dataclass
class _Part:
    eof: bool


async def read_whole(files: FileCalls, path: GuestPath, max_bytes: int) -> bytes:
    too_large = f"{printable(text_of(path))} has over {max_bytes} bytes; max_bytes raises that"
    result, data = await files.call("fs.read", path, len=_FIRST_READ_BYTES, raw=True)
    if len(data) > _FIRST_READ_BYTES:
        raise BadReply(f"the agent sent {len(data)} bytes for a read of {_FIRST_READ_BYTES}")
    if not decode(_Part, result).eof and len(data) <= max_bytes:
        # From the start again, since two calls could each find another version of the file.
        download = await files.download(path, 0, files.time_for(max_bytes))
        async with make_reader(download.fetch, download.cancel) as reader:
            if (download.size or 0) > max_bytes:
                raise TooLarge(too_large)
            data = await reader.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise TooLarge(too_large)
    return data


async def write_whole(files: FileCalls, path: GuestPath, data: bytes, **options: Any) -> None:
    # A larger request would hold up the other calls, since one message cannot be interrupted.
    if len(data) <= MAX_CHUNK_BYTES:
        await files.call("fs.write", path, body=data, **options)
        return
    upload = await files.upload(path, files.time_for(len(data)), size=len(data), **options)
    try:
        await upload.send(data)
        await upload.finish()
    finally:
        upload.cancel()


def replace_exactly(
    name: str, text: bytes, old: bytes, new: bytes, every: bool
) -> tuple[bytes, int]:
    """Gives the new contents, and the number of replacements."""
    if not old:
        raise InvalidParams("the text to replace is empty", delivery="not_sent")
    # A file keeps its CRLF line ends, unless `old` spells them out.
    if b"\r" not in old and 0 < text.count(b"\r\n") == text.count(b"\n"):
        old, new = (each.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for each in (old, new))
    count = text.count(old)
    if count == 1 and not every and text.find(old) != text.rfind(old):
        count = 2  # The matches overlap, which `count` does not see.
    if count == 0:
        raise EditError(f"the text to replace is not in {printable(name)}", 0)
    if count > 1 and not every:
        advice = "give more of the text around it"
        raise EditError(
            f"the text to replace is in {printable(name)} {count} times; {advice}", count
        )
    return text.replace(old, new), count
