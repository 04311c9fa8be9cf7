"""A diff from a file's old and new text.

It runs on the event loop, where difflib's cubic worst case will not do. This is a patience diff.
"""

import io
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise, takewhile

from peon_tui.domain.messages import FileDiff

CONTEXT_LINES = 3
MAX_MATCHED_LINES = 30_000

_Change = tuple[int, int, int, int]
"""A range of old lines, and the range of new lines that replaces it."""


def file_diff(path: str, old: str, new: str) -> FileDiff:
    """Always a true patch, though for a vast change not the shortest."""
    before, after = _lines(old), _lines(new)
    hunks: list[list[_Change]] = []
    for change in _changes(before, after):
        if hunks and change[0] - hunks[-1][-1][1] <= 2 * CONTEXT_LINES:
            hunks[-1].append(change)
        else:
            hunks.append([change])
    patch = "".join(part for hunk in hunks for part in _hunk(before, after, hunk))
    return FileDiff(path=path, patch=patch)


def _lines(text: str) -> list[str]:
    # Not `splitlines`, which also breaks at form feeds and the like.
    return io.StringIO(text, newline="\n").readlines()


def _changes(before: list[str], after: list[str]) -> Iterator[_Change]:
    start, stop, new_start, new_stop = _trimmed(before, after, (0, len(before), 0, len(after)))
    old, new = before[start:stop], after[new_start:new_stop]
    anchors = _anchors(old, new) if len(old) + len(new) <= MAX_MATCHED_LINES else []
    for (a, c), (b, d) in pairwise([(-1, -1), *anchors, (len(old), len(new))]):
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


def _hunk(before: list[str], after: list[str], changes: list[_Change]) -> Iterator[str]:
    (first, _, new_first, _), (_, last, _, new_last) = changes[0], changes[-1]
    above, below = min(CONTEXT_LINES, first), min(CONTEXT_LINES, len(before) - last)
    old_span = _span(first - above, last + below)
    yield f"@@ -{old_span} +{_span(new_first - above, new_last + below)} @@\n"
    shown = first - above
    for start, stop, new_start, new_stop in changes:
        yield _marked(" ", before[shown:start])
        yield _marked("-", before[start:stop])
        yield _marked("+", after[new_start:new_stop])
        shown = stop
    yield _marked(" ", before[last : last + below])


def _span(start: int, stop: int) -> str:
    return f"{start + 1 if stop > start else start},{stop - start}"


def _marked(mark: str, lines: list[str]) -> str:
    if not lines:
        return ""
    text = mark + mark.join(lines)
    return text if text.endswith("\n") else f"{text}\n\\ No newline at end of file\n"
