"""Filters that adapt the theme to terminals of 256 or 16 colours.

Rich's own rounding turns a faint tint into teal or navy in the first, and into grey in the second.
"""

import colorsys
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

_DIFF_STYLES = ("added", "removed", "added_words", "removed_words")
_ON_DARK, _ON_LIGHT = (22, 52, 28, 88), (194, 224, 157, 217)

_BLACK, _GREY, _DARK_GREY, _WHITE = 0, 7, 8, 15
_TEXT_GREYS = {50: _BLACK, 120: _DARK_GREY, 200: _GREY, 256: _WHITE}
_BACKGROUND_GREYS = {70: _BLACK, 140: _DARK_GREY, 200: _GREY, 256: _WHITE}
"""By the level below which each is used."""
_HUES = (1, 3, 2, 6, 4, 5)
"""Red, yellow, green, cyan, blue and magenta."""
_LEAST_CHROMA, _BRIGHT = 40, 420


def diff_tints(backdrop: Color) -> dict[str, Style]:
    """Pick a diff's backgrounds outright, as the nearest colour to a faint green or red is grey."""
    numbers = _ON_DARK if backdrop.brightness < 0.5 else _ON_LIGHT
    return {
        style: Style(bgcolor=f"color({n})") for style, n in zip(_DIFF_STYLES, numbers, strict=True)
    }


class NearestColours(LineFilter):
    """Rounds each colour to the nearest of the 256."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(text, style and _rounded(style), code) for text, style, code in segments]


class SixteenColours(NearestColours):
    """Rounds each colour by its hue. With no tints, a diff's green and red go to its text."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(text, style and _by_hue(style), code) for text, style, code in segments]


_FILTERS: dict[str, list[NearestColours]] = {
    "256": [NearestColours()],
    "standard": [SixteenColours()],
}


def colour_filters(color_system: str | None) -> list[NearestColours]:
    """Choose the filters for one of Rich's colour systems."""
    return list(_FILTERS.get(color_system or "", ()))


@lru_cache(maxsize=1024)
def _by_hue(style: Style) -> Style:
    if style.bgcolor and (diff := _diff_styles().get(style.bgcolor.get_truecolor())):
        return style + diff
    backdrop = _one_of_sixteen(style.bgcolor, _BACKGROUND_GREYS)
    foreground = _one_of_sixteen(style.color, _TEXT_GREYS)
    if (
        foreground
        and backdrop
        and foreground.number is not None
        and foreground.number == backdrop.number
    ):
        foreground = RichColor.from_ansi(_BLACK if foreground.number >= _GREY else _WHITE)
    return style + Style.from_color(foreground, backdrop)


def _one_of_sixteen(colour: RichColor | None, greys: dict[int, int]) -> RichColor | None:
    if colour is None or colour.type in (ColorType.DEFAULT, ColorType.STANDARD):
        return colour
    rgb = colour.get_truecolor()
    if max(rgb) - min(rgb) < _LEAST_CHROMA:
        return RichColor.from_ansi(next(n for below, n in greys.items() if rgb.green < below))
    hue = colorsys.rgb_to_hsv(*rgb.normalized)[0]
    return RichColor.from_ansi(_HUES[round(hue * 6) % 6] + 8 * (sum(rgb) > _BRIGHT))


@lru_cache(maxsize=1)
def _diff_styles() -> dict[tuple[int, int, int], Style]:
    """Map each tint of `diff_tints` to a style in 16 colours. Changed words are in reverse."""
    return {
        RichColor.from_ansi(tint).get_truecolor(): Style(
            color=f"color({(green, red)[index % 2]})",
            bgcolor=f"color({backdrop})",
            reverse=index > 1 or None,
        )
        for tints, backdrop, green, red in ((_ON_DARK, _BLACK, 10, 9), (_ON_LIGHT, _WHITE, 2, 1))
        for index, tint in enumerate(tints)
    }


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
