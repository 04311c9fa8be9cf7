from hypothesis import given
from hypothesis import strategies as st

from peon_tui.ui.text.parts import PlainText, TextFormat, excerpt
from peon_tui.ui.text.rows import Span, width_of
from peon_tui.ui.text.wrap import wrap
from tests.ui.transcript.memory import drawn, rows_of

PIECES = ["a", "word", " ", "  ", "\n", "日本", "e\u0301", "👩\u200d💻", "❤\ufe0f", "x" * 30]
texts = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)


def copied(rows):
    return "".join(row.copy(0, 10**9) for row in rows)


@given(texts, st.integers(2, 40), st.booleans())
def test_rows_fit_and_add_up_to_the_text(text, width, code):
    rows = wrap([Span(text)], width, code=code)
    assert copied(rows) == text + "\n"
    for row in rows:
        assert width_of(row.lead + row.spans) <= width
        assert text[row.start :].startswith(row.text)
        assert not row.text.startswith(("\u0301", "\u200d", "💻", "\ufe0f"))


def test_words_stay_whole_unless_longer_than_a_row():
    assert drawn(wrap([Span("a request to abcdefghijkl")], 8)) == [
        "a",
        "request",
        "to abcde",
        "fghijkl",
    ]


def test_deep_indentation_leaves_half_the_room_for_the_code():
    rows = wrap([Span(" " * 8 + "a bc de fg")], 10, code=True)
    assert drawn(rows) == ["        a", "    bc de", "    fg"]


def test_tabs_line_up_after_wide_characters_and_are_copied_as_tabs():
    rows = wrap([Span("日\tx\nabc\tx")], 20)
    assert drawn(rows) == ["日  x", "abc x"]
    assert copied(rows) == "日\tx\nabc\tx\n"


@given(st.lists(st.tuples(st.sampled_from(["x", "ab ", "line\n", "\n"]), st.integers(1, 1200))))
def test_a_long_text_loses_nothing_between_its_blocks(runs):
    text = "".join(piece * times for piece, times in runs[:3]) + "."
    assert copied(rows_of(PlainText(text, TextFormat(), text), 50)) == text + "\n"


def test_an_excerpt_says_what_it_leaves_out():
    assert excerpt("1\n2\n3", 1, 1) is None
    assert excerpt("1\n2\n3\n4", 1, 1) == ("1", "2 more lines", "4")
    head, omitted, tail = excerpt("a" + "x" * 9998 + "z", 1, 1)
    assert (head[0], omitted, tail[-1]) == ("a", "9,760 more characters", "z")
