import pytest

from peon_tui.ui.widgets.bar import GAP, joined, justify, styled


@pytest.mark.parametrize("right", [[], ["b"], ["b", "c"]])
def test_a_line_is_exactly_as_wide_as_asked_once_its_pieces_have_been_measured(right):
    pieces = [styled(text) for text in right]
    assert sum(each.cell_length for each in [GAP, *pieces]) == 2 + len(right)
    assert justify(styled("a"), joined(GAP, pieces), 12).plain == "a" + "  ".join(right).rjust(11)
