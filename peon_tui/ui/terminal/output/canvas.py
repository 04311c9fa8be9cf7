"""Holds the cells that the terminal shows and those that it should, and gives the difference.

Few terminals can scroll only some columns, so whole rows are scrolled and whatever stood beside the
moved text is put back. That is done only when it leaves fewer cells to write.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from operator import is_not
from typing import NamedTuple

from rich.color import ColorSystem
from textual.geometry import Offset, Size
from textual.strip import Strip

from peon_tui.ui.terminal.output.cells import Cell, cells_of
from peon_tui.ui.terminal.output.encoder import PLAIN, Encoder

_UNKNOWN = Cell(" ", PLAIN)
"""It is the same as no cell of any frame."""
_REMEMBERED_STRIPS = 400
_SCROLL_COST = 25
"""In cells, which are about a byte each."""


class _Converted(NamedTuple):
    strip: Strip
    """Holding it keeps its id from being used again."""
    cells: list[Cell]
    text: str


class Canvas:
    """The grid of a terminal of one size. `put` strips on it, then send what `update` returns."""

    def __init__(self, size: Size, colours: ColorSystem, *, erases_in_colour: bool) -> None:
        self.size, self._colours, self._erases_in_colour = size, colours, erases_in_colour
        # A row is replaced and never changed, so the two grids can share it.
        self._wanted = [[PLAIN.blank] * size.width] * size.height
        self._unknown_row = [_UNKNOWN] * size.width
        self._converted: dict[int, _Converted] = {}
        self._texts: dict[tuple[int, int], str] = {}
        """The text of the strip last put at each place, by which scrolling is noticed."""
        self._replaced: dict[tuple[int, int], str] = {}
        """Those that other texts have replaced since the last update."""
        self.forget()

    def forget(self) -> None:
        """Assume nothing about what the terminal shows, so that the next update draws it all."""
        self._shown = [self._unknown_row] * self.size.height
        self._encoder = Encoder(self.size.width, erases_in_colour=self._erases_in_colour)

    def put(self, x: int, y: int, strip: Strip) -> None:
        _, cells, text = self._convert(strip)
        if (before := self._texts.get((x, y), "")) != text:
            self._replaced.setdefault((x, y), before)
            self._texts[x, y] = text
        old, stop = self._wanted[y], x + len(cells)
        if not cells or old[x:stop] == cells:
            return
        row = old.copy()
        row[x:stop] = cells
        # Half of a wide character cannot stay.
        if not old[x].text:
            row[x - 1] = row[x - 1].pen.cells[" "]
        for edge in (stop, len(old)):
            if edge < len(row) and not row[edge].text:
                half = edge if edge < len(old) else edge - 1
                row[half] = row[half].pen.cells[" "]
        del row[len(old) :]
        self._wanted[y] = row

    def update(self, cursor: Offset) -> str:
        """Give the sequences that bring the terminal up to date. They must all reach it."""
        if scroll := self._likeliest_scroll():
            self._scroll_if_cheaper(*scroll)
        self._replaced.clear()
        for y, (old, new) in enumerate(zip(self._shown, self._wanted, strict=True)):
            if old is not new and old != new:
                self._encoder.change_row(y, old, new)
        self._shown = self._wanted.copy()
        return self._encoder.finish(*self.size.clamp_offset(cursor))

    def _convert(self, strip: Strip) -> _Converted:
        if (known := self._converted.get(id(strip))) is None:
            if len(self._converted) >= _REMEMBERED_STRIPS:
                self._converted.clear()
            known = _Converted(strip, cells_of(strip, self._colours), strip.text.strip())
            self._converted[id(strip)] = known
        return known

    def _likeliest_scroll(self) -> tuple[int, int, int] | None:
        """Find the distance that most text has moved up, after the range of rows that it is in."""
        was_at = {(x, text): y for (x, y), text in self._replaced.items() if text}
        moves: defaultdict[int, list[int]] = defaultdict(list)
        for x, y in self._replaced:
            if (source := was_at.get((x, self._texts[x, y]), y)) != y:
                moves[source - y] += y, source
        if not moves:
            return None
        distance, rows = max(moves.items(), key=lambda move: len(move[1]))
        return min(rows), max(rows) + 1, distance

    def _scroll_if_cheaper(self, top: int, bottom: int, distance: int) -> None:
        shown, wanted = self._shown[top:bottom], self._wanted[top:bottom]
        exposed = [self._unknown_row] * abs(distance)
        moved = shown[distance:] + exposed if distance > 0 else exposed + shown[:distance]
        cost = _SCROLL_COST + sum(self._costs(moved, wanted))
        if any(otherwise > cost for otherwise in accumulate(self._costs(shown, wanted))):
            self._encoder.scroll(top, bottom, distance)
            self._shown[top:bottom] = moved

    def _costs(self, olds: list[list[Cell]], news: list[list[Cell]]) -> Iterable[int]:
        """Estimate the cells to write in each row that differs."""
        for old, new in zip(olds, news, strict=True):
            if old is self._unknown_row and self._erases_in_colour:
                yield sum(cell.pen.foreground is not None for cell in new)
            elif old != new:
                yield sum(map(is_not, old, new))
