import pytest
from rich.segment import Segment
from rich.style import Style
from textual.color import Color

from peon_tui.ui.few_colours import NearestColours


@pytest.mark.parametrize(
    ("style", "rounded"),
    [
        ("bold #8aa9ff on #2d323e", "bold color(111) on color(236)"),
        ("#262932 on #fcfbf8", "color(235) on color(231)"),
        ("red on default", "red on default"),
    ],
)
def test_tints_become_greys_and_the_terminals_own_colours_stay(style, rounded):
    [segment] = NearestColours().apply([Segment("a", Style.parse(style))], Color(0, 0, 0))
    assert segment == Segment("a", Style.parse(rounded))
