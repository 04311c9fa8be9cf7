"""Scrolling through text that is too long to measure. Only the rows passed over are laid out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

from peon_tui.ui.text.frame_budget import FrameBudget

P = TypeVar("P")
R = TypeVar("R")

WHEEL_ROWS = 3
BEYOND = 1 << 62
"""An index past the end of any text."""


class Scroller(ABC, Generic[P, R]):
    """A window on rows of type `R`, which are found by walking from a position of type `P`."""

    end: P
    """A position after the last row."""
    height = 1

    @abstractmethod
    def walk(self, start: P, direction: int, budget: FrameBudget | None = None) -> Iterator[R]:
        """Yield the rows from the one that holds `start` on, or for -1 those that begin before."""

    @abstractmethod
    def position_of(self, row: R) -> P: ...

    @property
    def page_rows(self) -> int:
        return max(1, self.height - 2)

    def moved(self, start: P, rows: int) -> P:
        """Find the position so many rows further down, or as far as the text goes."""
        passed = islice(self.walk(start, -1 if rows < 0 else 1), abs(rows) + (rows >= 0))
        return [start, *map(self.position_of, passed)][-1]

    def window(self, top: P, budget: FrameBudget | None = None) -> tuple[list[R], bool]:
        """Fill the window from `top`, or from higher near the end. Also says if more is below."""
        rows = list(islice(self.walk(top, 1, budget), self.height + 1))
        if len(rows) > self.height:
            return rows[:-1], True
        return list(islice(self.walk(self.end, -1, budget), self.height))[::-1], False


class BlockRow(NamedTuple):
    """The position of a row in a list of blocks."""

    block: int
    row: int = 0


class BlockScroller(Scroller[BlockRow, BlockRow]):
    """A scroller over a list of `blocks`, of which it knows only how many rows each one has."""

    end, top, blocks = BlockRow(BEYOND), BlockRow(0), 0

    def __init__(self, rows_in: Callable[[int], int]) -> None:
        self.rows_in = rows_in

    @property
    def visible(self) -> list[BlockRow]:
        return list(islice(self.walk(self.top, 1), self.height))

    def walk(
        self, start: BlockRow, direction: int, budget: FrameBudget | None = None
    ) -> Iterator[BlockRow]:
        for block in range(self.blocks)[start.block :: direction]:
            rows = range(self.rows_in(block))
            if block == start.block:
                first = min(start.row, len(rows) - 1)
                rows = rows[first:] if direction > 0 else rows[:first]
            yield from (BlockRow(block, row) for row in rows[::direction])

    def position_of(self, row: BlockRow) -> BlockRow:
        return row

    def view_from(self, top: BlockRow) -> list[BlockRow]:
        """Scroll to a position, and return the rows that are then in view."""
        rows, _ = self.window(top)
        self.top = rows[0] if rows else top
        return rows

    def scroll(self, rows: int) -> None:
        self.view_from(self.moved(self.top, rows))
