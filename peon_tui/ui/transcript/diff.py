"""Draws a file's diff with line numbers and highlighted code. Long lines wrap."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from peon_tui.domain.messages import FileDiff
from peon_tui.domain.plain import printable
from peon_tui.ui.transcript.parts import BLOCK_CHARACTERS
from peon_tui.ui.transcript.patience import Budget
from peon_tui.ui.transcript.rows import Row, Span, Spans
from peon_tui.ui.transcript.syntax import Highlighter
from peon_tui.ui.transcript.wrap import wrap

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})")
_INKS = {"+": ("success", "added"), "-": ("error", "removed"), " ": ("muted", "")}


class DiffLine(NamedTuple):
    sign: str
    """`+`, `-` or a space; `@` between hunks; a backslash for git's remark on a final newline."""
    number: int | None
    """In the new file, or in the old one if removed. None for the rest of a very long line."""
    text: str
    side: Highlighter | None = None
    position: int = 0
    """Among the lines of its side of the hunk."""


class Diff:
    """A `Body` with a block for each line. The patch is read only as far as is asked for."""

    def __init__(
        self, diff: FileDiff, clean: Callable[[str], str] = printable, limit: int | None = None
    ) -> None:
        """With a limit, only that many lines, each of them cut short."""
        self._diff = diff
        raw = diff.patch.removesuffix("\n").split("\n", limit or -1)[:limit] if diff.patch else []
        self.lines = _parse([line[: limit and BLOCK_CHARACTERS // 2] for line in raw], diff, clean)
        self._digits = max(3, len(str(max((line.number or 0 for line in self.lines), default=0))))

    def __len__(self) -> int:
        return len(self.lines)

    def rows(self, block: int, width: int, budget: Budget) -> Sequence[Row]:
        sign, number, text, side, position = self.lines[block]
        if side is None:
            return wrap([Span(text, "muted")], width, (Span(" " * (self._digits - 1)),))
        label = str("" if number is None else number).rjust(self._digits)
        return _line_rows(sign, label, side.line(position, budget), width)

    def text(self, block: int) -> str:
        return self.lines[block].text

    def source(self, block: int) -> str:
        return self._diff.patch


def diff_rows(diff: FileDiff, width: int, clean: Callable[[str], str] = printable) -> list[Row]:
    """All rows at once. To show a long diff, ask a `Diff` for the blocks that are visible."""
    body, budget = Diff(diff, clean), Budget()
    return [row for block in range(len(body)) for row in body.rows(block, width, budget)]


def count_changes(diff: FileDiff) -> tuple[int, int]:
    """Lines added and removed."""
    return diff.patch.count("\n+"), diff.patch.count("\n-")


def change_spans(added: int, removed: int) -> Spans:
    counts = (Span(f" +{added}", "success"), added), (Span(f" −{removed}", "error"), removed)
    return tuple(span for span, lines in counts if lines)


@lru_cache(maxsize=512)
def _line_rows(sign: str, label: str, code: Spans, width: int) -> list[Row]:
    ink, fill = _INKS[sign]
    lead = Span(f"{label} ", f"{fill} muted"), Span(f"{sign} ", f"{fill} {ink}")
    return wrap(code, width, lead, (Span(" " * (len(label) + 3), fill),), fill)


def _parse(patch: list[str], diff: FileDiff, clean: Callable[[str], str]) -> list[DiffLine]:
    lines: list[DiffLine] = []
    old = new = 1
    before: list[str] = []
    after: list[str] = []
    old_side, new_side = Highlighter(diff.path, before), Highlighter(diff.path, after)
    for line in patch:
        sign = line[:1]
        if sign == "@" and (hunk := _HUNK.match(line)):
            old, new, before, after = int(hunk[1]), int(hunk[2]), [], []
            old_side, new_side = Highlighter(diff.path, before), Highlighter(diff.path, after)
            if lines:
                lines.append(DiffLine("@", None, "⋮"))
            continue
        if sign == "\\":
            lines.append(DiffLine(sign, None, clean(line[:BLOCK_CHARACTERS])))
            continue
        sign, text = (sign, clean(line[1:])) if sign in _INKS else (" ", clean(line))
        number, side, code = (old, old_side, before) if sign == "-" else (new, new_side, after)
        for start in range(0, len(text) or 1, BLOCK_CHARACTERS):
            piece = text[start : start + BLOCK_CHARACTERS]
            lines.append(DiffLine(sign, None if start else number, piece, side, len(code)))
            code.append(piece)
            if sign == " ":
                before.append(piece)
        old, new = old + (sign != "+"), new + (sign != "-")
    return lines
