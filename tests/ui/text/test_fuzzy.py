import pytest

from peon_tui.ui.text.fuzzy import NO_MATCH, PREFIX, SCATTERED, SUBSTRING, Matcher


@pytest.mark.parametrize(
    ("word", "text", "spread"),
    [("rty", "a retry", 5), ("^]-", "a^b]c-d", 5), ("ytr", "a retry", NO_MATCH)],
)
def test_letters_are_found_in_order_and_taken_literally(word, text, spread):
    matcher = Matcher(word)
    assert matcher.spread(text) == spread
    assert list(matcher.candidates([text.upper()])) == [text.upper()] * (spread != NO_MATCH)


def test_a_prefix_outranks_a_substring_which_outranks_scattered_letters():
    ranks = list(map(Matcher("App").rank, ["app.py", "wrapper", "a_p_p", "ap"]))
    assert ranks == [PREFIX, SUBSTRING, SCATTERED, NO_MATCH] == sorted(ranks)


def test_in_the_context_only_a_substring_counts():
    assert Matcher("app").rank("x.py", "app/x.py") == SUBSTRING
    assert Matcher("app").rank("x.py", "a/p/p/x.py") == NO_MATCH
