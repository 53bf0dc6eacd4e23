"""The guest's files."""

from __future__ import annotations

import builtins
import codecs
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Literal, overload

from ..errors import InvalidParams, NotFound
from ..paths import GuestPath, text_of
from ..protocol.values import Data, Word, encode_word, given, to_bytes
from ..results import FileEntry, Match, TransferReport
from . import contents, globbing, grep, trees
from .file_calls import FileCalls, ListingBudget
from .pipes import MAX_READ_BYTES, AsyncReader, AsyncWriter, make_reader
from .tasks import Opening, opening
from .watch import AsyncWatch


def parse_mode(mode: str, encoding: str | None) -> tuple[str, str | None]:
    """Gives "r", "w" or "a", and the encoding, which is None for bytes."""
    if sorted(mode) not in [sorted(use + kind) for use in "rwa" for kind in ("", "t", "b")]:
        complaint = f"the mode is r, w or a, perhaps with b, and not {mode!r}"
        raise InvalidParams(complaint, delivery="not_sent")
    return mode.strip("tb"), None if "b" in mode else codecs.lookup(encoding or "utf-8").name


class AsyncFilesystem:
    """Text is UTF-8, and its line ends are kept as they are."""

    def __init__(self, calls: FileCalls) -> None:
        self.calls = calls

    async def read(
        self,
        path: GuestPath,
        *,
        encoding: str = "utf-8",
        errors: str = "strict",
        max_bytes: int = MAX_READ_BYTES,
    ) -> str:
        return (await self.read_bytes(path, max_bytes=max_bytes)).decode(encoding, errors)

    async def read_bytes(self, path: GuestPath, *, max_bytes: int = MAX_READ_BYTES) -> bytes:
        return await contents.read_whole(self.calls, path, max_bytes)

    async def write(
        self,
        path: GuestPath,
        data: Data,
        *,
        mode: int | None = None,
        parents: bool = True,
        append: bool = False,
    ) -> None:
        """Replaces the file, whole or not at all."""
        options = {"mode": mode, "parents": parents, "append": append}
        await contents.write_whole(self.calls, path, to_bytes(data), **options)

    @overload
    def open(
        self, path: GuestPath, mode: Literal["r"] = "r", encoding: str | None = None
    ) -> Opening[AsyncReader[str]]: ...

    @overload
    def open(self, path: GuestPath, mode: Literal["rb"]) -> Opening[AsyncReader[bytes]]: ...

    @overload
    def open(
        self, path: GuestPath, mode: Literal["w", "wb", "a", "ab"], encoding: str | None = None
    ) -> Opening[AsyncWriter]: ...

    def open(self, path: GuestPath, mode: str = "r", encoding: str | None = None) -> Opening[Any]:
        """For a file of any size. What is written lands when the file is closed."""
        return Opening(self._open(path, *parse_mode(mode, encoding)))

    async def edit(
        self, path: GuestPath, old: Data, new: Data, *, replace_all: bool = False
    ) -> int:
        """Replaces exact text, which must occur once. It gives the number of replacements."""
        # A model asks for several edits at once, and none may undo another.
        async with self.calls.client.state().editing:
            text = await self.read_bytes(path)
            edited, count = contents.replace_exactly(
                text_of(path), text, to_bytes(old), to_bytes(new), replace_all
            )
            await self.write(path, edited, parents=False)
        return count

    async def stat(self, path: GuestPath, *, follow_symlinks: bool = True) -> FileEntry:
        return await self.calls.existing(path, follow_symlinks)

    async def exists(self, path: GuestPath) -> bool:
        return await self.calls.stat(path) is not None

    async def list(self, path: GuestPath = ".") -> builtins.list[FileEntry]:
        """Sorted by name."""
        return await self.calls.bounded("the listing", self.calls.list(path, ListingBudget()))

    async def glob(
        self, pattern: str, root: GuestPath = ".", *, include_hidden: bool = False
    ) -> builtins.list[str]:
        """The sorted paths that match `*`, `?`, `[a-z]`, `{a,b}` and `**`, each led by `root`."""
        search = globbing.glob(
            self.calls, pattern, text_of(root), lambda name: include_hidden or name[0] != "."
        )
        return list(await self.calls.bounded("glob", search))

    async def grep(
        self,
        pattern: str,
        path: GuestPath = ".",
        *,
        glob: str = "*",
        fixed: bool = False,
        ignore_case: bool = False,
        max_matches: int | None = None,
    ) -> builtins.list[Match]:
        """The lines that match an extended regular expression, in a file or below a directory."""
        words = grep.pattern_words(pattern, fixed, ignore_case)
        search = grep.grep(self.calls, words, text_of(path), glob, max_matches)
        return await self.calls.bounded("grep", search)

    async def mkdir(
        self, path: GuestPath, *, mode: int | None = None, parents: bool = False
    ) -> None:
        """With `parents`, a directory that is there is no error."""
        await self.calls.call("fs.mkdir", path, mode=mode, parents=parents)

    async def remove(
        self, path: GuestPath, *, recursive: bool = False, missing_ok: bool = False
    ) -> None:
        """Removes a file, a link or an empty directory, or with `recursive` a tree."""
        timeout = self.calls.time_for(0) if recursive else None
        with suppress(*([NotFound] if missing_ok else [])):
            await self.calls.call("fs.remove", path, recursive=recursive, timeout=timeout)

    async def rename(self, source: GuestPath, target: GuestPath, *, replace: bool = True) -> None:
        to = encode_word(self.calls.context.resolve(target))
        params = self.calls.params(source, given(to=to, no_replace=not replace), "from")
        needs = None if replace else "fs.no_replace"
        await self.calls.client.call(
            "fs.rename", params, timeout=self.calls.time_for(0), needs=needs
        )

    async def symlink(self, target: GuestPath, path: GuestPath) -> None:
        await self.calls.call("fs.symlink", path, target=encode_word(text_of(target)))

    async def chmod(self, path: GuestPath, mode: int) -> None:
        await self.calls.call("fs.set", path, mode=mode)

    async def chown(self, path: GuestPath, owner: str, *, recursive: bool = False) -> None:
        """`owner` is USER, USER:GROUP or :GROUP."""
        timeout = self.calls.time_for(0)
        await self.calls.call(
            "fs.set", path, owner=owner, recursive=recursive, timeout=timeout, needs="fs.copy"
        )

    async def push(
        self, local: Word, remote: GuestPath, *, exclude: str | Iterable[str] = ()
    ) -> TransferReport:
        """Copies a file or a tree to the guest, with its modes, times and links."""
        return await trees.push(self.calls, os.fsencode(local), text_of(remote), exclude)

    async def pull(
        self,
        remote: GuestPath,
        local: Word,
        *,
        exclude: str | Iterable[str] = (),
        max_bytes: int = 64 << 30,
    ) -> TransferReport:
        """The same the other way. It follows no link at `local` or below it."""
        return await trees.pull(self.calls, text_of(remote), os.fsencode(local), exclude, max_bytes)

    @opening
    async def watch(self, path: GuestPath, *, recursive: bool = False) -> AsyncWatch:
        """Returns once the watch is set, so that every later change is told."""
        params = self.calls.params(path, given(recursive=recursive))
        return AsyncWatch(await self.calls.client.open("fs.watch", params))

    async def _open(self, path: GuestPath, use: str, encoding: str | None) -> Any:
        if use == "r":
            download = await self.calls.download(path, 0, None)
            return make_reader(download.fetch, download.cancel, encoding=encoding)
        encoder = codecs.getincrementalencoder(encoding or "utf-8")()
        if await self.calls.size_to_append_at(path, use):
            encoder.setstate(0)
        upload = await self.calls.upload(path, None, append=use == "a")
        return AsyncWriter(upload.send, upload.finish, upload.cancel, encoder.encode)
