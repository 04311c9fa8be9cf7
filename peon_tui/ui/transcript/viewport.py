"""Finds the rows of a thread that are on screen, without measuring the rest."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from peon_tui.ui.text.frame_budget import FrameBudget
from peon_tui.ui.text.parts import Part
from peon_tui.ui.text.rows import GAP, Row, width_of
from peon_tui.ui.text.scrolling import BEYOND, Scroller
from peon_tui.ui.transcript.outline import Outline


class Position(NamedTuple):
    """The address of a character. It means the same at any width, and while entries grow."""

    entry: int
    part: int = 0
    block: int = 0
    offset: int = GAP.start

    def at(self, offset: int) -> "Position":
        return Position(self.entry, self.part, self.block, offset)


START, END = Position(0), Position(BEYOND)


class PlacedRow(NamedTuple):
    """A row with its position in the thread."""

    place: Position
    part: Part
    rows: Sequence[Row]
    """All those of its block."""
    number: int

    @property
    def row(self) -> Row:
        return self.rows[self.number]

    @property
    def end(self) -> Position:
        """Where the next row of its block would begin."""
        row = self.row
        return self.place.at(row.start + max(1, len(row.text) + len(row.tail)))

    @property
    def begins_line(self) -> bool:
        """Whether it starts a line of text, and does not continue a wrapped one."""
        return self.number == 0 or self.rows[self.number - 1].tail == "\n"


class Viewport(Scroller[Position, PlacedRow]):
    """The scroller over a thread. Any method may raise `NotReady`, and then has changed nothing."""

    end, width = END, 0

    def __init__(self, outline: Outline, top: Position | None = None) -> None:
        self.outline = outline
        self.top = top
        """None while it follows the end of the thread."""

    def lines(self, budget: FrameBudget | None = None) -> list[PlacedRow]:
        """Lay out the rows on screen. Once the end is among them, the view follows it."""
        lines, more_below = self.window(self.top or END, budget)
        self.top = self.top if more_below else None
        return lines

    def scroll(self, rows: int) -> None:
        if lines := self.lines():
            self.top = self.moved(lines[0].place, rows)

    def hold(self) -> None:
        """Stop following, so that what is unfolded grows downward."""
        self.scroll(0)

    def show(self, place: Position, above: int) -> None:
        """Scroll so that a position is so many rows from the top."""
        self.top = self.moved(self.line_at(place).place, -above)

    def bring_into_view(self, place: Position) -> None:
        lines = self.lines()
        if lines and not lines[0].place <= place < lines[-1].end:
            self.show(place, 0 if place < lines[0].place else self.height - 1)

    def line_at(self, place: Position) -> PlacedRow:
        """Find the row that holds a position, or else the nearest. The thread must not be empty."""
        return next(self.walk(place, 1), None) or next(self.walk(END, -1))

    def text_between(self, start: Position, stop: Position) -> str:
        pieces = []
        for line in takewhile(lambda line: line.place < stop, self.walk(start, 1)):
            low = start.offset if line.place <= start else line.row.start
            high = stop.offset if stop < line.end else BEYOND
            pieces.append(line.row.copy(low, high))
        return "".join(pieces)

    def position_of(self, row: PlacedRow) -> Position:
        return row.place

    def walk(
        self, start: Position, direction: int, budget: FrameBudget | None = None
    ) -> Iterator[PlacedRow]:
        for entry in range(self.outline.pages.size)[start.entry :: direction]:
            parts = self.outline.parts(entry)
            first_part = start.part if entry == start.entry else None
            for number in range(len(parts))[first_part::direction]:
                first = start.block if (entry, number) == start[:2] else None
                part = parts[number]
                width = self.width - width_of(part.indent)
                for block in range(len(part.body))[first::direction]:
                    lines = _placed((entry, number, block), part, width, budget)
                    if block == first and direction > 0:
                        lines = lines[max(0, sum(line.place <= start for line in lines) - 1) :]
                    elif block == first:
                        lines = [line for line in lines if line.place < start]
                    yield from lines[::direction]

    def block(
        self, place: Position, part: Part, budget: FrameBudget | None = None
    ) -> list[PlacedRow]:
        """Lay out one block. Without a budget its code is left plain, which moves no row."""
        return _placed(place[:3], part, self.width - width_of(part.indent), budget)


def _placed(
    block: tuple[int, int, int], part: Part, width: int, budget: FrameBudget | None
) -> list[PlacedRow]:
    rows = part.body.rows(block[2], width, budget or FrameBudget(0))
    return [PlacedRow(Position(*block, row.start), part, rows, n) for n, row in enumerate(rows)]
