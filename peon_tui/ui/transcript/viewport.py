"""Which rows are on screen. It walks out from one place, and never measures the whole thread."""

from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from peon_tui.ui.text.frame_budget import FrameBudget
from peon_tui.ui.text.parts import Part
from peon_tui.ui.text.rows import GAP, Row, width_of
from peon_tui.ui.transcript.outline import Outline

BEYOND = 1 << 62


class Position(NamedTuple):
    """A character's address. It means the same at any width, and while other entries grow."""

    entry: int
    part: int = 0
    block: int = 0
    offset: int = GAP.start

    def at(self, offset: int) -> "Position":
        return Position(self.entry, self.part, self.block, offset)


START, END = Position(0), Position(BEYOND)


class PlacedRow(NamedTuple):
    """A row where it stands in the thread."""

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
        """As opposed to going on from a row that was wrapped."""
        return self.number == 0 or self.rows[self.number - 1].tail == "\n"


class Viewport:
    """Any method may raise `NotReady`, and then has changed nothing."""

    def __init__(self, outline: Outline, top: Position | None = None) -> None:
        self.outline = outline
        self.top = top
        """None while it follows the end of the thread."""
        self.width = self.height = 0

    def lines(self, budget: FrameBudget | None = None) -> list[PlacedRow]:
        if self.top is not None:
            lines = list(islice(self.onward(self.top, budget), self.height + 1))
            if len(lines) > self.height:
                return lines[:-1]
        lines = list(islice(self.backward(END, budget), self.height))[::-1]
        self.top = None
        return lines

    def scroll(self, rows: int) -> None:
        if lines := self.lines():
            top = lines[0].place
            passed = self.backward(top) if rows < 0 else islice(self.onward(top), 1, None)
            self.top = [top, *(line.place for line in islice(passed, abs(rows)))][-1]

    def hold(self) -> None:
        """Stop following, so that what is unfolded grows downward."""
        self.scroll(0)

    def show(self, place: Position, above: int) -> None:
        """Put a place so many rows from the top."""
        earlier = islice(self.backward(self.line_at(place).place), above)
        self.top = [place, *(line.place for line in earlier)][-1]

    def bring_into_view(self, place: Position) -> None:
        lines = self.lines()
        if lines and not lines[0].place <= place < lines[-1].end:
            self.show(place, 0 if place < lines[0].place else self.height - 1)

    def line_at(self, place: Position) -> PlacedRow:
        """The row that holds a place, else the nearest. The thread must not be empty."""
        return next(self.onward(place), None) or next(self.backward(END))

    def text_between(self, start: Position, stop: Position) -> str:
        pieces = []
        for line in takewhile(lambda line: line.place < stop, self.onward(start)):
            low = start.offset if line.place <= start else line.row.start
            high = stop.offset if stop < line.end else BEYOND
            pieces.append(line.row.copy(low, high))
        return "".join(pieces)

    def onward(self, start: Position, budget: FrameBudget | None = None) -> Iterator[PlacedRow]:
        """From the row that holds `start`."""
        for entry in range(start.entry, self.outline.pages.size):
            parts = self.outline.parts(entry)
            for number in range(start.part if entry == start.entry else 0, len(parts)):
                first = start.block if (entry, number) == start[:2] else 0
                for block in range(first, len(parts[number].body)):
                    lines = self.block(Position(entry, number, block), parts[number], budget)
                    if (entry, number, block) == start[:3]:
                        passed = sum(line.place <= start for line in lines)
                        lines = lines[max(0, passed - 1) :]
                    yield from lines

    def backward(self, stop: Position, budget: FrameBudget | None = None) -> Iterator[PlacedRow]:
        """The rows that begin before `stop`, nearest first."""
        for entry in reversed(range(min(stop.entry + 1, self.outline.pages.size))):
            parts = self.outline.parts(entry)
            count = min(len(parts), stop.part + 1 if entry == stop.entry else BEYOND)
            for number in reversed(range(count)):
                limit = stop.block + 1 if (entry, number) == stop[:2] else BEYOND
                for block in reversed(range(min(limit, len(parts[number].body)))):
                    lines = self.block(Position(entry, number, block), parts[number], budget)
                    yield from (line for line in reversed(lines) if line.place < stop)

    def block(
        self, place: Position, part: Part, budget: FrameBudget | None = None
    ) -> list[PlacedRow]:
        """Without a budget code is left plain, which moves no row."""
        width = self.width - width_of(part.indent)
        rows = part.body.rows(place.block, width, budget or FrameBudget(0))
        return [
            PlacedRow(place.at(row.start), part, rows, number) for number, row in enumerate(rows)
        ]
