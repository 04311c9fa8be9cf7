"""Turns the blocks of a `DiffLayout` into rows, one block at a time. Long lines wrap."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import assert_never

from textual.cache import LRUCache

from peon_tui.api.drafts import Comment
from peon_tui.domain.diff import DiffFile
from peon_tui.domain.safe_text import printable, reveal_hidden
from peon_tui.ui.review.comments import anchors_of
from peon_tui.ui.review.layout import Code, DiffLayout, Heading, HunkStart, Remark
from peon_tui.ui.text.change_labels import change_counts, change_mark, change_name
from peon_tui.ui.text.frame_budget import FrameBudget
from peon_tui.ui.text.parts import blank_as
from peon_tui.ui.text.rows import Row, Span, Spans, width_of
from peon_tui.ui.text.wrap import wrap

_DIVIDER = Span("│", "faint")


class DiffRenderer:
    """Draws blocks for one width and one set of comments. Make another when either changes."""

    def __init__(
        self, diff_layout: DiffLayout, comments: Mapping[str, Comment], width: int
    ) -> None:
        self._diff_layout, self._comments, self._width = diff_layout, comments, width
        self._heights: LRUCache[int, int] = LRUCache(1024)
        self._finished: LRUCache[int, Sequence[Row]] = LRUCache(1024)

    def height(self, block: int) -> int:
        if (height := self._heights.get(block)) is None:
            height = self._heights[block] = len(self.rows(block, FrameBudget(0)))
        return height

    def rows(self, block: int, budget: FrameBudget) -> Sequence[Row]:
        """Draw a block as one row or more. The budget decides their colours, never their number."""
        if (rows := self._finished.get(block)) is None:
            rows = [*self._content(block, budget), *self._comments_under(block)]
            if not budget.fell_short:
                self._finished[block] = rows
        return rows

    def _content(self, block: int, budget: FrameBudget) -> list[Row]:
        file, width = self._diff_layout.file_at(block), self._width
        match content := self._diff_layout.blocks[block].content:
            case Heading():
                letter, style, _ = change_mark(file.change)
                lead = (Span(f" {letter} ", f"panel {style}"),)
                title = (
                    Span(change_name(file.change), "bold"),
                    Span(" "),
                    *change_counts(file.change),
                )
                return wrap(title, width, lead, (Span("   ", "panel"),), "panel")
            case Remark(text, style):
                return wrap([Span(text, style)], width, (Span("   "),))
            case HunkStart(paired_hunk):
                margin = Span("⋯".rjust(_digits(file)) + " ", "muted"), Span("  ")
                heading = Span(
                    reveal_hidden(paired_hunk.hunk.heading.rstrip("\r").expandtabs(4)), "muted"
                )
                return wrap([heading], width, margin, blank_as(margin))
            case Code(columns=(line,)):
                return _column(file, content, line, width, budget)
            case Code(columns=columns):
                half = (width - 1) // 2
                left = _column(file, content, columns[0], half, budget, "-")
                right = _column(file, content, columns[1], width - half - 1, budget)
                return [
                    Row((*_padded(old, half), _DIVIDER, *_padded(new, width - half - 1)))
                    for old, new in zip_longest(left, right, fillvalue=Row())
                ]
            case _:
                assert_never(content)

    def _comments_under(self, block: int) -> list[Row]:
        if not self._comments:
            return []
        margin = Span(" " * (_digits(self._diff_layout.file_at(block)) + 1))
        lead, hang = ((margin, Span(mark, "prompt accent bold")) for mark in ("❯ ", "  "))
        return [
            row
            for anchor in anchors_of(self._diff_layout, block)
            if (comment := self._comments.get(anchor))
            for row in wrap([Span(printable(comment.text))], self._width, lead, hang, "prompt")
        ]


def _column(
    file: DiffFile, code: Code, line: int | None, width: int, budget: FrameBudget, side: str = "+"
) -> list[Row]:
    if line is None or code.piece >= code.paired_hunk.pieces(line):
        return []
    return code.paired_hunk.rows(line, code.piece, width, _digits(file), budget, side)


def _digits(file: DiffFile) -> int:
    last = file.hunks[-1:]
    ends = [max(h.old_start + h.old_count, h.new_start + h.new_count) for h in last]
    return max(3, len(str(max(ends, default=0))))


def _padded(row: Row, width: int) -> Spans:
    """Turn a row into spans of exactly `width` cells, so that another can stand beside it."""
    spare = Span(" " * (width - width_of(row.lead) - width_of(row.spans)))
    return (
        *row.lead,
        *(Span(text, f"{row.fill} {style}") for text, style, _ in (*row.spans, spare)),
    )
