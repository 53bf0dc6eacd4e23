"""Files in the guest as objects of `io`, so that any library can use them."""

import atexit
import io
import os
import weakref
from collections.abc import Awaitable, Callable
from typing import IO, Any

from ..aio.file_calls import Download, FileCalls, Upload
from ..aio.filesystem import parse_mode
from ..aio.pipes import MAX_READ_BYTES, AsyncReader, AsyncWriter, make_reader, too_much_to_read
from ..errors import Error, InvalidParams, printable
from ..paths import GuestPath, text_of
from ..protocol.call import MAX_CHUNK_BYTES
from .bridge import run


class RawReader(io.RawIOBase):
    def __init__(self, reader: AsyncReader[bytes], close: Callable[[], None]) -> None:
        self._reader, self._close = reader, close
        self._position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = run(self._read_some(len(buffer)))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def readall(self) -> bytes:
        data = run(self._reader.read())
        self._position += len(data)
        return data

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._close()

    def _read_some(self, size: int) -> Awaitable[bytes]:
        return self._reader.read1(size)


class _RawDownload(RawReader):
    """A seek starts another download, which must find the same version of the file."""

    mode = "rb"

    def __init__(self, calls: FileCalls, path: GuestPath, download: Download) -> None:
        super().__init__(make_reader(download.fetch, download.cancel), lambda: None)
        self.name = text_of(path)
        self._calls, self._version = calls, (download.size, download.mtime_ns)

    def seekable(self) -> bool:
        return self._version[0] is not None

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        offset += (0, self._position, self._version[0] or 0)[whence]
        if offset < 0:
            raise InvalidParams("cannot seek before the start of a file", delivery="not_sent")
        if offset != self._position:
            download = run(self._calls.download(self.name, offset, None))
            if (download.size, download.mtime_ns) != self._version:
                raise Error(f"{printable(self.name)} has changed since it was opened")
            self._reader, self._position = make_reader(download.fetch, download.cancel), offset
        return offset

    def close(self) -> None:
        super().close()
        self.__dict__.pop("_reader", None)  # Dropping a download cancels it, and does not wait.

    def _read_some(self, size: int) -> Awaitable[bytes]:
        return self._reader.read(size)  # All of it, since each trip to the loop's thread is costly.


class _RawUpload(io.RawIOBase):
    mode = "wb"

    def __init__(self, path: GuestPath, upload: Upload, position: int, is_text: bool) -> None:
        self.name = text_of(path)
        self._writer = AsyncWriter(upload.send, upload.finish, upload.cancel)
        self._position, self._is_text = position, is_text
        self._owner = os.getpid()

    def writable(self) -> bool:
        return True

    def seekable(self) -> bool:
        """No seek works. `TextIOWrapper` places a byte order mark rightly only if this is true."""
        return self._is_text

    def tell(self) -> int:
        return self._position

    def write(self, data: Any) -> int:
        count = memoryview(data).nbytes
        if self._is_wanted():
            run(self._writer.write(data))
        self._position += count
        return count

    def abort(self) -> None:
        run(self._writer.abort())

    def close(self) -> None:
        if not self.closed:
            super().close()
            if self._is_wanted():
                run(self._writer.close())

    def _is_wanted(self) -> bool:
        return not self._writer.closed and os.getpid() == self._owner


def _bounded_line(read_line: Callable[[int], Any], size: int | None) -> Any:
    """The guest could send a line without end."""
    if size is not None and size >= 0:
        return read_line(size)
    if len(line := read_line(MAX_READ_BYTES + 1)) > MAX_READ_BYTES:
        raise too_much_to_read(MAX_READ_BYTES)
    return line


class BufferedReader(io.BufferedReader):
    def readline(self, size: int | None = -1, /) -> bytes:
        line: bytes = _bounded_line(super().readline, size)
        return line


class _BufferedWriter(io.BufferedWriter):
    def __exit__(self, *error: Any) -> None:
        if error[0] and isinstance(self.raw, _RawUpload):
            self.raw.abort()
        self.close()


class _TextFile(io.TextIOWrapper):
    @property
    def mode(self) -> str:
        return "r" if self.readable() else "w"

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line: str = _bounded_line(super().readline, size)
        return line

    def __exit__(self, *error: Any) -> None:
        if error[0] and isinstance(self.buffer, _BufferedWriter):
            self.buffer.__exit__(*error)
        self.close()


_open_for_writing: "weakref.WeakSet[IO[Any]]" = weakref.WeakSet()


@atexit.register
def _close_at_exit() -> None:
    """As the built-in files are. Later on, the thread that would send their bytes has stopped."""
    for file in list(_open_for_writing):
        file.close()


def open_file(
    calls: FileCalls,
    path: GuestPath,
    mode: str,
    encoding: str | None,
    errors: str | None,
    newline: str | None,
) -> IO[Any]:
    use, encoding = parse_mode(mode, encoding)
    file: IO[Any]
    if use == "r":
        download = run(calls.download(path, 0, None))
        file = BufferedReader(_RawDownload(calls, path, download), MAX_CHUNK_BYTES)
    else:
        position = run(calls.size_to_append_at(path, use))
        upload = run(calls.upload(path, None, append=use == "a"))
        file = _BufferedWriter(_RawUpload(path, upload, position, bool(encoding)), MAX_CHUNK_BYTES)
    if encoding:
        file = _TextFile(file, encoding, errors, newline)
    if use != "r":
        _open_for_writing.add(file)
    return file
