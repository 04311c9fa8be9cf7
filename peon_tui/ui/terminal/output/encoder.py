"""Spells changes to the terminal's grid as escape sequences, repeating no colour.

It uses only what a VT220 had, besides colours and links. Autowrap must be off.
"""

import re
import zlib
from functools import lru_cache
from itertools import groupby
from operator import attrgetter, is_not

from peon_tui.ui.terminal.output.cells import (
    ATTRIBUTES,
    DEFAULT_BACKGROUND,
    DEFAULT_FOREGROUND,
    Cell,
    Pen,
    pen,
)

RESET_PEN = "\x1b[m"
PLAIN = pen(DEFAULT_FOREGROUND, DEFAULT_BACKGROUND, frozenset(), "")
_END_LINK = "\x1b]8;;\x1b\\"
_WORTH_ERASING = 10
"""So many spaces cost more than erasing them and moving on."""
# These read a row as one byte for each cell. Up to four cells cost less to write than to skip.
_CHANGES = re.compile(rb"\x01+(?:\x00{1,4}\x01+)*")
_PHRASES = re.compile(rb"\x01+(?:\x00\x01+)*")
_PEN, _TEXT, _DISPUTED = attrgetter("pen"), attrgetter("text"), attrgetter("disputed")


class Encoder:
    """Collects the sequences of a frame. It remembers the terminal's pen and cursor."""

    def __init__(self, width: int, *, erases_in_colour: bool) -> None:
        self._width, self._erases_in_colour = width, erases_in_colour
        self._pen = PLAIN
        self._x: int | None = None
        self._y: int | None = None
        self._output = [RESET_PEN]

    def finish(self, x: int, y: int) -> str:
        """Leave the cursor at a cell, and hand over all that was collected."""
        if self._pen.link:
            self._use(self._pen.blank.pen)
        self._move(x, y)
        text, self._output = "".join(self._output), []
        return text

    def scroll(self, top: int, bottom: int, rows: int) -> None:
        """Move the rows from `top` to before `bottom` up, or down if `rows` is negative.

        Deleting lines, unlike a line feed, puts nothing into any terminal's scrollback.
        """
        shift = f"\x1b[{abs(rows)}{'M' if rows > 0 else 'L'}"
        self._output.append(f"\x1b[{top + 1};{bottom}r\x1b[{top + 1}H{shift}\x1b[r")
        self._x = self._y = None

    def change_row(self, y: int, old: list[Cell], new: list[Cell]) -> None:
        """Turn one row into another."""
        agreed = _agreed_columns(old, new)
        for change in _CHANGES.finditer(bytes(map(is_not, old[:agreed], new))):
            start, stop = change.span()
            while start and _belong_together(new[start - 1], new[start]):
                start -= 1
            while stop < agreed and _belong_together(new[stop - 1], new[stop]):
                stop += 1
            self._write(start, y, new[start:stop])
        if old[agreed:] != new[agreed:]:
            self._write_disputed(agreed, y, new[agreed:])

    def _write_disputed(self, x: int, y: int, cells: list[Cell]) -> None:
        """Wipe the rest of a row, and write each of its phrases from the proper column.

        However wide the terminal makes a character, nothing older is left, and only the rest of
        that phrase is out of place.
        """
        self._write(x, y, [cell.pen.blank for cell in cells])
        inked = bytes(cell.pen.foreground is not None for cell in cells)
        for phrase in _PHRASES.finditer(inked):
            self._write(x + phrase.start(), y, cells[phrase.start() : phrase.end()])
            self._x = None

    def _write(self, x: int, y: int, cells: list[Cell]) -> None:
        for own, group in groupby(cells, _PEN):
            texts = list(map(_TEXT, group))
            self._move(x, y)
            self._use(own)
            x += len(texts)
            if own.foreground is None and len(texts) >= _WORTH_ERASING and self._erases_in_colour:
                self._output.append("\x1b[K" if x == self._width else f"\x1b[{len(texts)}X")
            else:
                self._output += texts
                self._x = x

    def _move(self, x: int, y: int) -> None:
        if y != self._y:
            self._output.append(f"\x1b[{y + 1};{x + 1}H" if x else f"\x1b[{y + 1}H")
        elif x != self._x:
            self._output.append(f"\x1b[{x + 1}G")
        self._x, self._y = x, y

    def _use(self, wanted: Pen) -> None:
        if wanted is not self._pen:
            sequence, self._pen = _change_pen(self._pen, wanted)
            self._output.append(sequence)


def _agreed_columns(old: list[Cell], new: list[Cell]) -> int:
    """Count the columns, from the left, that no character of disputed width can disturb."""
    first = min((bytes(map(_DISPUTED, row)) + b"\x01").index(1) for row in (old, new))
    if first == len(new):
        return first
    # The terminal may take it for an accent on the cell before.
    first = max(0, first - 1)
    while first and not (old[first].text and new[first].text):
        first -= 1
    return first


def _belong_together(left: Cell, right: Cell) -> bool:
    """Whether these are halves of a character, or letters of a word.

    Words are sent whole for the programs that read the output: screen readers, logs and `expect`.
    """
    pair = left.text + right.text
    return not right.text or (len(pair) == 2 and pair.isascii() and pair.isalnum())


@lru_cache(maxsize=4096)
def _change_pen(held: Pen, wanted: Pen) -> tuple[str, Pen]:
    """Give the sequence that changes the terminal's pen, and the pen that it then holds."""
    if wanted.foreground is None:
        attributes = frozenset() if held.marks_spaces else held.attributes
        wanted = pen(held.foreground, wanted.background, attributes, "")
    off = {ATTRIBUTES[name][1] for name in held.attributes - wanted.attributes}
    # One code turns off both bold and dim.
    kept = {name for name in held.attributes if ATTRIBUTES[name][1] not in off}
    codes = [*sorted(off), *sorted(ATTRIBUTES[name][0] for name in wanted.attributes - kept)]
    if wanted.foreground and wanted.foreground != held.foreground:
        codes.append(wanted.foreground)
    if wanted.background != held.background:
        codes.append(wanted.background)
    sequence = f"\x1b[{';'.join(codes)}m" if codes else ""
    if wanted.link != held.link:
        sequence += _start_link(wanted.link) if wanted.link else _END_LINK
    return sequence, wanted


def _start_link(address: str) -> str:
    """The id tells the terminal that pieces which were drawn apart are one link."""
    return f"\x1b]8;id={zlib.crc32(address.encode(errors='replace'))};{address}\x1b\\"
