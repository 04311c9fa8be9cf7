"""`@path` in a prompt: how it is written, and the search that completes it."""

import asyncio
import os
import re
from collections.abc import Callable, Iterator
from itertools import compress

from peon_tui.ui.composer.draft import CHIP
from peon_tui.ui.fuzzy import spread_out

UNFINISHED_MENTION = re.compile(rf"(?<![^\s(])@([^\s\"{CHIP}]*)\Z")
_MENTION = re.compile(rf'(?<![^\s(])@(?:"([^"\n]+)"|([^\s{CHIP}]+))')
_PUNCTUATION = ".,;:!?)'"
_MAX_MATCHES = 50
_PATHS_AT_ONCE = 5_000


def mention(path: str) -> str:
    return f'@"{path}"' if " " in path else f"@{path}"


def mentioned_files(text: str, folder: str) -> tuple[str, ...]:
    """Absolute paths. A word that names no file, such as a decorator, is no mention."""
    names = (
        name
        for quoted, bare in _MENTION.findall(text)
        for name in ([quoted] if quoted else [bare, bare.rstrip(_PUNCTUATION)])
    )
    paths = (os.path.normpath(os.path.join(folder, os.path.expanduser(name))) for name in names)
    return tuple(filter(os.path.isfile, dict.fromkeys(paths)))


class PathIndex:
    """Files and their folders. Build a large one off the loop."""

    def __init__(self, files: list[str]) -> None:
        folders: set[str] = set()
        for folder in {file.rpartition("/")[0] for file in files}:
            while folder and folder not in folders:
                folders.add(folder)
                folder = folder.rpartition("/")[0]
        paths = [*files, *(f"{folder}/" for folder in sorted(folders))]
        self._paths = sorted(filter(str.isprintable, paths), key=len)
        self._lowered = [path.lower() for path in self._paths]
        self._names = [path[path.rfind("/", 0, -1) + 1 :] for path in self._lowered]

    async def search(self, query: str) -> list[str]:
        """The best kind of match first, and then the shortest. The loop runs on meanwhile."""
        found: dict[str, None] = {}
        for texts, matches in self._kinds_of_match(query.lower()):
            for start in range(0, len(texts), _PATHS_AT_ONCE):
                batch = slice(start, start + _PATHS_AT_ONCE)
                found |= dict.fromkeys(compress(self._paths[batch], map(matches, texts[batch])))
                if len(found) >= _MAX_MATCHES:
                    return list(found)[:_MAX_MATCHES]
                await asyncio.sleep(0)
        return list(found)

    def _kinds_of_match(self, query: str) -> Iterator[tuple[list[str], Callable[[str], object]]]:
        whole = re.compile(re.escape(query))
        yield self._names, whole.match
        yield self._lowered, whole.search
        if query:
            yield self._names, spread_out(query).match
            yield self._lowered, spread_out(query).match
