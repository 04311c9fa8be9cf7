from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from peon_tui.ui.desktop.open_file import arguments_for
from peon_tui.ui.dialogs.picker import Item, matching
from peon_tui.ui.dialogs.usage import chart
from peon_tui.ui.pane.grid import columns_for
from peon_tui.ui.text import formatting
from peon_tui.ui.widgets.bar import justify, styled

TEXT = st.text("ab []/漢\x1b\t\n$", max_size=40)


def test_amounts_keep_to_a_few_characters():
    numbers = [0, 999, 1000, 1249, 9_960, 48_200, 999_600, 3_500_000]
    assert " ".join(map(formatting.amount, numbers)) == "0 999 1.0k 1.2k 10k 48k 1.0M 3.5M"


def test_times():
    assert [formatting.stopwatch(s) for s in (-1, 42.9, 3725)] == ["0:00", "0:42", "1:02:05"]
    now = datetime(2026, 3, 9, 0, 30).timestamp()
    past = [formatting.past(now - hours * 3600, now) for hours in (0.25, 1, 72, 24 * 365)]
    assert past == ["00:15", "yesterday", "6 Mar", "Mar 2025"]


@given(TEXT, TEXT, st.integers(0, 60))
def test_a_line_is_exactly_as_wide_as_asked(left, right, width):
    assert justify(styled(left), styled(right), width).cell_length == width


@given(TEXT, st.data())
def test_any_letters_of_a_title_in_order_find_it(title, data):
    item = Item(1, styled(title))
    query = "".join(c for c in item.label.plain if data.draw(st.booleans()))
    assert matching([item], query) == [item]


def test_whole_words_rank_above_scattered_letters():
    titles = ["red tree", "entry: pretry", "Fix retry", "unrelated", "re-try"]
    found = matching([Item(title, styled(title)) for title in titles], "retry")
    assert [item.value for item in found] == ["Fix retry", "entry: pretry", "re-try"]


def test_the_chart_shows_even_the_least_use():
    assert chart([0, 1, 1000])[-1] == "   ▁▁ ██ "
    assert chart([0, 1, 1000])[0] == "      ██ "


@pytest.mark.parametrize(
    ("panes", "width", "columns"), [(1, 20, 1), (2, 80, 2), (2, 60, 1), (4, 128, 2), (3, 200, 3)]
)
def test_panes_share_the_width(panes, width, columns):
    assert columns_for(panes, width) == columns


def test_each_editor_is_given_the_line_in_its_own_way():
    assert arguments_for("nvim", "/a.py", 3) == ["+3", "/a.py"]
    assert arguments_for("/usr/bin/code --wait", "/a.py", 3) == ["--goto", "/a.py:3"]
    assert arguments_for("hx", "/a.py", 3) == ["/a.py:3"]
    assert arguments_for("nvim", "/a.py", None) == ["/a.py"]
