import pytest

from peon_tui.ui.text.fuzzy import spread_out


@pytest.mark.parametrize(
    ("word", "text", "found"),
    [("rty", "a retry", "retry"), ("^]-", "a^b]c-d", "^b]c-"), ("ytr", "a retry", None)],
)
def test_letters_are_found_in_order_and_taken_literally(word, text, found):
    match = spread_out(word).match(text)
    assert (match and match[1]) == found
