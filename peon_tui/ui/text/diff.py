"""Draws the lines of a diff, numbered, highlighted and wrapped, wherever a diff is shown."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate

from peon_tui.domain.diff import Hunk, parse_hunks
from peon_tui.domain.messages import FileDiff
from peon_tui.domain.safe_text import printable
from peon_tui.ui.text.frame_budget import FrameBudget
from peon_tui.ui.text.parts import BLOCK_CHARACTERS, clipped
from peon_tui.ui.text.rows import Row, Span, Spans
from peon_tui.ui.text.syntax import Highlighter
from peon_tui.ui.text.wrap import wrap

LEXED_TOGETHER = 500
"""How many lines share a lexer. The end of a huge hunk is not worth lexing all before it."""

_LINE_STYLES = {"+": ("success", "added"), "-": ("error", "removed"), " ": ("muted", "")}
_REPLACED_STYLES = {"string": "number", "success": "", "error": ""}
"""In a diff, green and red tell the side of a line, so its code may use neither."""


class HunkRenderer:
    """Draws the lines of one hunk. A very long line is cut into pieces, each quick to lay out."""

    hides_return = False
    """Whether to leave out the carriage return at the end of a line."""

    def __init__(self, hunk: Hunk, path: str, clean: Callable[[str], str]) -> None:
        self.hunk, self.lines = hunk, hunk.lines
        self._path, self._clean = path, clean
        self._highlighters: dict[tuple[int, str], Highlighter] = {}

    def pieces(self, line: int) -> int:
        return max(1, -((1 - len(self.lines.rows[line])) // BLOCK_CHARACTERS))

    def text(self, line: int, piece: int = 0) -> str:
        row, start = self.lines.rows[line], 1 + piece * BLOCK_CHARACTERS
        stop = min(start + BLOCK_CHARACTERS, len(row) - (self.hides_return and row[-1] == "\r"))
        return self._clean(row[start:stop])

    def code(self, line: int, piece: int, budget: FrameBudget) -> Spans:
        """Highlight a piece. Each side is lexed by itself, with the other's lines left blank."""
        if piece:
            return (Span(self.text(line, piece)),)
        other, first = "+" if self.lines.signs[line] == "-" else "-", line - line % LEXED_TOGETHER
        if (highlighter := self._highlighters.get((first, other))) is None:
            if budget.spent:
                budget.fell_short = True
                return (Span(self.text(line)),)
            signs = enumerate(self.lines.signs[first : first + LEXED_TOGETHER], first)
            texts = ["" if sign == other else self.text(each) for each, sign in signs]
            highlighter = self._highlighters[first, other] = Highlighter(self._path, texts)
        return highlighter.line(line - first, budget)

    def rows(
        self, line: int, piece: int, width: int, digits: int, budget: FrameBudget, side: str = "+"
    ) -> list[Row]:
        """Lay out a piece. An unchanged line gets its number on the given side, `-` or `+`."""
        sign, label = self.lines.signs[line], ""
        if not piece and (self.hunk.old_start or self.hunk.new_start):
            label = str(self.lines.number(line, side if sign == " " else sign))
        return _line_rows(sign, label.rjust(digits), self.code(line, piece, budget), width)


class DiffBody:
    """A diff that an agent reported, as a `Body` with a block for each piece of each line."""

    def __init__(
        self, diff: FileDiff, clean: Callable[[str], str] = printable, limit: int | None = None
    ) -> None:
        """With a `limit`, it has only that many lines, each of them cut short."""
        self._diff, self._clean, patch = diff, clean, diff.patch
        if limit:
            patch = "\n".join(map(clipped, patch.split("\n", limit)[:limit]))
        # What comes before the first header is taken as a hunk at the top of the file.
        hunks = parse_hunks(b"@@ -1 +1 @@\n" + patch.encode(errors="replace"))
        self._hunks = [HunkRenderer(hunk, diff.path, clean) for hunk in hunks[not hunks[0].body :]]
        self._block_lines = list(map(_block_lines, self._hunks))
        self._starts = list(accumulate(map(len, self._block_lines), initial=0))
        ends = [h.lines.number(len(h.lines), side) for h in self._hunks[-1:] for side in "-+"]
        self._digits = max(3, len(str(max(ends, default=1) - 1)))

    def __len__(self) -> int:
        return self._starts[-1]

    def rows(self, block: int, width: int, budget: FrameBudget) -> Sequence[Row]:
        hunk, line, piece = self._locate(block)
        if line >= 0 and piece < hunk.pieces(line):
            return hunk.rows(line, piece, width, self._digits, budget)
        remark = Span(self.text(block) or "⋮", "muted")
        return wrap([remark], width, (Span(" " * (self._digits - 1)),)) if block else ()

    def text(self, block: int) -> str:
        hunk, line, piece = self._locate(block)
        if line >= 0 and piece < hunk.pieces(line):
            return hunk.text(line, piece)
        return self._clean(hunk.lines.notes.get(line, "")[:BLOCK_CHARACTERS])

    def source(self, block: int) -> str:
        return self._diff.patch

    def _locate(self, block: int) -> tuple[HunkRenderer, int, int]:
        """Find a block's hunk, line and piece. A note comes after the last piece of its line."""
        number = bisect_right(self._starts, block) - 1
        lines, at = self._block_lines[number], block - self._starts[number]
        return self._hunks[number], lines[at], at - bisect_left(lines, lines[at])


def _block_lines(hunk: HunkRenderer) -> Sequence[int]:
    """List the line that each block of a hunk belongs to, with -1 for its header."""
    lines, extra = range(-1, len(hunk.lines)), list(hunk.lines.notes)
    if max(map(len, hunk.lines.rows), default=0) > BLOCK_CHARACTERS:
        extra += (line for line in lines[1:] for _ in range(1, hunk.pieces(line)))
    return sorted([*lines, *extra]) if extra else lines


def count_changes(diff: FileDiff) -> tuple[int, int]:
    """Lines added and removed."""
    return diff.patch.count("\n+"), diff.patch.count("\n-")


def change_spans(added: int, removed: int) -> Spans:
    counts = (Span(f" +{added}", "success"), added), (Span(f" −{removed}", "error"), removed)
    return tuple(span for span, lines in counts if lines)


@lru_cache(maxsize=512)
def _line_rows(sign: str, label: str, code: Spans, width: int) -> list[Row]:
    style, fill = _LINE_STYLES[sign]
    lead = Span(f"{label} ", f"{fill} muted"), Span(f"{sign} ", f"{fill} {style}")
    code = tuple(span._replace(style=_without_side_colours(span.style)) for span in code)
    return wrap(code, width, lead, (Span(" " * (len(label) + 3), fill),), fill, code=True)


def _without_side_colours(style: str) -> str:
    return " ".join(filter(None, (_REPLACED_STYLES.get(name, name) for name in style.split())))
