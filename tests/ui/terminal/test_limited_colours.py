import pytest
from rich.segment import Segment
from rich.style import Style
from textual.color import Color

from peon_tui.ui.terminal.limited_colours import NearestColours, colour_filters
from peon_tui.ui.text.palette import Palette
from tests.ui.headless import run_app
from tests.ui.transcript.window import TranscriptApp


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


class InFewColours(TranscriptApp):
    def get_line_filters(self):
        return [NearestColours()]


@pytest.mark.parametrize("theme", ["peon-dark", "peon-light", "nord"])
async def test_added_rows_stay_green_and_removed_rows_red(theme):
    (app := InFewColours()).theme = theme
    async with run_app(app):
        names = ["added", "added_words", "removed", "removed_words"]
        segments = [Segment("a", Palette(app.view).style(style)) for style in names]
    rounded = NearestColours().apply(segments, Color(0, 0, 0))
    tints = [segment.style.bgcolor.get_truecolor() for segment in rounded]
    assert all(green > max(red, blue) for red, green, blue in tints[:2])
    assert all(red > max(green, blue) for red, green, blue in tints[2:])
    assert len(set(tints)) == 4


class InSixteenColours(TranscriptApp):
    def get_line_filters(self):
        return [*super().get_line_filters(), *colour_filters("standard")]


@pytest.mark.parametrize("theme", ["peon-dark", "peon-light", "nord"])
async def test_sixteen_colours_keep_a_diffs_green_and_red_and_all_text_legible(theme):
    (app := InSixteenColours()).theme = theme
    names = ["added keyword", "added added_words", "removed string", "removed removed_words"]
    names += ["", "muted", "faint", "selected", "match", "prompt accent"]
    async with run_app(app):
        segments = [Segment("a", Palette(app.view).style(style)) for style in names]
        for each in app.get_line_filters():
            segments = each.apply(segments, Color(0, 0, 0))
    styles = [segment.style for segment in segments]
    assert [style.color.number % 8 for style in styles[:4]] == [2, 2, 1, 1]
    assert all(16 > style.color.number != style.bgcolor.number < 16 for style in styles)
