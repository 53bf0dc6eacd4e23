"""Searches files with the guest's own grep, so that their contents stay in the guest.

The client chooses the files, since the options for that differ between GNU's grep and BusyBox's.
"""

import dataclasses
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any

from ..command import Command
from ..errors import BadReply, Error, InvalidParams, TooLarge, printable
from ..paths import join
from ..protocol.values import to_text
from ..results import Match
from .file_calls import FileCalls
from .globbing import glob
from .process import StreamedCommand, open_command

_BATCH_BYTES = 128 << 10
_MAX_RESULT_BYTES = 64 << 20
_MATCH_BYTES = 200  # About what a match takes in memory, beside its text.

# An escape, a bracket expression, or an anchor outside both.
_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|[$^]")
_TOLERANT_ANCHORS = {"^": "^(\ufeff)?", "$": "\r?$"}


def pattern_words(pattern: str, fixed: bool, ignore_case: bool) -> list[str]:
    """The anchors also match beside a byte order mark, or the CR of a CRLF."""
    if "\n" in pattern:
        raise InvalidParams("a pattern for grep cannot hold a line break", delivery="not_sent")
    if not fixed:
        pattern = _TOKEN.sub(lambda token: _TOLERANT_ANCHORS.get(token[0], token[0]), pattern)
    return ["-F" if fixed else "-E", *(["-i"] if ignore_case else []), "-e", pattern]


async def grep(
    files: FileCalls, words: list[str], path: str, names: str, limit: int | None
) -> list[Match]:
    """`names` is a glob. Without a slash, it is for a name at any depth."""
    kind = (await files.existing(path)).type
    if kind == "file":
        directory, name = posixpath.split(path)
        search = _Search(files, directory or ".", words, limit)
        await search.find_in([name])
        return search.matches
    if kind != "dir":
        raise InvalidParams(f"{printable(path)} is neither a file nor a directory")

    inside = dataclasses.replace(files.context, workdir=files.context.resolve(path))
    anchored = names.lstrip("/") if "/" in names else f"**/{names}"
    entries = await glob(FileCalls(files.client, inside), anchored, ".", lambda it: it != ".git")
    # An empty file has no match. This also leaves out /proc, where a read may never end.
    chosen = [name for name, entry in entries.items() if entry.type == "file" and entry.size]
    search = _Search(files, path, words, limit)
    for batch in _batches(chosen):
        if len(search.matches) != limit:
            await search.find_in(await search.text_files(batch))
    return search.matches


def _batches(names: list[str]) -> Iterator[list[str]]:
    """A name that cannot be told from the rest of a line of output is searched by itself."""
    batch: list[str] = []
    size = 0
    for name in names:
        is_ambiguous = ":" in name or "\n" in name
        if batch and (is_ambiguous or size > _BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(name)
        size += _BATCH_BYTES + 1 if is_ambiguous else len(name) + 12
    if batch:
        yield batch


class _Search:
    def __init__(self, files: FileCalls, directory: str, words: list[str], limit: int | None):
        self.matches: list[Match] = []
        self._files, self._directory, self._words, self._limit = files, directory, words, limit
        self._size = 0

    async def text_files(self, names: list[str]) -> list[str]:
        """A pass of its own, since with UTF-8 grep would take Latin-1 for binary too."""
        wanted, found = set(names), set()

        def note(line: bytes) -> None:
            name = names[0] if len(names) == 1 else to_text(line[2:-1])
            found.update(wanted & {name})

        await self._run(["-Il", "-e", ""], "C", names, note)
        return [name for name in names if name in found]

    async def find_in(self, names: list[str]) -> None:
        paths = {f"./{name}": join(self._directory, name) for name in names}

        def note(line: bytes) -> None:
            if len(names) == 1:
                return self._add(paths[f"./{names[0]}"], line)
            name, _, rest = line.partition(b":")
            self._add(paths.get(to_text(name)), rest)

        if names:
            await self._run(["-an", *self._words], "C.UTF-8", names, note)

    async def _run(
        self, words: list[str], locale: str, names: list[str], on_line: Callable[[bytes], None]
    ) -> None:
        argv = ["grep", "-s", *words, *(f"./{name}" for name in names)]
        command = Command(argv, cwd=self._directory, env={"LC_ALL": locale})
        stream = await open_command(self._files.client, self._files.context, command)
        async with StreamedCommand[Any](self._files.client, command, stream) as process:
            async for line in process.stdout:
                if len(self.matches) == self._limit:
                    return
                on_line(line)
            status, complaint = await process.wait(), await process.stderr.read(500)
        # With -s, an unreadable file gives the status 2 and no message.
        if status not in (0, 1, 2) or (status == 2 and complaint):
            reason = printable(complaint.decode(errors="replace").strip())
            raise (InvalidParams if status == 2 else Error)(reason or f"grep ended with {status}")

    def _add(self, path: str | None, line: bytes) -> None:
        number, _, text = line.removesuffix(b"\n").removesuffix(b"\r").partition(b":")
        if path is None or not number.isdigit() or len(number) > 20:
            raise BadReply(f"grep wrote {line[:60]!r}, which is not a match")
        self._size += _MATCH_BYTES + len(text)
        if self._size > _MAX_RESULT_BYTES:
            raise TooLarge(f"the matches take over {_MAX_RESULT_BYTES} bytes; set max_matches")
        self.matches.append(Match(path, int(number), text.decode("utf-8-sig", "replace")))
