"""A diff from a file's old and new text. It runs on the event loop, so its effort is bounded."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import Match, SequenceMatcher
from itertools import takewhile

from peon_tui.domain.messages import FileDiff

CONTEXT_LINES = 3
MAX_COMPARISONS = 150_000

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


def _changes(before: list[str], after: list[str]) -> list[_Change]:
    head = _shared(before, after)
    tail = _shared(reversed(before[head:]), reversed(after[head:]))
    old, new = before[head : len(before) - tail], after[head : len(after) - tail]
    try:
        steps = _BoundedMatcher(old, new).get_opcodes()
    except _TooCostly:
        return [(head, head + len(old), head, head + len(new))]
    return [(head + a, head + b, head + c, head + d) for tag, a, b, c, d in steps if tag != "equal"]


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


class _TooCostly(Exception):
    pass


class _BoundedMatcher(SequenceMatcher[str]):
    """Matching can take cubic time. This gives up first."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        self._allowance = MAX_COMPARISONS
        self._spend(2 * (len(old) + len(new)))
        super().__init__(None, old, new)
        counts = Counter(new)
        # In a long text, difflib passes over the lines that make up more than 1% of it.
        most = len(new) // 100 + 1 if len(new) >= 200 else len(new)
        self._costs = [1 + (counts[line] if counts[line] <= most else 0) for line in old]

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        self._spend(sum(self._costs[alo:ahi]))
        return super().find_longest_match(alo, ahi, blo, bhi)

    def _spend(self, comparisons: int) -> None:
        self._allowance -= comparisons
        if self._allowance < 0:
            raise _TooCostly
