import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from peon_tui.domain.safe_text import printable, reveal_hidden

hostile = st.text(st.sampled_from("\x1b\x9b\x9d\x07\r\n[]\\;52Jm") | st.characters())


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\x1b[2Jb", "ab"),
        ("a\x1b]52;c;ZXZpbA==\x07b", "ab"),
        ("a\x9b31mb\r\n", "ab\n"),
        ("\x1b\x1b[0m[2J", "[2J"),
        ("[/src/x]\tlist[int] 日本 👩‍💻", "[/src/x]\tlist[int] 日本 👩‍💻"),
    ],
)
def test_control_codes_are_dropped_and_text_is_kept(text, shown):
    assert printable(text) == shown


def test_hidden_characters_are_spelt_out():
    assert reveal_hidden("ls\r\u202erm\u200b é\n") == "ls‹\\r›‹\\u202e›rm‹\\u200b› é\n"


@given(hostile)
def test_no_control_code_survives(text):
    for shown in (printable(text), reveal_hidden(text)):
        assert {c for c in shown if unicodedata.category(c) == "Cc"} <= {"\n", "\t"}
