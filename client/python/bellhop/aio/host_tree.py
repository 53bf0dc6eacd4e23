"""The host's side of a push or a pull. All of it blocks, and so runs on the copy's own thread."""

import asyncio
import os
import secrets
import stat
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, TypeVar

from ..errors import Error
from ..protocol.values import to_bytes, to_text
from ..results import FileEntry
from .tasks import Closing

T = TypeVar("T")

_TYPES = {stat.S_IFREG: "file", stat.S_IFDIR: "dir", stat.S_IFLNK: "symlink"}
_OPEN_DIRECTORY = os.O_RDONLY | os.O_DIRECTORY


class DiskThread(Closing):
    """Runs steps in order, so that a clean-up follows the step that a cancellation left running."""

    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(1, "bellhop-copy")

    async def run(self, step: Callable[..., T], *args: Any) -> T:
        return await asyncio.wrap_future(self._executor.submit(step, *args))

    def clean_up(self, step: Callable[[], object]) -> None:
        self._executor.submit(step)

    async def close(self) -> None:
        try:
            await self.run(lambda: None)
        finally:
            self._executor.shutdown(wait=False)


def _entry_of(found: os.stat_result, target: str | None = None) -> FileEntry:
    kind, mode = _TYPES.get(stat.S_IFMT(found.st_mode), "other"), stat.S_IMODE(found.st_mode)
    return FileEntry(
        kind, found.st_size, mode, found.st_uid, found.st_gid, found.st_mtime_ns, target
    )


def describe(path: bytes, follow: bool) -> FileEntry:
    found = os.stat(path, follow_symlinks=follow)
    return _entry_of(found, to_text(os.readlink(path)) if stat.S_ISLNK(found.st_mode) else None)


def list_tree(top: bytes, is_wanted: Callable[[str, FileEntry], bool]) -> dict[str, FileEntry]:
    """By path from `top`, whose own is empty. Parents come before their children."""
    found = {"": describe(top, follow=True)}
    directories = [""] if found[""].is_dir else []
    for directory in directories:  # It grows meanwhile.
        for name in sorted(os.listdir(os.path.join(top, to_bytes(directory)))):
            path = os.path.join(directory, to_text(name))
            entry = describe(os.path.join(top, to_bytes(path)), follow=False)
            if is_wanted(path, entry):
                found[path] = entry
                directories += [path] if entry.is_dir else []
    return found


class OutgoingFile:
    """A file that is being pushed. Reading its end fails if it has changed since it was opened."""

    entry: FileEntry
    remaining: int

    def __init__(self, path: bytes, follow: bool) -> None:
        self._path, self._follow = path, follow
        self._descriptor: int | None = None

    def read(self, size: int) -> bytes:
        """The first read opens it, and sets `entry`."""
        if self._descriptor is None:
            flags = os.O_RDONLY | os.O_NONBLOCK | (0 if self._follow else os.O_NOFOLLOW)
            self._descriptor = os.open(self._path, flags)
            self.entry = _entry_of(os.fstat(self._descriptor))
            self.remaining = self.entry.size
        data = os.read(self._descriptor, min(size, self.remaining))
        self.remaining -= len(data)
        if not data or not self.remaining:
            if self.remaining or _entry_of(os.fstat(self._descriptor)) != self.entry:
                raise Error(f"{os.fsdecode(self._path)} changed while it was being copied")
        return data

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)


class HostDestination:
    """Writes at `top` and below it, and follows no link there, since the guest may have sent it."""

    def __init__(self, top: bytes, follows_top: bool) -> None:
        self._top = os.path.realpath(top) if follows_top else top

    @contextmanager
    def place(self, path: str) -> Iterator[tuple[int, bytes]]:
        """The open directory that holds `path`, and its name there."""
        above, top_name = os.path.split(self._top)
        *directories, name = [top_name or b".", *filter(None, to_bytes(path).split(b"/"))]
        descriptor = os.open(above or b".", os.O_PATH | os.O_DIRECTORY)
        try:
            for each in directories:
                inner = os.open(each, os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=descriptor)
                os.close(descriptor)
                descriptor = inner
            yield descriptor, name
        except OSError as error:
            error.filename = os.fsdecode(os.path.join(self._top, to_bytes(path)).rstrip(b"/"))
            error.filename2 = None
            raise
        finally:
            os.close(descriptor)

    def make_directory(self, path: str) -> bool:
        """Gives False if it was there. A new one is private until `finish_directory`."""
        with self.place(path) as (parent, name):
            try:
                os.mkdir(name, 0o700, dir_fd=parent)
            except FileExistsError:
                os.close(os.open(name, _OPEN_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent))
                return False
        return True

    def finish_directory(self, path: str, entry: FileEntry) -> None:
        with self.place(path) as (parent, name):
            descriptor = os.open(name, _OPEN_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
            try:
                _set_metadata(descriptor, entry)
            finally:
                os.close(descriptor)

    def make_link(self, path: str, entry: FileEntry) -> None:
        with self.place(path) as (parent, name):
            temporary = _temporary_name()
            os.symlink(to_bytes(entry.target or ""), temporary, dir_fd=parent)
            _replace(parent, temporary, name)


class IncomingFile:
    """A file that is being pulled. It gets its name only once it is whole."""

    def __init__(self, destination: HostDestination, path: str) -> None:
        self._destination, self._path = destination, path
        self._temporary = _temporary_name()
        self._file: BinaryIO | None = None

    def write(self, data: bytes) -> None:
        if not self._file:
            with self._destination.place(self._path) as (parent, _):
                flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
                self._file = open(os.open(self._temporary, flags, 0o600, dir_fd=parent), "wb")
        self._file.write(data)

    def finish(self, entry: FileEntry) -> None:
        self.write(b"")
        assert self._file
        self._file.flush()
        _set_metadata(self._file.fileno(), entry)
        self._file.close()
        with self._destination.place(self._path) as (parent, name):
            _replace(parent, self._temporary, name)
        self._file = None

    def discard(self) -> None:
        """Does nothing after `finish`."""
        if self._file:
            with suppress(OSError):
                self._file.close()
            with self._destination.place(self._path) as (parent, _):
                os.unlink(self._temporary, dir_fd=parent)


def _temporary_name() -> str:
    return f".bellhop-{secrets.token_hex(8)}.tmp"


def _replace(parent: int, temporary: str, name: bytes) -> None:
    try:
        os.rename(temporary, name, src_dir_fd=parent, dst_dir_fd=parent)
    except OSError:
        os.unlink(temporary, dir_fd=parent)
        raise


def _set_metadata(descriptor: int, entry: FileEntry) -> None:
    os.chmod(descriptor, entry.mode & 0o1777)  # No set-id bits.
    os.utime(descriptor, ns=(entry.mtime_ns, entry.mtime_ns))
