"""Draws a file's diff with line numbers and highlighted code. Long lines wrap."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from peon_tui.domain.messages import FileDiff
from peon_tui.domain.safe_text import printable
from peon_tui.ui.text.frame_budget import FrameBudget
from peon_tui.ui.text.parts import BLOCK_CHARACTERS, clipped
from peon_tui.ui.text.rows import Row, Span, Spans
from peon_tui.ui.text.syntax import Highlighter
from peon_tui.ui.text.wrap import wrap

LEXED_TOGETHER = 500
"""Lines. The end of a huge hunk is not worth lexing all that comes before it."""

_HUNK = re.compile(r"@@(?: -(\d{1,9})(?:,\d+)? \+(\d{1,9})|$)")
"""A bare `@@` begins a hunk whose place in the file is unknown. Its lines get no numbers."""
_LINE_STYLES = {"+": ("success", "added"), "-": ("error", "removed"), " ": ("muted", "")}
_GOES_ON = "…"
_INSTEAD = {"string": "number", "success": "", "error": ""}
"""In a diff, green and red tell the side of a line, so its code may use neither."""


class DiffBody:
    """A `Body` with a block for each line. A line is looked into only when it is drawn."""

    def __init__(
        self, diff: FileDiff, clean: Callable[[str], str] = printable, limit: int | None = None
    ) -> None:
        """With a limit, only that many lines, each of them cut short."""
        self._diff, self._clean = diff, clean
        lines = diff.patch.removesuffix("\n").split("\n", limit or -1) if diff.patch else []
        if limit:
            lines = [clipped(line) for line in lines[:limit]]
        self._lines: list[str] = []
        signs = []
        for line in lines:
            sign = line[:1]
            if sign not in _LINE_STYLES and sign != "\\" and not _HUNK.match(line):
                sign, line = " ", f" {line}"
            signs.append(sign)
            self._lines.append(line[:BLOCK_CHARACTERS])
            if len(line) > BLOCK_CHARACTERS and sign in _LINE_STYLES:
                for start in range(BLOCK_CHARACTERS, len(line), BLOCK_CHARACTERS):
                    signs.append(_GOES_ON)
                    self._lines.append(sign + line[start : start + BLOCK_CHARACTERS])
        self._signs = "".join(signs)
        """One a line, so that a line's number is a matter of counting characters."""
        last_hunk = max(self._signs.rfind("@"), 0)
        highest = max(self._number(len(self), side, last_hunk) for side in "+-") - 1
        self._digits = max(3, len(str(highest)))
        self._highlighters: dict[tuple[int, str], Highlighter] = {}

    def __len__(self) -> int:
        return len(self._lines)

    def rows(self, block: int, width: int, budget: FrameBudget) -> Sequence[Row]:
        sign = self._lines[block][0]
        if sign not in _LINE_STYLES:
            remark = Span("⋮" if sign == "@" else self._clean(self._lines[block]), "muted")
            return wrap([remark], width, (Span(" " * (self._digits - 1)),)) if block else ()
        side, hunk = "-" if sign == "-" else "+", max(self._signs.rfind("@", 0, block), 0)
        numbered = self._signs[block] != _GOES_ON and self._lines[hunk] != "@@"
        number = str(self._number(block, side, hunk)) if numbered else ""
        first = block - (block - hunk) % LEXED_TOGETHER
        code = self._highlighter(first, side).line(block - first, budget)
        return line_rows(sign, number.rjust(self._digits), code, width)

    def text(self, block: int) -> str:
        return self._lines[block][1:] if self._signs[block] != "@" else ""

    def source(self, block: int) -> str:
        return self._diff.patch

    def _number(self, block: int, side: str, hunk: int) -> int:
        """In the old file for the side `-`, and in the new one for `+`."""
        header = _HUNK.match(self._lines[hunk]) if self._lines else None
        first = int(header[1 if side == "-" else 2]) if header and header[1] else 1
        return first + sum(self._signs.count(sign, hunk, block) for sign in (side, " "))

    def _highlighter(self, first: int, side: str) -> Highlighter:
        """Each side is lexed by itself, with the other's lines left blank."""
        if (first, side) not in self._highlighters:
            next_hunk = self._signs.find("@", first + 1, first + LEXED_TOGETHER)
            lines = self._lines[first : first + LEXED_TOGETHER if next_hunk < 0 else next_hunk]
            code = [self._clean(line[1:]) if line[0] in (side, " ") else "" for line in lines]
            self._highlighters[first, side] = Highlighter(self._diff.path, code)
        return self._highlighters[first, side]


def count_changes(diff: FileDiff) -> tuple[int, int]:
    """Lines added and removed."""
    return diff.patch.count("\n+"), diff.patch.count("\n-")


def change_spans(added: int, removed: int) -> Spans:
    counts = (Span(f" +{added}", "success"), added), (Span(f" −{removed}", "error"), removed)
    return tuple(span for span, lines in counts if lines)


@lru_cache(maxsize=512)
def line_rows(sign: str, label: str, code: Spans, width: int) -> list[Row]:
    style, fill = _LINE_STYLES[sign]
    lead = Span(f"{label} ", f"{fill} muted"), Span(f"{sign} ", f"{fill} {style}")
    code = tuple(span._replace(style=_without_side_colours(span.style)) for span in code)
    return wrap(code, width, lead, (Span(" " * (len(label) + 3), fill),), fill, code=True)


def _without_side_colours(style: str) -> str:
    return " ".join(filter(None, (_INSTEAD.get(name, name) for name in style.split())))
