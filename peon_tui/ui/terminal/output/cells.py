"""The cells of the terminal's grid, and the pens that they are drawn with.

Pens and cells are shared and compared by identity, so two rows compare at the speed of C. One that
has dropped out of a cache merely looks changed, and is drawn again.
"""

import re
from functools import lru_cache

from rich.cells import split_graphemes
from rich.color import Color, ColorSystem
from rich.style import Style
from textual.strip import Strip

DEFAULT_FOREGROUND, DEFAULT_BACKGROUND = "39", "49"
ATTRIBUTES = {
    "bold": ("1", "22"),
    "dim": ("2", "22"),
    "italic": ("3", "23"),
    "underline": ("4", "24"),
    "blink": ("5", "25"),
    "reverse": ("7", "27"),
    "conceal": ("8", "28"),
    "strike": ("9", "29"),
    "overline": ("53", "55"),
}
"""The codes that turn each on and off."""
_SEEN_ON_A_SPACE = frozenset({"underline", "reverse", "strike", "overline"})

# All terminals agree on the width of these: Latin, Greek, Cyrillic, punctuation, arrows, boxes,
# ticks and braille take one cell; kana, common ideographs, Hangul and full-width forms take two.
_NARROW = (
    r" -~\xa0-\xac\xae-\u02ff\u0370-\u0482\u048a-\u052f\u2010-\u2027\u2030-\u205e"
    r"\u2190-\u22ff\u2500-\u25fc\u2713-\u2718\u276e\u276f\u2800-\u28ff"
)
_WIDE = r"\u3000-\u3029\u3041-\u3096\u30a1-\u30ff\u4e00-\u9fa5\uac00-\ud7a3\uff01-\uff60"
_ALL_NARROW = re.compile(f"[{_NARROW}]*").fullmatch
_AGREED = re.compile(f"[{_NARROW}{_WIDE}]?").fullmatch
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_CELLS_PER_PEN = 4096


class Pen:
    """Colours, as SGR codes, with attributes and a link. Get one from `pen`."""

    def __init__(
        self, foreground: str | None, background: str, attributes: frozenset[str], link: str
    ) -> None:
        self.foreground = foreground
        """None in the pen of a blank cell, for which any will do."""
        self.background, self.attributes, self.link = background, attributes, link
        self.marks_spaces = bool(link or attributes & _SEEN_ON_A_SPACE)
        self.cells = _Cells(self)

    @property
    def blank(self) -> "Cell":
        """The cell that shows only this pen's background."""
        return pen(None, self.background, frozenset(), "").cells[" "]


pen = lru_cache(maxsize=2048)(Pen)


class Cell:
    """A grapheme and its pen. The right half of a wide one has no text."""

    __slots__ = ("disputed", "pen", "text")

    def __init__(self, text: str, pen: Pen) -> None:
        self.text, self.pen = text, pen
        self.disputed = not _AGREED(text)
        """Whether some terminal may give it another width than Rich does."""


class _Cells(dict[str, Cell]):
    """The cells of one pen, by their text."""

    def __init__(self, pen: Pen) -> None:
        self._pen = pen

    def __missing__(self, text: str) -> Cell:
        if len(self) > _CELLS_PER_PEN:
            self.clear()
        own = self._pen
        is_blank = text == " " and own.foreground is not None and not own.marks_spaces
        cell = self[text] = own.blank if is_blank else Cell(text, own)
        return cell


def cells_of(strip: Strip, colours: ColorSystem) -> list[Cell]:
    """Give one cell for each column of a strip."""
    row: list[Cell] = []
    for text, style, _ in strip:
        cells = _pen_of(style, colours).cells
        if _ALL_NARROW(text):
            row += map(cells.__getitem__, text)
            continue
        text = _CONTROLS.sub("", text)
        for start, stop, width in split_graphemes(text)[0]:
            if width:
                row += [cells[text[start:stop]], *[cells[""]] * (width - 1)]
            elif row:  # The style changed between a letter and its accent.
                base = -1 if row[-1].text else -2
                row[base] = row[base].pen.cells[row[base].text + text[start:stop]]
    return row


@lru_cache(maxsize=4096)
def _pen_of(style: Style | None, colours: ColorSystem) -> Pen:
    style = style or Style.null()
    return pen(
        ";".join((style.color or Color.default()).downgrade(colours).get_ansi_codes()),
        ";".join((style.bgcolor or Color.default()).downgrade(colours).get_ansi_codes(False)),
        frozenset(name for name in ATTRIBUTES if getattr(style, name)),
        _CONTROLS.sub("", style.link or ""),
    )
