"""The rows in view, the cursor and the selection. Nothing out of view is ever measured."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

MARGIN = 3
"""Rows kept in view beyond the cursor."""


class DiffPosition(NamedTuple):
    block: int
    row: int = 0


class DiffViewport:
    """The cursor is always in view, and moves by rows so that a tall block can be read."""

    def __init__(self, rows_in: Callable[[int], int]) -> None:
        self._rows_in = rows_in
        self.blocks, self.height = 0, 1
        self.top = self.cursor = DiffPosition(0)
        self.anchor: int | None = None
        """The block at which the selection began."""

    @property
    def places(self) -> list[DiffPosition]:
        return list(islice(self._walk(self.top, 1), self.height))

    @property
    def cursor_row(self) -> int:
        return sum(place < self.cursor for place in self.places)

    @property
    def selection(self) -> range:
        """Without one, the cursor's block."""
        ends = self.cursor.block, self.cursor.block if self.anchor is None else self.anchor
        return range(min(ends), max(ends) + 1)

    def step(self, rows: int, *, selecting: bool = False) -> None:
        self.point_at(self._moved(self.cursor, rows), selecting=selecting)
        margin = min(MARGIN, (self.height - 1) // 2)
        lowest = self._moved(self.cursor, margin + 1 - self.height)
        self._view_from(min(max(self.top, lowest), self._moved(self.cursor, -margin)))

    def point_at(self, place: DiffPosition, *, selecting: bool = False) -> None:
        if not selecting:
            self.anchor = None
        elif self.anchor is None:
            self.anchor = self.cursor.block
        self.cursor = place

    def page(self, direction: int) -> None:
        rows = direction * max(1, self.height - 2)
        self.point_at(self._moved(self.cursor, rows))
        self.scroll(rows)

    def scroll(self, rows: int) -> None:
        self._view_from(self._moved(self.top, rows))

    def go_to(self, block: int, row: int = 0) -> None:
        """Put the cursor on a block, and that as near to a row of the screen as may be."""
        self.point_at(DiffPosition(block))
        self._view_from(self._moved(self.cursor, -min(row, self.height - 1)))

    def go_to_end(self) -> None:
        self.go_to(self.blocks - 1)
        self.step(self._rows_in(self.blocks - 1))

    def _view_from(self, top: DiffPosition) -> None:
        self.top = top
        self.top = self._moved(top, len(self.places) - self.height)
        if places := self.places:
            self.cursor = min(max(self.cursor, places[0]), places[-1])

    def _walk(self, start: DiffPosition, direction: int) -> Iterator[DiffPosition]:
        block, row = start
        while 0 <= block < self.blocks:
            rows = range(self._rows_in(block))
            first = min(row, rows[-1]) if block == start.block else None
            yield from (DiffPosition(block, each) for each in rows[first::direction])
            block += direction

    def _moved(self, place: DiffPosition, rows: int) -> DiffPosition:
        *_, last = place, *islice(self._walk(place, 1 if rows > 0 else -1), abs(rows) + 1)
        return last
