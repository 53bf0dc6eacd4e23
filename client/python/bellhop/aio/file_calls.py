"""The file methods of the protocol, for one user and working directory."""

from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from ..errors import BadReply, Error, LinkLoop, NotFound, TooLarge, from_agent
from ..paths import Context, GuestPath, text_of
from ..protocol.values import decode, encode_word, given, to_bytes
from ..results import FileEntry, Reply
from .client import Client
from .stream import AsyncStream
from .tasks import timed_out, within

T = TypeVar("T")

_DOWNLOAD_WINDOW = 2 << 20

# A file gets one more second for each of these, beyond the transfer timeout.
_SLOWEST_BYTES_PER_SECOND = 1_000_000

# About what an entry takes in memory, beside its text.
_ENTRY_BYTES = 400

# Each page but the last counts as this much at least, so that empty pages cannot go on for ever.
_MIN_PAGE_BYTES = 32 << 10


@dataclass
class _Existence:
    exists: bool
    absolute_path: str | None = None


@dataclass
class _Page:
    entries: list[FileEntry]
    next: str | None = None


@dataclass
class _DownloadStart:
    size: int
    mtime_ns: int
    size_unknown: bool = False


@contextmanager
def _naming(path: GuestPath) -> Iterator[None]:
    try:
        yield
    except Error as error:
        error.filename = text_of(path)
        raise


class ListingBudget:
    """Bounds the memory of the listings of one operation."""

    LIMIT = 512 << 20

    def __init__(self) -> None:
        self._used = 0

    def spend(self, count: int) -> None:
        self._used += count
        if self._used > self.LIMIT:
            raise TooLarge(f"the listing would take over {self.LIMIT} bytes of memory")


class Download:
    """A file's bytes, which are checked against the size that the agent announced."""

    def __init__(self, stream: AsyncStream, offset: int) -> None:
        start = decode(_DownloadStart, stream.start)
        self.size = None if start.size_unknown else start.size
        self.mtime_ns = start.mtime_ns
        self.cancel = stream.cancel
        self._stream, self._position = stream, offset
        self._end = None if self.size is None else max(self.size, offset)

    async def fetch(self) -> bytes:
        """The next bytes. It gives none only once the agent has confirmed the whole file."""
        data = await self._stream.read_channel("data")
        if not data:
            await self._stream.wait()
        self._position += len(data)
        if self._end is not None and (
            self._position > self._end if data else self._position < self._end
        ):
            self.cancel()
            raise BadReply(f"the agent sent {self._position} bytes of a file of {self._end}")
        return data


class FileCalls:
    def __init__(self, client: Client, context: Context) -> None:
        self.client, self.context = client, context

    def time_for(self, size: int) -> float:
        return self.client.timeouts.transfer + size / _SLOWEST_BYTES_PER_SECOND

    async def bounded(self, what: str, work: Awaitable[T]) -> T:
        """For work of many calls, which the transfer timeout bounds as a whole."""
        return await within(self.client.timeouts.transfer, work, partial(timed_out, what))

    def params(self, path: GuestPath, more: dict[str, Any], key: str = "path") -> dict[str, Any]:
        return {
            key: encode_word(self.context.resolve(path)),
            **given(user=self.context.user),
            **more,
        }

    async def call(
        self,
        method: str,
        path: GuestPath,
        *,
        body: bytes | None = None,
        timeout: float | None = None,
        needs: str | None = None,
        **more: Any,
    ) -> Reply:
        params = self.params(path, given(**more))
        with _naming(path):
            return await self.client.call(method, params, body=body, timeout=timeout, needs=needs)

    async def stat(self, path: GuestPath, follow: bool = True) -> FileEntry | None:
        try:
            reply = await self.client.call("fs.stat", self.params(path, {"follow": follow}))
        except LinkLoop:
            return None
        return decode(FileEntry, reply.result) if decode(_Existence, reply.result).exists else None

    async def existing(self, path: GuestPath, follow: bool = True) -> FileEntry:
        if entry := await self.stat(path, follow):
            return entry
        complaint = f"{self.context.resolve(path)}: no such file or directory"
        error = from_agent(NotFound.code, complaint, "ENOENT", "path")
        error.filename = text_of(path)
        raise error

    async def size_to_append_at(self, path: GuestPath, use: str) -> int:
        """For the mode `use`. A byte order mark belongs only at 0."""
        entry = await self.stat(path) if use == "a" else None
        return entry.size if entry else 0

    async def absolute(self, path: GuestPath) -> str:
        found = decode(_Existence, (await self.call("fs.stat", path)).result)
        return found.absolute_path or self.context.resolve(path)

    async def list(self, path: GuestPath, budget: ListingBudget) -> list[FileEntry]:
        """No name is empty, `.` or `..`, holds a slash or a NUL, or comes twice."""
        entries: list[FileEntry] = []
        after, last_name = None, b""
        while True:
            page = decode(_Page, (await self.call("fs.list", path, after=after)).result)
            size = 0
            for entry in page.entries:
                name = to_bytes(entry.name)
                if name <= last_name or name in (b".", b"..") or b"/" in name or b"\0" in name:
                    raise BadReply(f"the agent listed the name {entry.name!r:.200}")
                last_name = name
                size += _ENTRY_BYTES + len(text_of(path)) + len(name) + len(entry.target or "")
                size += len(entry.type)
            budget.spend(size if page.next is None else max(size, _MIN_PAGE_BYTES))
            entries += page.entries
            if page.next is None:
                return entries
            after = encode_word(page.next)

    async def download(self, path: GuestPath, offset: int, timeout: float | None) -> Download:
        params = self.params(path, given(offset=offset or None))
        with _naming(path):
            stream = await self.client.open(
                "fs.download", params, window=_DOWNLOAD_WINDOW, timeout=timeout
            )
        return Download(stream, offset)

    async def upload(self, path: GuestPath, timeout: float | None, **more: Any) -> "Upload":
        params = self.params(path, given(**more))
        with _naming(path):
            return Upload(await self.client.open("fs.upload", params, timeout=timeout))


class Upload:
    """Nothing of the file shows before `finish`."""

    def __init__(self, stream: AsyncStream) -> None:
        self._stream = stream
        self.cancel = stream.cancel

    async def send(self, data: bytes) -> None:
        await self._stream.write("data", data)

    async def finish(self) -> None:
        await self._stream.end()
        await self._stream.wait()
