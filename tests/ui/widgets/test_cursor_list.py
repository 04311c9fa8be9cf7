from peon_tui.ui.widgets.cursor_list import CursorList


class ThreeRows(CursorList):
    items, rows_in_view = "abcdefgh", 3


def test_the_view_follows_the_cursor_and_neither_leaves_the_list():
    rows, seen = ThreeRows(), []
    for index in (2, 3, 99, 6, 1, -5):
        rows.move_to(index)
        seen.append((rows.chosen, rows.top))
    assert seen == [("c", 0), ("d", 1), ("h", 5), ("g", 5), ("b", 1), ("a", 0)]
    rows.view_from(99)
    assert (rows.chosen, rows.top) == ("a", 5)
