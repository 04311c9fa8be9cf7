"""The layout of a diff, without a screen."""

import difflib

from hypothesis import given
from hypothesis import strategies as st

from peon_tui.domain.diff import Change, Diff, DiffFile, FileVersion
from peon_tui.ui.review.drawing import DiffRenderer
from peon_tui.ui.review.layout import Code, DiffLayout
from peon_tui.ui.review.viewport import DiffViewport
from peon_tui.ui.text.frame_budget import FrameBudget
from peon_tui.ui.text.rows import width_of
from peon_tui.ui.text.scrolling import BlockRow
from peon_tui.ui.text.word_diff import changed_words


def diff_of(old, new):
    patch = "\n".join(difflib.unified_diff(old, new, lineterm=""))
    change = Change(
        "a.py", "a.py", FileVersion("100644", "1"), FileVersion("100644", "2"), len(new), len(old)
    )
    return Diff([DiffFile(change, patch.encode())])


def code_rows(old, new, width=60, side_by_side=False):
    diff_layout = DiffLayout(diff_of(old, new), side_by_side=side_by_side)
    drawing = DiffRenderer(diff_layout, {}, width)
    code = [
        index for index, block in enumerate(diff_layout.blocks) if isinstance(block.content, Code)
    ]
    return [row for block in code for row in drawing.rows(block, FrameBudget())]


def inked_with(style, rows):
    return "".join(span.text for row in rows for span in row.spans if style in span.style.split())


def test_code_is_highlighted_and_changed_words_are_marked():
    rows = code_rows(["return wait(delay, 3)"], ["return clock.wait(delay, 5)"])
    assert inked_with("keyword", rows) == "returnreturn"
    assert (inked_with("removed_words", rows), inked_with("added_words", rows)) == ("3", "clock.5")


def test_a_hunk_that_begins_at_the_end_of_a_string_is_not_all_green():
    for side_by_side in (False, True):
        rows = code_rows(['"""', "x = 1"], ['"""', "x = 2"], side_by_side=side_by_side)
        assert (inked_with("string", rows), inked_with("removed_words", rows)) == ("", "1")


def test_unrelated_lines_have_no_words_marked():
    assert changed_words("import os", "total = price * count") == ((), ())


def test_a_carriage_return_shows_only_where_line_ends_differ():
    assert [row.text for row in code_rows(["a\r"], ["b\r"])] == ["a", "b"]
    assert [row.text for row in code_rows(["a\r"], ["a"])] == ["a‹\\r›", "a"]


def test_side_by_side_each_wrapped_line_hangs_under_its_own_indentation():
    rows = code_rows(["  one two three"], ["    one two four"], 37, side_by_side=True)
    assert [row.text.rstrip() for row in rows] == [
        "  1 -   one two   │  1 +     one two",
        "        three     │          four",
    ]


pieces = st.lists(st.sampled_from(["x", "界", " ", "\t", "x" * 700]), max_size=6).map("".join)


@given(pieces, pieces, st.integers(30, 200), st.booleans())
def test_no_character_is_cropped_and_no_row_overflows(old, new, width, side_by_side):
    rows = code_rows([f"-{old}"], [f"+{new}"], width, side_by_side)
    drawn = "".join(row.text for row in rows)
    assert all(drawn.count(letter) == (old + new).count(letter) for letter in "x界")
    assert all(width_of((*row.lead, *row.spans)) <= width for row in rows)


@given(
    st.lists(st.integers(1, 30), min_size=1, max_size=20),
    st.integers(1, 25),
    st.lists(st.tuples(st.sampled_from(["step", "scroll", "page"]), st.sampled_from([-1, 1, 3]))),
)
def test_the_cursor_stays_in_a_full_view_and_reaches_every_row(heights, height, moves):
    viewport = DiffViewport(heights.__getitem__)
    viewport.blocks, viewport.height = len(heights), height
    for move, amount in moves:
        getattr(viewport, move)(amount)
        assert viewport.cursor in viewport.visible
        assert len(viewport.visible) == min(height, sum(heights))
    viewport.go_to(0)
    for place in (
        BlockRow(block, row) for block, rows in enumerate(heights) for row in range(rows)
    ):
        assert viewport.cursor == place
        viewport.step(1)
