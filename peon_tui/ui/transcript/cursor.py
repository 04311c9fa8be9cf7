"""The keyboard's cursor, which steps over whole lines, and the selection, by key or mouse."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

from rich.cells import split_graphemes

from peon_tui.ui.text.rows import text_of, width_of
from peon_tui.ui.transcript.viewport import START, PlacedRow, Position, Viewport


class Range(NamedTuple):
    """The text from one position up to another."""

    start: Position
    stop: Position

    def union(self, other: "Range") -> "Range":
        return Range(min(self.start, other.start), max(self.stop, other.stop))


class Link(NamedTuple):
    target: str
    range: Range


class Cursor:
    """Holds the cursor's line, the link chosen in it, and the selection."""

    def __init__(self, viewport: Viewport) -> None:
        self._viewport = viewport
        self.place: Position | None = None
        self.link: Link | None = None
        self.selection: Range | None = None
        self._anchor: Range | None = None

    def lines(self) -> list[PlacedRow]:
        """List the rows under the cursor.

        If it is off screen, it moves to the last line in view.
        """
        visible = self._viewport.lines()
        if not visible:
            return []
        if self.place is None or not visible[0].place <= self.place < visible[-1].end:
            stops = [line for line in visible if _is_stop(line)] or visible
            self.place, self.link = stops[0 if self.place == START else -1].place, None
        return self._whole_line(self._viewport.line_at(self.place))

    def put(self, place: Position) -> None:
        self._viewport.bring_into_view(place)
        self.place, self.link = place, None

    def step(self, direction: int, *, selecting: bool = False) -> None:
        if not (here := self.lines()):
            return
        if selecting and self.selection is None:
            self.anchor(_extent(here))
            self.extend(_extent(here))
            return
        viewport, origin = self._viewport, here[0].place
        ahead = viewport.walk(origin, direction)
        stops = (line for line in ahead if _is_stop(line) and line.place != origin)
        there = self._whole_line(next(stops, here[0]))
        viewport.bring_into_view(there[-1].place)
        self.put(there[0].place)
        if selecting:
            self.extend(_extent(there))
        else:
            self.selection = None

    def step_link(self, direction: int) -> None:
        links = list(links_in(self.lines()))[::direction]
        later = links[links.index(self.link) + 1 :] if self.link in links else links
        self.link = later[0] if later else None

    def anchor(self, range: Range) -> None:
        self._anchor, self.selection = range, None

    def extend(self, range: Range) -> None:
        self.selection = range.union(self._anchor or range)

    def select_around(self, line: PlacedRow, place: Position, *, whole_line: bool) -> None:
        if whole_line:
            self.selection = _extent(self._whole_line(line))
            return
        for word in re.finditer(r"[\w./~@:+-]*\w|\S", line.row.text):
            start, stop = (place.at(line.row.start + offset) for offset in word.span())
            if start <= place < stop:
                self.selection = Range(start, stop)

    def _whole_line(self, line: PlacedRow) -> list[PlacedRow]:
        block = self._viewport.block(line.place, line.part)
        first = max(each.number for each in block[: line.number + 1] if each.begins_line)
        return [block[first], *takewhile(lambda each: not each.begins_line, block[first + 1 :])]


def character_at(line: PlacedRow, column: int) -> Range:
    """Find the character in a column. Before or after the text, the range is empty."""
    row, place = line.row, line.place
    column -= width_of(line.part.indent + row.lead)
    if column < 0:
        return Range(place, place)
    for start, stop, cells in split_graphemes(row.text)[0]:
        if (column := column - cells) < 0:
            return Range(place.at(row.start + start), place.at(row.start + stop))
    return Range(end := place.at(row.start + len(row.text)), end)


def links_in(lines: Sequence[PlacedRow]) -> Iterator[Link]:
    for line in lines:
        offset = line.row.start
        for target, spans in groupby(line.row.spans, key=lambda span: span.link):
            start, offset = offset, offset + len(text_of(spans))
            if target:
                yield Link(target, Range(line.place.at(start), line.place.at(offset)))


def _is_stop(line: PlacedRow) -> bool:
    return line.begins_line and bool(line.row.text.strip())


def _extent(lines: Sequence[PlacedRow]) -> Range:
    last = lines[-1]
    return Range(lines[0].place, last.place.at(last.row.start + len(last.row.text)))
