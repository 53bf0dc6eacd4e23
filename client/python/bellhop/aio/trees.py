"""Copies a file or a tree to the guest or from it, placed as `cp -r` would place it."""

import fnmatch
import os
import posixpath
from collections.abc import Callable, Iterable
from typing import Any

from ..errors import AlreadyExists, BadReply, InvalidParams, NotADirectory, TooLarge, printable
from ..protocol.call import MAX_CHUNK_BYTES
from ..protocol.values import encode_word, to_bytes, to_text
from ..results import FileEntry, TransferReport
from .file_calls import FileCalls
from .globbing import Entries, Walker
from .host_tree import DiskThread, HostDestination, IncomingFile, OutgoingFile, list_tree
from .tasks import for_each

_FILES_AT_ONCE = 16


def _matcher(exclude: str | Iterable[str]) -> Callable[[str, FileEntry], bool]:
    """A pattern matches the end of a path. A leading slash makes it match the whole."""
    patterns = [exclude] if isinstance(exclude, str) else list(exclude)
    patterns = [each[1:] if each.startswith("./") else each for each in patterns]

    def is_wanted(path: str, entry: FileEntry) -> bool:
        names = path.split("/")
        for pattern in patterns:
            parts = pattern.strip("/").split("/")
            if "**" in parts:
                raise InvalidParams("an exclude pattern cannot hold **", delivery="not_sent")
            fits = len(names) == len(parts) if pattern.startswith("/") else len(names) >= len(parts)
            if fits and (entry.is_dir or not pattern.endswith("/")):
                if all(map(fnmatch.fnmatchcase, names[-len(parts) :], parts)):
                    return False
        return True

    return is_wanted


def _own_name(source: str) -> str:
    """The name that a copy takes in a directory. It is empty if the contents are merged into it."""
    name = posixpath.basename(source.rstrip("/"))
    return "" if name in (".", "..") else name


def _below(top: str, path: str) -> str:
    return posixpath.join(top, path) if path else top


def _report(destination: str, entries: Entries) -> TransferReport:
    kinds = [entry.type for entry in entries.values()]
    size = sum(entry.size for entry in entries.values() if entry.type == "file")
    skipped = [
        path for path, entry in entries.items() if entry.type not in ("file", "dir", "symlink")
    ]
    files, directories, links = map(kinds.count, ("file", "dir", "symlink"))
    return TransferReport(destination, files, directories, links, size, skipped)


def _of_type(entries: Entries, kind: str) -> list[str]:
    return [path for path, entry in entries.items() if entry.type == kind]


def _check_top(source: str, entries: Entries) -> None:
    if entries[""].type not in ("file", "dir"):
        raise InvalidParams(f"{printable(source)} is neither a file nor a directory")


async def push(
    files: FileCalls, local: bytes, remote: str, exclude: str | Iterable[str]
) -> TransferReport:
    async with DiskThread() as disk:
        entries = await disk.run(list_tree, local, _matcher(exclude))
        _check_top(to_text(local), entries)
        there = await files.stat(remote)
        if remote.endswith("/") and not there:
            await files.call("fs.mkdir", remote, parents=True)
        if remote.endswith("/") or (there and there.is_dir):
            remote = _below(remote, _own_name(to_text(local)))

        async def push_link(path: str) -> None:
            target = encode_word(entries[path].target or "")
            await files.call("fs.symlink", _below(remote, path), target=target, force=True)

        async def push_file(path: str) -> None:
            host_path = os.path.join(local, to_bytes(path)) if path else local
            file = OutgoingFile(host_path, follow=not path)
            try:
                await _send_file(files, disk, file, _below(remote, path))
            finally:
                disk.clean_up(file.close)

        made = [at for at in _of_type(entries, "dir") if await _make_directory(files, remote, at)]
        await for_each(_of_type(entries, "file"), push_file, _FILES_AT_ONCE)
        await for_each(_of_type(entries, "symlink"), push_link, _FILES_AT_ONCE)
        for path in reversed(made):  # Last, since a mode may forbid writing.
            await files.call("fs.set", _below(remote, path), **_metadata(entries[path]))
    return _report(remote, entries)


