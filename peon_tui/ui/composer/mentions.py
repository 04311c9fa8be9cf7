"""Writes and finds `@path` mentions in a prompt, and searches the paths that complete one."""

import asyncio
import re
from collections import defaultdict
from itertools import chain, islice

from peon_tui.domain.draft import CHIP
from peon_tui.ui.text.fuzzy import PREFIX, Matcher

UNFINISHED_MENTION = re.compile(rf"(?<![^\s(])@([^\s\"{CHIP}]*)\Z")
_MENTION = re.compile(rf'(?<![^\s(])@(?:"([^"\n]+)"|([^\s{CHIP}]+))')
_PUNCTUATION = ".,;:!?)'"
_MAX_MATCHES = 50
_PATHS_AT_ONCE = 5_000


def mention(path: str) -> str:
    return f'@"{path}"' if " " in path else f"@{path}"


def mentioned_names(text: str) -> tuple[str, ...]:
    """List what each `@` may name. Some of these are not files, such as a decorator."""
    names = (
        name
        for quoted, bare in _MENTION.findall(text)
        for name in ([quoted] if quoted else [bare, bare.rstrip(_PUNCTUATION)])
    )
    return tuple(dict.fromkeys(names))


class PathIndex:
    """A searchable list of files and their folders. Build a large one off the loop."""

    def __init__(self, files: list[str]) -> None:
        folders: set[str] = set()
        for folder in {file.rpartition("/")[0] for file in files}:
            while folder and folder not in folders:
                folders.add(folder)
                folder = folder.rpartition("/")[0]
        paths = [*files, *(f"{folder}/" for folder in sorted(folders))]
        self._paths = sorted(filter(str.isprintable, paths), key=len)

    async def search(self, query: str) -> list[str]:
        """Find paths, best match first and then the shortest. The loop runs on meanwhile."""
        if not query:
            return self._paths[:_MAX_MATCHES]
        matcher, ranked = Matcher(query), defaultdict[float, list[str]](list)
        for start in range(0, len(self._paths), _PATHS_AT_ONCE):
            for path in matcher.candidates(self._paths[start : start + _PATHS_AT_ONCE]):
                lower = path.lower()
                ranked[matcher.rank(lower[lower.rfind("/", 0, -1) + 1 :], lower)].append(path)
                if len(ranked[PREFIX]) == _MAX_MATCHES:
                    return ranked[PREFIX]
            await asyncio.sleep(0)
        return list(islice(chain(*(ranked[rank] for rank in sorted(ranked))), _MAX_MATCHES))
