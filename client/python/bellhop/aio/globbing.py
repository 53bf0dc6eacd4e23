"""Walks a tree in the guest, and finds the paths that match a pattern."""

import fnmatch
import re
from collections.abc import Callable
from contextlib import suppress

from ..errors import InvalidParams, LinkLoop, NotADirectory, NotFound, PermissionDenied, TooLarge
from ..paths import join
from ..results import FileEntry
from .file_calls import FileCalls, ListingBudget
from .tasks import for_each

MAX_DEPTH = 128

_LISTINGS_AT_ONCE = 16
_MAX_ALTERNATIVES = 256
_UNREADABLE = (NotFound, NotADirectory, LinkLoop, PermissionDenied)

Entries = dict[str, FileEntry]  # By path.


class Walker:
    """Lists each directory once, several at a time."""

    def __init__(self, files: FileCalls, skips_unreadable: bool) -> None:
        self._files = files
        self._skips_unreadable = skips_unreadable
        self._budget = ListingBudget()
        self._listings: dict[str, list[FileEntry]] = {}

    async def children(self, directories: list[str]) -> Entries:
        await for_each(directories, self._list, _LISTINGS_AT_ONCE)
        return {join(at, entry.name): entry for at in directories for entry in self._listings[at]}

    async def descendants(
        self, directories: list[str], is_wanted: Callable[[str, FileEntry], bool]
    ) -> Entries:
        """Parents come before their children. It enters no link, and nothing that is unwanted."""
        found: Entries = {}
        for _ in range(MAX_DEPTH + 1):
            if not directories:
                return found
            level = await self.children(directories)
            level = {path: entry for path, entry in level.items() if is_wanted(path, entry)}
            found.update(level)
            directories = [path for path, entry in level.items() if entry.is_dir]
        raise TooLarge(f"the tree is over {MAX_DEPTH} directories deep")

    async def existing(self, paths: list[str], follow: bool = False) -> Entries:
        found: Entries = {}

        async def look(path: str) -> None:
            with suppress(*_UNREADABLE):
                found[path] = await self._files.existing(path, follow)

        await for_each(paths, look, _LISTINGS_AT_ONCE)
        return found

    async def _list(self, directory: str) -> None:
        if directory not in self._listings:
            self._listings[directory] = []
            with suppress(*(_UNREADABLE if self._skips_unreadable else ())):
                self._listings[directory] = await self._files.list(directory, self._budget)


def _expand_braces(pattern: str) -> list[str]:
    patterns = [pattern]
    for each in patterns:  # It grows meanwhile.
        if match := re.search(r"\{([^{}]*,[^{}]*)\}", each):
            patterns += [
                each[: match.start()] + word + each[match.end() :] for word in match[1].split(",")
            ]
        if len(patterns) > _MAX_ALTERNATIVES:
            raise InvalidParams("the pattern has too many alternatives", delivery="not_sent")
    return [each for each in patterns if not re.search(r"\{[^{}]*,[^{}]*\}", each)]


async def glob(files: FileCalls, pattern: str, root: str, shows: Callable[[str], bool]) -> Entries:
    """`shows` says whether a wildcard matches a name. A leading dot in the pattern overrides it."""
    if not pattern:
        raise InvalidParams("the pattern is empty", delivery="not_sent")
    await files.call("fs.list", root, limit=1)  # Only below the root is an error passed over.
    walker = Walker(files, skips_unreadable=True)
    found: Entries = {}
    for each in _expand_braces(pattern):
        matches = await _match(walker, each, "/" if each.startswith("/") else root, shows)
        if each.endswith("/"):
            links = [path for path, it in matches.items() if it.type == "symlink"]
            matches.update(await walker.existing(links, follow=True))
            matches = {path: it for path, it in matches.items() if it.is_dir}
        found.update(matches)
    return dict(sorted(found.items()))


async def _match(walker: Walker, pattern: str, root: str, shows: Callable[[str], bool]) -> Entries:
    parts = [part for part in pattern.split("/") if part not in ("", ".")]
    if parts and parts[0] == "~":
        root = parts.pop(0)
    places = [root]
    found: Entries | None = None  # None where `places` have not been seen to exist.
    for part in parts:
        if part == "**":
            found = await walker.descendants(places, lambda _, entry: shows(entry.name))
            places = list(dict.fromkeys(places + [at for at, it in found.items() if it.is_dir]))
        elif re.search(r"[*?[]", part):
            found = {
                path: entry
                for path, entry in (await walker.children(places)).items()
                if fnmatch.fnmatchcase(entry.name, part) and (part[0] == "." or shows(entry.name))
            }
            places = [path for path, entry in found.items() if entry.type in ("dir", "symlink")]
        else:
            found, places = None, [join(place, part) for place in places]
    return await walker.existing(places) if found is None else found
