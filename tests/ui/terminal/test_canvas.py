"""Whatever frames came before, the terminal shows what a full repaint would. Few bytes are sent."""

import random

import pytest
from rich.color import ColorSystem
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from textual.geometry import Offset, Size
from textual.strip import Strip

from peon_tui.ui.terminal.output.canvas import Canvas
from tests.ui.terminal.emulator import Emulator

WIDTH, HEIGHT, SIDEBAR = 44, 10, 8
CONSOLE = Console(color_system="truecolor", force_terminal=True)
STYLES = [
    Style.parse(style)
    for style in (
        "none",
        "#aabbcc on #101010",
        "bold #aabbcc on #101010",
        "italic #ff0000 on #101010",
        "underline #00ff00 on #303030",
        "reverse red",
        "strike bold on color(100)",
        "blue link https://example.com",
    )
]
WORDS = ["cache", "cached", "a", " ", "  ", " " * 12, "漢字", "字", "e\u0301", "─│", "λ"]
EMOJI = ["😀", "❤️", "👩‍👩‍👧", "🇫🇷", "👍🏽", "कि", "⚠"]
OTHER_WIDTHS = [{}, {"😀": "?", "⚠": "漢", "👩": "w"}, {"😀": "", "❤": "漢", "🇫": "漢"}]


def canvas(**options):
    options.setdefault("erases_in_colour", True)
    return Canvas(Size(WIDTH, HEIGHT), ColorSystem.TRUECOLOR, **options)


def line(text, width=WIDTH, style=STYLES[1]):
    return Strip([Segment(text, style)]).adjust_cell_length(width, style)


def sent(drawn, lines, x=0):
    for y, strip in enumerate(lines):
        drawn.put(x, y, strip)
    return drawn.update(Offset(0, 0))


def random_frames(seed, words):
    """Yield the rows of a sidebar, and of a text that scrolls and changes beside it."""
    rng = random.Random(seed)

    def row(width):
        pieces = [Segment(rng.choice(words), rng.choice(STYLES)) for _ in range(rng.randrange(14))]
        return Strip(pieces).adjust_cell_length(width, rng.choice(STYLES[:3]))

    side = [row(SIDEBAR) if y < seed % HEIGHT else line("", SIDEBAR) for y in range(HEIGHT)]
    text, top = [row(WIDTH - SIDEBAR) for _ in range(40)], 15
    for _ in range(25):
        top = max(0, min(30, top + rng.choice([0, 0, 1, 1, 2, -1, -3, 9])))
        y = top + rng.randrange(HEIGHT)
        kept = text[y].crop(0, rng.randrange(WIDTH - SIDEBAR))
        text[y] = Strip.join([kept, row(WIDTH - SIDEBAR - kept.cell_length)])
        if rng.random() < 0.3:
            side[rng.randrange(HEIGHT)] = row(SIDEBAR)
        yield side, [text[0], *text[top : top + HEIGHT - 2], text[1]]


def play(drawn, side, text):
    for y, strip in enumerate(side):
        drawn.put(0, y, strip)
    return sent(drawn, text, SIDEBAR)


@pytest.mark.parametrize("seed", range(6))
def test_the_terminal_shows_what_textual_would_have_drawn(seed):
    options = {"erases_in_colour": seed % 3 > 0}
    drawn, terminal = canvas(**options), Emulator(WIDTH, HEIGHT, **options)
    terminal.scribble()
    for side, text in random_frames(seed, WORDS):
        terminal.feed(play(drawn, side, text))
        expected = Emulator(WIDTH, HEIGHT)
        for y, strips in enumerate(zip(side, text, strict=True), 1):
            expected.feed(f"\x1b[{y}H{Strip.join(strips).render(CONSOLE)}")
        assert terminal.picture() == expected.picture()


@pytest.mark.parametrize("seed", range(6))
def test_a_terminal_that_disagrees_on_widths_keeps_nothing_of_earlier_frames(seed):
    widths = OTHER_WIDTHS[seed % 3]
    drawn, terminal = canvas(), Emulator(WIDTH, HEIGHT, draws_as=widths)
    for side, text in random_frames(seed, WORDS + EMOJI):
        terminal.feed(play(drawn, side, text))
        expected = Emulator(WIDTH, HEIGHT, draws_as=widths)
        expected.scribble()
        expected.feed(play(canvas(), side, text))
        assert terminal.picture() == expected.picture()


def test_a_disagreement_on_width_does_not_move_the_next_column():
    terminal = Emulator(WIDTH, HEIGHT)
    terminal.feed(sent(canvas(), [line("👩‍👩‍👧 family       next")]))
    assert terminal.picture()[0][16][0] == "n"


def test_a_strip_over_half_of_a_wide_character_blanks_the_other_half():
    drawn, terminal = canvas(), Emulator(WIDTH, HEIGHT)
    terminal.feed(sent(drawn, [line("漢字漢字")]) + sent(drawn, [line("abcd", 4)], x=1))
    assert terminal.text().startswith(" abcd 字")


def numbered(first):
    return [line(f"{n} {f'{n}word ' * 5}") for n in range(first, first + HEIGHT)]


def test_a_frame_that_changes_nothing_sends_nothing():
    sent(drawn := canvas(), numbered(0))
    assert sent(drawn, numbered(0)) == ""


def test_a_colour_is_sent_once():
    output = sent(drawn := canvas(), numbered(0)) + sent(drawn, numbered(50))
    assert output.count("38;2;") == output.count("48;2;") == 1


def test_only_the_word_that_changed_is_sent():
    sent(drawn := canvas(), [line("Working for 12s on the parser")] * HEIGHT)
    assert sent(drawn, [line("Working for 13s on the parser")]) == "\x1b[13G13s\x1b[1G"


@pytest.mark.parametrize(("first", "new"), [(21, "30word"), (19, "19word")])
def test_text_that_has_moved_is_scrolled_and_not_sent_again(first, new):
    sent(drawn := canvas(), numbered(20))
    output = sent(drawn, numbered(first))
    assert output.count("word") == output.count(new) == 5


def test_a_narrow_column_does_not_scroll_a_wide_one_with_it():
    sent(drawn := canvas(), numbered(0))
    sent(drawn, [line(f"{n}", 3) for n in range(HEIGHT)])
    assert "word" not in sent(drawn, [line(f"{n + 1}", 3) for n in range(HEIGHT)])


def test_dim_outlasts_the_end_of_bold():
    strip = Strip([Segment("a", Style(bold=True, dim=True)), Segment("b", Style(dim=True))])
    assert "\x1b[1;2ma\x1b[22;2mb" in sent(canvas(), [strip])


def test_a_link_ends_with_its_frame():
    output = sent(canvas(), [line("x" * WIDTH, style=STYLES[-1])] * HEIGHT)
    assert output.count("https://example.com") == 1
    assert "x" not in output.rpartition("\x1b]8;;\x1b\\")[2]
