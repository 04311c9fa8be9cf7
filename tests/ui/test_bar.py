import pytest

from peon_tui.ui.bar import GAP, joined, piece, spread


@pytest.mark.parametrize("right", [[], ["b"], ["b", "c"]])
def test_a_line_is_exactly_as_wide_as_asked_once_its_pieces_have_been_measured(right):
    pieces = [piece(text) for text in right]
    assert sum(each.cell_length for each in [GAP, *pieces]) == 2 + len(right)
    assert spread(piece("a"), joined(GAP, pieces), 12).plain == "a" + "  ".join(right).rjust(11)
