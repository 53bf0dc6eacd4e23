"""The guest's files, and a path among them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import IO, Any

from ..aio.filesystem import AsyncFilesystem
from ..aio.path import AsyncPath
from ..aio.watch import AsyncWatch
from ..paths import GuestPath, PathBase
from ..results import FileEvent
from .bridge import Blocking, BlockingResource, method, method_as
from .files import open_file


class Watch(BlockingResource[AsyncWatch]):
    read = method(AsyncWatch.read)

    def __iter__(self) -> Iterator[FileEvent]:
        return iter(self.read, None)


class Filesystem(Blocking[AsyncFilesystem]):
    """Text is UTF-8, and its line ends are kept as they are."""

    read = method(AsyncFilesystem.read)
    read_bytes = method(AsyncFilesystem.read_bytes)
    write = method(AsyncFilesystem.write)
    edit = method(AsyncFilesystem.edit)
    stat = method(AsyncFilesystem.stat)
    exists = method(AsyncFilesystem.exists)
    list = method(AsyncFilesystem.list)
    glob = method(AsyncFilesystem.glob)
    grep = method(AsyncFilesystem.grep)
    mkdir = method(AsyncFilesystem.mkdir)
    remove = method(AsyncFilesystem.remove)
    rename = method(AsyncFilesystem.rename)
    symlink = method(AsyncFilesystem.symlink)
    chmod = method(AsyncFilesystem.chmod)
    chown = method(AsyncFilesystem.chown)
    push = method(AsyncFilesystem.push)
    pull = method(AsyncFilesystem.pull)
    watch = method_as(AsyncFilesystem.watch, Watch)

    def open(
        self,
        path: GuestPath,
        mode: str = "r",
        encoding: str | None = None,
        errors: str | None = None,
        newline: str | None = "\n",
    ) -> IO[Any]:
        """For a file of any size. What is written lands when the file is closed."""
        return open_file(self.aio.calls, path, mode, encoding, errors, newline)


def _path(twin: AsyncPath) -> Path:
    return Path(twin)


def _paths(twins: list[AsyncPath]) -> Iterator[Path]:
    return map(Path, twins)


class Path(PathBase, Blocking[AsyncPath]):
    """A path in the guest, with the methods of `pathlib.Path`."""

    def __init__(self, twin: AsyncPath) -> None:
        PathBase.__init__(self, str(twin))
        Blocking.__init__(self, twin)

    def _with_text(self, text: str) -> Path:
        return Path(self.aio._with_text(text))

    read_text = method(AsyncPath.read_text)
    read_bytes = method(AsyncPath.read_bytes)
    write_text = method(AsyncPath.write_text)
    write_bytes = method(AsyncPath.write_bytes)
    stat = method(AsyncPath.stat)
    exists = method(AsyncPath.exists)
    is_file = method(AsyncPath.is_file)
    is_dir = method(AsyncPath.is_dir)
    is_symlink = method(AsyncPath.is_symlink)
    absolute = method_as(AsyncPath.absolute, _path)
    iterdir = method_as(AsyncPath.iterdir, _paths)
    glob = method_as(AsyncPath.glob, _paths)
    rglob = method_as(AsyncPath.rglob, _paths)
    mkdir = method(AsyncPath.mkdir)
    unlink = method(AsyncPath.unlink)
    rmdir = method(AsyncPath.rmdir)
    rename = method_as(AsyncPath.rename, _path)
    symlink_to = method(AsyncPath.symlink_to)
    readlink = method_as(AsyncPath.readlink, _path)
    chmod = method(AsyncPath.chmod)

    def open(
        self,
        mode: str = "r",
        encoding: str | None = None,
        errors: str | None = None,
        newline: str | None = "\n",
    ) -> IO[Any]:
        return open_file(self.aio._files.calls, self, mode, encoding, errors, newline)
