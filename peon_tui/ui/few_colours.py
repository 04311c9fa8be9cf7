"""For terminals of 256 colours, where Rich's rounding turns a faint tint into teal or navy."""

import math
from functools import lru_cache

from rich.color import Color as RichColor
from rich.color import ColorType
from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.filter import LineFilter

_FIXED = range(16, 256)
"""The first sixteen are whatever the user has made them."""

_DIFF_INKS = ("added", "removed", "added_words", "removed_words")
_ON_DARK, _ON_LIGHT = (22, 52, 28, 88), (194, 224, 157, 217)


def diff_tints(paper: Color) -> dict[str, Style]:
    """The nearest colour to a faint green or red is a grey, so a diff's are picked outright."""
    numbers = _ON_DARK if paper.brightness < 0.5 else _ON_LIGHT
    return {ink: Style(bgcolor=f"color({n})") for ink, n in zip(_DIFF_INKS, numbers, strict=True)}


class NearestColours(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(text, style and _rounded(style), code) for text, style, code in segments]


@lru_cache(maxsize=1024)
def _rounded(style: Style) -> Style:
    return style + Style.from_color(_nearest(style.color), _nearest(style.bgcolor))


@lru_cache(maxsize=1024)
def _nearest(colour: RichColor | None) -> RichColor | None:
    if colour is None or colour.type is not ColorType.TRUECOLOR:
        return colour
    wanted = colour.get_truecolor()
    return min(_choices(), key=lambda choice: math.dist(choice[1], wanted))[0]


@lru_cache(maxsize=1)
def _choices() -> list[tuple[RichColor, tuple[int, int, int]]]:
    return [(colour, colour.get_truecolor()) for colour in map(RichColor.from_ansi, _FIXED)]
