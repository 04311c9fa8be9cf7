"""Turns the rows on screen into Textual's strips, reusing those of the last frame."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from textual.strip import Strip
from textual.widget import Widget

from peon_tui.ui.text.palette import Palette
from peon_tui.ui.text.rows import Row, Span, Spans, restyled

GUTTER = 1
"""The cursor's column, on the left."""
RIGHT_EDGE = 2
"""A space, and the scroll bar's column."""

Mark = tuple[int, int, str]
"""A style over the characters between two offsets of a row."""


class StyledRow(NamedTuple):
    """A row with all else that decides how it looks: indent, marks, cursor and scroll bar."""

    row: Row
    indent: Spans = ()
    marks: tuple[Mark, ...] = ()
    under_cursor: bool = False
    bar: Span | None = None


class Painter:
    """Makes strips for one theme and one width. Make another when either changes."""

    def __init__(self, widget: Widget, width: int) -> None:
        self._palette, self._width = Palette(widget), width
        self._filters, self._background = widget.get_line_filters(), widget.background_colors[1]
        self._strips: dict[StyledRow, Strip] = {}

    def paint(self, lines: Sequence[StyledRow]) -> list[Strip]:
        """Make a strip for each row.

        An unchanged row gets the same one, with Textual's caches in it.
        """
        known, self._strips = self._strips, {}
        return [self._strips.setdefault(row, known.get(row) or self._strip(row)) for row in lines]

    def _strip(self, line: StyledRow) -> Strip:
        gutter = Span("▌", "accent") if line.under_cursor else Span(" ")
        row = line.row._replace(
            spans=_marked(line.row.spans, line.marks), lead=(gutter, *line.indent, *line.row.lead)
        )
        segments = self._palette.row(row, max(0, self._width - RIGHT_EDGE))
        segments += self._palette.segments([Span(" "), line.bar or Span(" ")][-self._width :])
        strip = Strip(segments, self._width).simplify()
        for line_filter in self._filters:
            strip = strip.apply_filter(line_filter, self._background)
        return strip


def _marked(spans: Spans, marks: Iterable[Mark]) -> Spans:
    for start, stop, style in marks:
        spans = restyled(spans, start, stop, style)
    return spans
