"""Estimates the scroll position in a thread whose height is never measured.

Every entry counts for a few units, and a long one that has been seen for one more a block.
"""

from collections.abc import Sequence

from peon_tui.ui.transcript.outline import Outline
from peon_tui.ui.transcript.viewport import PlacedRow, Position

ENTRY_UNITS = 3
REMEMBERED = 256


class Scrollbar:
    """Converts between positions in a thread and places on the bar's track."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._extra_units: dict[int, int] = {}

    def thumb(self, lines: Sequence[PlacedRow], height: int) -> range:
        """Find the rows of the track that stand for these lines."""
        first, last = self._units_before(lines[0].place), self._units_before(lines[-1].place) + 1
        total = max(self._units_before_entry(self._outline.pages.size), last)
        length = max(1, round(height * (last - first) / total))
        top = round((height - length) * first / max(1, total - (last - first)))
        return range(top, top + length)

    def place_at(self, fraction: float) -> Position:
        size = self._outline.pages.size
        units = int(fraction * self._units_before_entry(size))
        for entry, extra in sorted(self._extra_units.items()):
            if units < entry * ENTRY_UNITS:
                break
            if (inside := units - entry * ENTRY_UNITS) < extra:
                return self._block_at(entry, inside)
            units -= extra
        return Position(min(size, units // ENTRY_UNITS))

    def _block_at(self, entry: int, block: int) -> Position:
        for number, part in enumerate(self._outline.parts(entry)):
            if block < len(part.body):
                return Position(entry, number, block)
            block -= len(part.body)
        return Position(entry + 1)

    def _units_before(self, place: Position) -> int:
        sizes = [len(part.body) for part in self._outline.parts(place.entry)]
        self._extra_units.pop(place.entry, None)
        if sum(sizes) > ENTRY_UNITS:
            self._extra_units[place.entry] = sum(sizes) - ENTRY_UNITS
        if len(self._extra_units) > REMEMBERED:
            del self._extra_units[next(iter(self._extra_units))]
        return self._units_before_entry(place.entry) + sum(sizes[: place.part]) + place.block

    def _units_before_entry(self, index: int) -> int:
        extra = sum(units for entry, units in self._extra_units.items() if entry < index)
        return index * ENTRY_UNITS + extra
