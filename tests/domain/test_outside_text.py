"""Nothing that peon quotes in a prompt can attach a file."""

import re

from hypothesis import given
from hypothesis import strategies as st

from peon_tui.domain.handover import with_briefing
from peon_tui.domain.messages import Prompt
from peon_tui.domain.outside_text import outside_name, outside_text

MENTION = re.compile(r"(?:^|[\s\ufeff(。、])@\S")
pieces = ["@", "@/key", '@"a b"', " ", "\n", "\t", "\ufeff", "\x1b[m", "。", "(", "\\", "x", "```"]
texts = st.lists(st.sampled_from([*pieces, "</earlier>"])).map("".join)


@given(texts)
def test_no_mention_is_left(text):
    assert not MENTION.search(outside_text(text)) and not MENTION.search(outside_name(text))


@given(texts)
def test_a_briefing_mentions_nothing_and_the_users_own_mention_stays(text):
    briefing, own = with_briefing(Prompt(text="See @mine"), f"x{text}").text.split("</earlier>")
    assert not MENTION.search(briefing) and own == "\n\nSee @mine"


def test_paths_and_addresses_stay_exact():
    text = "packages/@shop/logo@2x.png by me@example.com"
    assert outside_text(text) == f"```text\n{text}\n```"


def test_the_agent_is_told_of_a_backslash_that_is_not_in_the_code():
    *block, note = outside_text("+@property", "diff").splitlines()
    assert block == ["```diff", "+\\@property", "```"] and "not in the original" in note
