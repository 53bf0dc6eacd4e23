"""A path in the guest, with the methods of `pathlib.Path`."""

from __future__ import annotations

from typing import Any

from ..errors import AlreadyExists, InvalidParams, IsADirectory, NotADirectory, printable
from ..paths import GuestPath, PathBase, text_of
from ..protocol.values import Data
from ..results import FileEntry
from .filesystem import AsyncFilesystem, parse_mode
from .tasks import Opening


class AsyncPath(PathBase):
    def __init__(self, filesystem: AsyncFilesystem, text: str) -> None:
        super().__init__(text)
        self._files = filesystem

    def _with_text(self, text: str) -> AsyncPath:
        return AsyncPath(self._files, text)

    async def read_text(self, encoding: str | None = None, errors: str | None = None) -> str:
        return await self._files.read(self, encoding=encoding or "utf-8", errors=errors or "strict")

    async def read_bytes(self) -> bytes:
        return await self._files.read_bytes(self)

    async def write_text(
        self, text: str, encoding: str | None = None, errors: str | None = None
    ) -> int:
        await self.write_bytes(text.encode(encoding or "utf-8", errors or "strict"))
        return len(text)

    async def write_bytes(self, data: Data) -> int:
        await self._files.write(self, data, parents=False)
        return len(data)

    def open(self, mode: str = "r", encoding: str | None = None) -> Opening[Any]:
        return Opening(self._files._open(self, *parse_mode(mode, encoding)))

    async def stat(self, *, follow_symlinks: bool = True) -> FileEntry:
        return await self._files.stat(self, follow_symlinks=follow_symlinks)

    async def exists(self) -> bool:
        return await self._files.exists(self)

    async def is_file(self) -> bool:
        return await self._type(follow=True) == "file"

    async def is_dir(self) -> bool:
        return await self._type(follow=True) == "dir"

    async def is_symlink(self) -> bool:
        return await self._type(follow=False) == "symlink"

    async def absolute(self) -> AsyncPath:
        return self._with_text(await self._files.calls.absolute(self))

    async def iterdir(self) -> list[AsyncPath]:
        return [self / entry.name for entry in await self._files.list(self)]

    async def glob(self, pattern: str) -> list[AsyncPath]:
        return list(
            map(self._with_text, await self._files.glob(pattern, self, include_hidden=True))
        )

    async def rglob(self, pattern: str) -> list[AsyncPath]:
        return await self.glob(f"**/{pattern}")

    async def mkdir(
        self, mode: int | None = None, parents: bool = False, exist_ok: bool = False
    ) -> None:
        if not await self.is_dir():
            await self._files.mkdir(self, mode=mode, parents=parents)
        elif not exist_ok:
            raise AlreadyExists(f"{printable(str(self))} exists")

    async def unlink(self, missing_ok: bool = False) -> None:
        if await self._type(follow=False) == "dir":
            raise IsADirectory(f"{printable(str(self))} is a directory")
        await self._files.remove(self, missing_ok=missing_ok)

    async def rmdir(self) -> None:
        if not (await self.stat(follow_symlinks=False)).is_dir:
            raise NotADirectory(f"{printable(str(self))} is not a directory")
        await self._files.remove(self)

    async def rename(self, target: GuestPath) -> AsyncPath:
        await self._files.rename(self, target)
        return self._with_text(text_of(target))

    async def symlink_to(self, target: GuestPath) -> None:
        await self._files.symlink(target, self)

    async def readlink(self) -> AsyncPath:
        if (target := (await self.stat(follow_symlinks=False)).target) is None:
            raise InvalidParams(f"{printable(str(self))} is not a symbolic link")
        return self._with_text(target)

    async def chmod(self, mode: int) -> None:
        await self._files.chmod(self, mode)

    async def _type(self, follow: bool) -> str | None:
        entry = await self._files.calls.stat(self, follow)
        return entry.type if entry else None
