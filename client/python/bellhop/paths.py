"""Paths in the guest, as text."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import TypeVar, Union

from .protocol.values import Word, to_text

AnyPath = TypeVar("AnyPath", bound="PathBase")


class PathBase:
    """What `Path` and `AsyncPath` do without the guest.

    It is not an `os.PathLike`, so that it cannot open a file of the host's by mistake.
    """

    def __init__(self, text: str) -> None:
        self._text = text

    def _with_text(self: AnyPath, text: str) -> AnyPath:
        raise NotImplementedError

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._text!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PathBase) and self._pure == other._pure

    def __lt__(self, other: PathBase) -> bool:
        return self._pure < other._pure

    def __hash__(self) -> int:
        return hash(self._pure)

    def __truediv__(self: AnyPath, name: GuestPath) -> AnyPath:
        return self._with_text(posixpath.join(self._text, text_of(name)))

    @property
    def _pure(self) -> PurePosixPath:
        return PurePosixPath(self._text)

    @property
    def name(self) -> str:
        return self._pure.name

    @property
    def stem(self) -> str:
        return self._pure.stem

    @property
    def suffix(self) -> str:
        return self._pure.suffix

    @property
    def parent(self: AnyPath) -> AnyPath:
        # Not the pure path's, which would turn the directory `./~` into the home.
        return self._with_text(posixpath.dirname(self._text.rstrip("/") or "/") or ".")

    def with_name(self: AnyPath, name: str) -> AnyPath:
        return self.parent / self._pure.with_name(name).name

    def with_suffix(self: AnyPath, suffix: str) -> AnyPath:
        return self.parent / self._pure.with_suffix(suffix).name


GuestPath = Union[Word, PathBase]


def text_of(path: GuestPath) -> str:
    return str(path) if isinstance(path, PathBase) else to_text(path)


def join(directory: str, name: str) -> str:
    """Leaves out a leading `./`, unless the agent would then take the name for a home."""
    is_plain = directory == "." and not name.startswith("~")
    return name if is_plain else posixpath.join(directory, name)


@dataclass(frozen=True)
class Context:
    """Whom calls act as, and where relative paths start. None leaves that to the agent."""

    user: str | None = None
    workdir: str | None = None

    def resolve(self, path: GuestPath) -> str:
        text = text_of(path)
        if self.workdir is None or not text or text.partition("/")[0] == "~":
            return text
        return posixpath.join(self.workdir, text)
