"""Turns a command's output into spans, with its colours, and progress bars at their last state."""

import re
from collections.abc import Iterator

from peon_tui.domain.safe_text import printable
from peon_tui.ui.text.links import linked
from peon_tui.ui.text.rows import Span

_GRAPHICS = re.compile(r"\x1b\[([0-9;]{0,40})m")
_EXTENDED_COLOUR = re.compile(r"\b[345]8;(?:5;\d*|2;\d*;\d*;\d*)")
_OVERWRITTEN = re.compile(r"^[^\n]*\r(?=[^\r\n])", re.MULTILINE)
_COLOURS = {"1": "error", "2": "success", "3": "warning", "4": "accent", "5": "accent", "6": "name"}


def terminal_spans(text: str, style: str) -> Iterator[Span]:
    """Split output into spans in the theme's colours. All other control codes are dropped."""
    colour, bold = "", False
    for position, piece in enumerate(_GRAPHICS.split(_OVERWRITTEN.sub("", text))):
        if position % 2 == 0:
            yield from linked(printable(piece), f"{colour or style}{' bold' * bold}")
            continue
        for code in _EXTENDED_COLOUR.sub("38", piece).split(";"):
            match list(code.lstrip("0")):
                case []:
                    colour, bold = "", False
                case ["1"] | ["2", "2"] as weight:
                    bold = weight == ["1"]
                case ["3" | "9", number]:
                    colour = _COLOURS.get(number, "")
