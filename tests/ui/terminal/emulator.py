"""A terminal emulator, whose screens compare as they would look."""

import re

import pyte

_BEYOND_PYTE = re.compile(r"\x1b\[[<>=?][\d;]*(?:[mu]|\$p)|\x1b\]8;.*?\x1b\\")
_UNFINISHED = re.compile(r"\x1b(\[[0-?]*\$?|\][^\x07\x1b]*\x1b?)?\Z")


class Emulator(pyte.Screen):
    def __init__(self, columns, rows, *, erases_in_colour=True, draws_as=None):
        """`draws_as` replaces characters, to stand for a terminal with other ideas of width."""
        super().__init__(columns, rows)
        self._stream, self._held = pyte.Stream(self), ""
        self._erases_in_colour, self._draws_as = erases_in_colour, draws_as or {}
        self.feed("\x1b[?7l")

    def feed(self, text):
        text = self._held + text
        end = unfinished.start() if (unfinished := _UNFINISHED.search(text)) else len(text)
        self._held = text[end:]
        self._stream.feed(_BEYOND_PYTE.sub("", text[:end]))

    def draw(self, text):
        """pyte would drop all that follows a joiner."""
        for piece in [text] if text.isascii() else text:
            super().draw(self._draws_as.get(piece, piece))

    def erase_characters(self, *arguments):
        assert self._erases_in_colour
        super().erase_characters(*arguments)

    def erase_in_line(self, *arguments):
        assert self._erases_in_colour
        super().erase_in_line(*arguments)

    def scribble(self):
        """Leave the screen, the cursor and the pen as another program might."""
        self.feed("".join(f"\x1b[{y}H\x1b[1;41m{'#' * self.columns}" for y in range(self.lines)))

    def text(self):
        return "\n".join("".join(cell[0] for cell in row) for row in self.picture())

    def picture(self):
        rows = (self.buffer[y] for y in range(self.lines))
        return [[_look(row[x]) for x in range(self.columns)] for row in rows]


def _look(cell):
    bare = cell.data == " " and not (cell.reverse or cell.underscore or cell.strikethrough)
    return (" ", cell.bg) if bare else cell
