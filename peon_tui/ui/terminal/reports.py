"""Decodes what a terminal sends besides keys: the mouse, the focus, its size and its modes."""

import re

from textual import events
from textual._xterm_parser import XTermParser
from textual.message import Message

ALT_SENDS_ESCAPE = 1036
"""The mode without which xterm types `á` for Alt+A."""

_MOUSE = re.compile(r"\x1b\[<\d{1,3};-?\d{1,5};-?\d{1,5}[Mm]")
_MODE = re.compile(r"\x1b\[\?(?:2026|2048);\d\$y")
_SIZE = re.compile(r"\x1b\[48" + r";(\d{1,5})(?::[\d:]*)?" * 4 + "t")
_MOST_CELLS = 1_000_000


class AltTypesLetters(Message):
    """Reports that the terminal has the mode `ALT_SENDS_ESCAPE`, and that it is off."""


class ReportDecoder:
    """Turns one whole report into Textual's messages."""

    def __init__(self) -> None:
        # It is shown only whole, well-formed reports: other input can stop it for good.
        self._textual = XTermParser()

    def decode(self, sequence: str) -> list[Message]:
        if _MOUSE.fullmatch(sequence):
            event = self._textual.parse_mouse_code(sequence)
            return [event] if event else []
        if sequence in ("\x1b[I", "\x1b[O") or _MODE.fullmatch(sequence):
            return list(self._textual.feed(sequence))
        if sequence == f"\x1b[?{ALT_SENDS_ESCAPE};2$y":
            return [AltTypesLetters()]
        if size := _SIZE.fullmatch(sequence):
            return self._resized(*map(int, size.groups()))
        return []

    def _resized(self, rows: int, columns: int, height: int, width: int) -> list[Message]:
        if not 0 < rows * columns <= _MOST_CELLS:
            return []
        self._textual.terminal_size = (columns, rows)
        self._textual.terminal_pixel_size = (width, height)
        self._textual.mouse_pixels = bool(width and height)
        return [events.Resize.from_dimensions((columns, rows), (width, height))]
