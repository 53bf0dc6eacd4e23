"""Searches files with the guest's own grep, so that their contents stay in the guest.

The client chooses the files, since the options for that differ between GNU's grep and BusyBox's.
"""

import dataclasses
import posixpath
from collections.abc import Iterator

from ..command import Command
from ..errors import BadReply, Error, InvalidParams, TooLarge, printable
from ..paths import join
from ..results import Match
from .file_calls import FileCalls
from .globbing import glob
from .process import AsyncProcess

_BATCH_BYTES = 128 << 10
_MAX_RESULT_BYTES = 64 << 20
_MATCH_BYTES = 200  # About what a match takes in memory, beside its text.


async def grep(
    files: FileCalls, pattern: str, path: str, names: str, options: list[str], limit: int | None
) -> list[Match]:
    """`names` is a glob. Without a slash, it is for a name at any depth."""
    if "\n" in pattern:
        raise InvalidParams(
            "grep matches within a line, so its pattern has no line break", delivery="not_sent"
        )
    if (await files.existing(path)).is_dir:
        directory = path
        anchored = names.lstrip("/") if "/" in names else f"**/{names}"
        inside = FileCalls(
            files.client, dataclasses.replace(files.context, workdir=files.context.resolve(path))
        )
        entries = await glob(inside, anchored, ".", lambda name: name != ".git")
        # An empty file has no match. This also leaves out /proc, where a read may never end.
        chosen = [name for name, entry in entries.items() if entry.type == "file" and entry.size]
    else:
        directory, name = posixpath.split(path)
        directory, chosen = directory or ".", [name]

    search = _Search(files, directory, pattern, options, limit)
    for batch in _batches(chosen):
        if len(search.matches) != limit:
            await search.run(batch)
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
    def __init__(
        self, files: FileCalls, directory: str, pattern: str, options: list[str], limit: int | None
    ) -> None:
        self.matches: list[Match] = []
        self._files, self._directory, self._limit = files, directory, limit
        self._words = ["grep", "-nsI", *options, "-e", pattern]
        # In a UTF-8 locale, grep would pass over a Latin-1 file as binary.
        self._locale = "C" if pattern.isascii() else "C.UTF-8"
        self._size = 0

    async def run(self, names: list[str]) -> None:
        paths = {f"./{name}": join(self._directory, name) for name in names}
        only_path = paths[f"./{names[0]}"] if len(names) == 1 else None
        command = Command(
            [*self._words, *paths],
            cwd=self._directory,
            env={"LC_ALL": self._locale},
        )
        process = await AsyncProcess.spawn(self._files.client, self._files.context, command)
        try:
            async for line in process.stdout:
                self._add(line.removesuffix(b"\n").removesuffix(b"\r"), paths, only_path)
                if len(self.matches) == self._limit:
                    return
            status, complaint = await process.wait(), await process.stderr.read(500)
        finally:
            await process.close()
        # With -s, an unreadable file gives the status 2 and no message.
        if status not in (0, 1, 2) or (status == 2 and complaint):
            reason = printable(complaint.decode(errors="replace").strip())
            raise (InvalidParams if status == 2 else Error)(reason or f"grep ended with {status}")

    def _add(self, line: bytes, paths: dict[str, str], path: str | None) -> None:
        if path is None:
            name, _, line = line.partition(b":")
            path = paths.get(name.decode(errors="surrogateescape"))
        number, _, text = line.partition(b":")
        if path is None or not number.isdigit() or len(number) > 20:
            raise BadReply(f"grep wrote {line[:60]!r}, which is not a match")
        self._size += _MATCH_BYTES + len(text)
        if self._size > _MAX_RESULT_BYTES:
            raise TooLarge(f"the matches take over {_MAX_RESULT_BYTES} bytes; set max_matches")
        self.matches.append(Match(path, int(number), text.decode(errors="replace")))
