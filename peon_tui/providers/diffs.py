"""Makes a patch from a file's old and new text, by patience diff.

It runs on the event loop. For a lock file of 6,000 lines it takes 3 ms, and difflib 290 ms.
"""

import io
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise, takewhile

from peon_tui.domain.messages import FileDiff

CONTEXT_LINES = 3
MAX_MATCHED_LINES = 20_000
_BLOCK = 1024

_Change = tuple[int, int, int, int]
"""A range of old lines, and the range of new lines that replaces it."""


def file_diff(path: str, old: str, new: str) -> FileDiff:
    """Make a patch from the old text to the new. For a vast change it is not the shortest."""
    head = _same_head(old, new)
    skipped, old, new = old.count("\n", 0, head), old[head:], new[head:]
    tail = _same_tail(old, new)
    old, new = old[: len(old) - tail], new[: len(new) - tail]
    counts = [text.count("\n") + (text[-1:] not in "\n") for text in (old, new)]
    if sum(counts) > MAX_MATCHED_LINES and old != new:
        header = _header(*((skipped, skipped + count) for count in counts))
        return FileDiff(path=path, patch=header + _marked("-", old) + _marked("+", new))

    before, after = _lines(old), _lines(new)
    hunks: list[list[_Change]] = []
    for change in _changes(before, after):
        if hunks and change[0] - hunks[-1][-1][1] <= 2 * CONTEXT_LINES:
            hunks[-1].append(change)
        else:
            hunks.append([change])
    patch = "".join(part for hunk in hunks for part in _hunk(before, after, hunk, skipped))
    return FileDiff(path=path, patch=patch)


def _same_head(old: str, new: str) -> int:
    """The length of leading lines that need not even be split, since no hunk can show them."""
    end = 0
    while end < len(old) and old[end : end + _BLOCK] == new[end : end + _BLOCK]:
        end += _BLOCK
    for _ in range(CONTEXT_LINES + 1):
        end = old.rfind("\n", 0, max(end, 0))
    return end + 1


def _same_tail(old: str, new: str) -> int:
    size = 0
    while size < len(old) and old[block := slice(-size - _BLOCK, -size or None)] == new[block]:
        size += _BLOCK
    start = max(len(old) - size, 0)
    for _ in range(CONTEXT_LINES + 1):
        start = old.find("\n", start) + 1 or len(old)
    return len(old) - start


def _lines(text: str) -> list[str]:
    # Not `splitlines`, which also breaks at form feeds and the like.
    return io.StringIO(text, newline="\n").readlines()


def _changes(before: list[str], after: list[str]) -> Iterator[_Change]:
    start, stop, new_start, new_stop = _trimmed(before, after, (0, len(before), 0, len(after)))
    old, new = before[start:stop], after[new_start:new_stop]
    for (a, c), (b, d) in pairwise([(-1, -1), *_anchors(old, new), (len(old), len(new))]):
        if old[a + 1 : b] != new[c + 1 : d]:
            gap = (start + a + 1, start + b, new_start + c + 1, new_start + d)
            yield _trimmed(before, after, gap)


def _trimmed(before: list[str], after: list[str], change: _Change) -> _Change:
    start, stop, new_start, new_stop = change
    old, new = before[start:stop], after[new_start:new_stop]
    head = _shared(old, new)
    tail = _shared(reversed(old[head:]), reversed(new[head:]))
    return start + head, stop - tail, new_start + head, new_stop - tail


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The places of the most lines that occur once on each side, and in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: place for place, line in enumerate(new) if in_new[line] == 1 == in_old[line]}
    pairs = [(place, places[line]) for place, line in enumerate(old) if line in places]
    ends: list[int] = []
    ranks = []
    for _, place in pairs:
        ranks.append(rank := bisect(ends, place))
        ends[rank : rank + 1] = [place]
    longest: list[tuple[int, int]] = []
    for pair, rank in zip(reversed(pairs), reversed(ranks), strict=True):
        if rank == len(ends) - len(longest) - 1:
            longest.append(pair)
    return longest[::-1]


def _shared(before: Iterable[str], after: Iterable[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, before, after)))


def _hunk(
    before: list[str], after: list[str], changes: list[_Change], skipped: int
) -> Iterator[str]:
    (first, _, new_first, _), (_, last, _, new_last) = changes[0], changes[-1]
    above, below = min(CONTEXT_LINES, first), min(CONTEXT_LINES, len(before) - last)
    top, bottom = skipped - above, skipped + below
    yield _header((top + first, bottom + last), (top + new_first, bottom + new_last))
    shown = first - above
    for start, stop, new_start, new_stop in changes:
        yield _marked(" ", "".join(before[shown:start]))
        yield _marked("-", "".join(before[start:stop]))
        yield _marked("+", "".join(after[new_start:new_stop]))
        shown = stop
    yield _marked(" ", "".join(before[last : last + below]))


def _header(*ranges: tuple[int, int]) -> str:
    old, new = (f"{start + (stop > start)},{stop - start}" for start, stop in ranges)
    return f"@@ -{old} +{new} @@\n"


def _marked(mark: str, lines: str) -> str:
    if not lines:
        return ""
    ending = "\n" if lines.endswith("\n") else "\n\\ No newline at end of file\n"
    return mark + lines.removesuffix("\n").replace("\n", f"\n{mark}") + ending
