from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st
from textual._xterm_parser import XTermParser
from textual.events import Paste

from peon_tui.ui.pastes import PasteGuard

pieces = ["y", "\r", "\t", "漢", "\x1b", "\x1b[31m", "\x1b[200~", "\x1b[201", "\x1b[I"]
pastes = st.lists(st.sampled_from(pieces)).map("".join)


@given(pastes, st.sets(st.integers(1, 60)))
def test_a_paste_presses_no_key_however_it_is_split(pasted, cuts):
    text = f"a\x1b[200~{pasted}\x1b[201~b\x1b[200~two\x1b[201~\r"
    parser = XTermParser()
    guard = PasteGuard(parser.feed)
    reads = (text[start:stop] for start, stop in pairwise([0, *sorted(cuts), None]))
    events = [event for read in reads for event in guard.feed(read)]
    seen = [(event.text,) if isinstance(event, Paste) else event.key for event in events]
    assert seen == ["a", (pasted,), "b", ("two",), "enter"]
