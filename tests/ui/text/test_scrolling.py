from hypothesis import given
from hypothesis import strategies as st

from peon_tui.ui.text.scrolling import BlockRow, BlockScroller


def scroller_of(rows_in, blocks, height):
    scroller = BlockScroller(rows_in)
    scroller.blocks, scroller.height = blocks, height
    return scroller


@given(st.lists(st.integers(0, 6), max_size=12), st.integers(1, 9), st.lists(st.integers(-20, 20)))
def test_it_scrolls_as_a_list_of_all_the_rows_would(heights, height, moves):
    rows = [BlockRow(block, row) for block, count in enumerate(heights) for row in range(count)]
    scroller, top = scroller_of(heights.__getitem__, len(heights), height), 0
    for move in moves:
        scroller.scroll(move)
        top = max(0, min(top + move, len(rows) - height))
        assert scroller.visible == rows[top : top + height]


def test_only_the_blocks_in_view_are_measured():
    measured = set()
    scroller = scroller_of(lambda block: measured.add(block) or 2, 10**9, 4)
    assert scroller.view_from(scroller.end)[-1] == (10**9 - 1, 1)
    assert measured == {10**9 - 2, 10**9 - 1}