def _metadata(entry: FileEntry) -> dict[str, Any]:
    """Without the set-id bits, since the copy has another owner."""
    return {"mode": entry.mode & 0o1777, "mtime_ns": entry.mtime_ns}


async def _make_directory(files: FileCalls, top: str, path: str) -> bool:
    """Gives False if it was there."""
    try:
        await files.call("fs.mkdir", _below(top, path))
    except AlreadyExists:
        if not (await files.existing(_below(top, path), follow=not path)).is_dir:
            raise NotADirectory(f"{printable(_below(top, path))} is not a directory") from None
        return False
    return True


async def _send_file(files: FileCalls, disk: DiskThread, file: OutgoingFile, remote: str) -> None:
    data = await disk.run(file.read, MAX_CHUNK_BYTES)
    entry, options = file.entry, {**_metadata(file.entry), "force": True}
    if not file.remaining:
        await files.call("fs.write", remote, body=data, needs="fs.force", **options)
        return
    upload = await files.upload(remote, files.time_for(entry.size), size=entry.size, **options)
    try:
        await upload.send(data)
        while file.remaining:
            await upload.send(await disk.run(file.read, 4 * MAX_CHUNK_BYTES))
        await upload.finish()
    finally:
        upload.cancel()


async def pull(
    files: FileCalls, remote: str, local: bytes, exclude: str | Iterable[str], max_bytes: int
) -> TransferReport:
    entries = await files.bounded("the listing", _list_remote(files, remote, _matcher(exclude)))
    _check_top(remote, entries)
    sizes = [entries[path].size for path in _of_type(entries, "file")]
    if sum(sizes) > max_bytes or min(sizes, default=0) < 0:
        raise TooLarge(f"{printable(remote)} has over {max_bytes} bytes; max_bytes raises that")
    spare_bytes = max_bytes - sum(sizes)

    async with DiskThread() as disk:
        local, destination = await disk.run(_place_on_host, local, _own_name(remote))

        async def pull_file(path: str) -> None:
            nonlocal spare_bytes
            entry, file = entries[path], IncomingFile(destination, path)
            download = await files.download(_below(remote, path), 0, files.time_for(entry.size))
            try:
                spare_bytes += entry.size  # It may have grown since it was listed.
                while data := await download.fetch():
                    if (spare_bytes := spare_bytes - len(data)) < 0:
                        raise TooLarge(f"{printable(remote)} has grown to over {max_bytes} bytes")
                    await disk.run(file.write, data)
                await disk.run(file.finish, entry)
            finally:
                download.cancel()
                disk.clean_up(file.discard)

        made = [
            at for at in _of_type(entries, "dir") if await disk.run(destination.make_directory, at)
        ]
        await for_each(_of_type(entries, "file"), pull_file, _FILES_AT_ONCE)
        for path in _of_type(entries, "symlink"):
            await disk.run(destination.make_link, path, entries[path])
        for path in reversed(made):
            await disk.run(destination.finish_directory, path, entries[path])
    return _report(os.fsdecode(local), entries)


async def _list_remote(
    files: FileCalls, top: str, is_wanted: Callable[[str, FileEntry], bool]
) -> Entries:
    """By path from `top`, whose own is empty."""
    entries = {"": await files.existing(top)}
    if entries[""].is_dir:
        prefix = posixpath.join(top, "")
        walker = Walker(files, skips_unreadable=False)
        below = await walker.descendants([prefix], lambda at, it: is_wanted(at[len(prefix) :], it))
        entries.update({path[len(prefix) :]: entry for path, entry in below.items()})
    if any(
        entry.type == "symlink" and "\0" in (entry.target or "\0") for entry in entries.values()
    ):
        raise BadReply("the agent listed a link with no valid target")
    return entries


def _place_on_host(local: bytes, name: str) -> tuple[bytes, HostDestination]:
    """A link at `local` is followed only if it is written with a slash: a pull may have made it."""
    if local.endswith(b"/"):
        os.makedirs(local, exist_ok=True)
    elif os.path.islink(local) or not os.path.isdir(local):
        return local, HostDestination(local, follows_top=False)
    if name:
        local = os.path.join(local, to_bytes(name))
    return local, HostDestination(local, follows_top=not name)
