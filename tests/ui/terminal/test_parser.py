import random
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from peon_tui.ui.terminal.parser import InputParser
from tests.ui.terminal.reading import PAUSE, read

KEYS = {
    # Alt, Caps Lock and Num Lock, with and without the key's text
    "\x1b[97;3;97u": "alt+a",
    "\x1b[97;3u": "alt+a",
    "\x1ba": "alt+a",
    "\x1bA": "alt+shift+a",
    "\x1b\r": "alt+enter",
    "\x1b[113;69u": "ctrl+q",
    "\x1b[113;197;81u": "ctrl+q",
    "\x1b[27;5;81~": "ctrl+q",
    "\x1b[27;129u": "escape",
    "\x1b[1;129A": "up",
    "\x1b[97;3;229u": "å",
    "\x1b[97:65;2u": "A",
    "\x1b[32;2u": "space",
    "\x1b[91;5u": "escape",
    "\x1b[104;5u": "backspace",
    "\x1b[127;2u": "backspace",
    "\x1b[27;2;127~": "backspace",
    "\x1b[27;2;8~": "backspace",
    # Other layouts
    "\x1b[1089;5u": "ctrl+c",
    "\x1b[27;5;1089~": "ctrl+c",
    "\x1b[27;5;1057~": "ctrl+c",
    "\x1b[1089::99;5u": "ctrl+c",
    "\x1b[3649::99;5u": "ctrl+c",
    "\x1b[968;5u": "ctrl+c",
    "\x1b[1489;5u": "ctrl+c",
    "\x1bф": "alt+a",
    "\x1b[122::121;5u": "ctrl+z",
    # Presses and repeats
    "\x1b[99;5:1u": "ctrl+c",
    "\x1b[1;5:2A": "ctrl+up",
    # Named keys
    "\x1b[13;2u": "shift+enter",
    "\x1b[27;2;13~": "shift+enter",
    "\x1b[27;2;9~": "shift+tab",
    "\x1b[57414u": "enter",
    "\x1b[57413u": "plus",
    "\x1b[1;2R": "shift+f3",
    "\x1b[13;2~": "shift+f3",
    "\x1bO2R": "shift+f3",
    "\x1b[[A": "f1",
    "\x1b\x1b[A": "alt+up",
    "\x1b[7^": "ctrl+home",
    "\x1b[8^": "ctrl+end",
    "\x1b[7$": "shift+home",
    "\x1bOb": "ctrl+down",
    # Reports
    "\x1b[<0;3;4M": "MouseDown",
    "\x1b[I": "AppFocus",
    "\x1b[?2026;2$y": "TerminalSupportsSynchronizedOutput",
    "\x1b[?1036;2$y": "AltTypesLetters",
    "\x1b[48;24;80;480;800t": "Resize",
}


@pytest.mark.parametrize("sequence", KEYS)
def test_a_sequence_is_the_key_that_was_pressed(sequence):
    assert read(f"{sequence}x") == [KEYS[sequence], "x"]


def test_a_sequence_may_be_split_anywhere():
    """VTE writes even Alt's Esc and its letter apart."""
    for sequence in KEYS:
        assert read(*sequence) == [KEYS[sequence]]


@pytest.mark.parametrize(
    "sequence",
    [
        "\x1b[99;5:3u",
        "\x1b[1;1:3A",
        "\x1b[57441;2u",
        "\x1b[12;40R",
        "\x1b[?62;4c",
        "\x1b[1114112u",
        "\x1b[55296u",
        "\x1b[u",
        "\x1b[201~",
        "\x1b[M !!",
        "\x1b]11;rgb:00/00/00\x1b\\",
        "\x1b[48;0;0;0;0t",
        pytest.param(f"\x1b[{'9' * 5000}u", id="a huge number"),
    ],
)
def test_what_is_no_key_press_types_nothing(sequence):
    assert read(f"a{sequence}b") == ["a", "b"]


@pytest.mark.parametrize("text", ["请修复登录", "请修复登录" * 400], ids=["short", "long"])
def test_an_input_method_commits_text_of_any_length(text):
    assert read(f"\x1b[32;;{':'.join(str(ord(each)) for each in text)}u") == list(text)


def test_a_shortcut_carries_no_text():
    assert not any(key.is_printable for key in InputParser().feed("\x1ba\x1b[97;3;97u"))


def test_only_rxvt_means_shift_by_the_higher_function_keys():
    assert (read("\x1b[25~", rxvt=True), read("\x1b[25~")) == (["shift+f3"], ["f13"])


def test_escape_is_not_taken_for_alt():
    assert read("\x1b") == ["escape"]
    assert read("\x1b\x1b") == ["escape", "escape"]
    assert read("\x1b", PAUSE, "a") == ["escape", "a"]
    assert read("\x1b", PAUSE, "\x1b[A") == ["escape", "up"]
    assert read("\x1b\x11") == ["escape", "ctrl+q"]
    assert read("\x1b\x1b[<35;3;4M") == ["escape", "MouseMove"]


def test_a_key_cuts_a_broken_sequence_short():
    assert read("\x1b[12;\x11\x1b[3\x1b[A") == ["ctrl+q", "up"]


def test_the_mouse_works_in_a_terminal_that_knows_no_pixel_size():
    assert read("\x1b[48;24;80;0;0t\x1b[<0;3;4M") == ["Resize", "MouseDown"]


pieces = ["y", "\r", "\t", "漢", "\x1b", "\x1b[31m", "\x1b[200~", "\x1b[201", "\x1b[I"]


@given(st.lists(st.sampled_from(pieces), min_size=1).map("".join), st.sets(st.integers(1, 60)))
def test_a_paste_presses_no_key_however_it_is_split(pasted, cuts):
    text = f"a\x1b[200~{pasted}\x1b[201~b\x1b[200~two\x1b[201~\r"
    reads = (text[start:stop] for start, stop in pairwise([0, *sorted(cuts), None]))
    assert read(*filter(None, reads)) == ["a", (pasted,), "b", ("two",), "enter"]


def test_lines_that_arrive_together_are_a_paste():
    assert read("one\rtwo\rthree") == [("one\rtwo\rthree",)]
    assert read("one\rtw", "o\r", "\r", PAUSE, "\r") == [("one\rtwo\r\r",), "enter"]
    assert read("a\r\nb", "\x11") == [("a\r\nb",), "ctrl+q"]


def test_typing_that_arrives_together_is_not():
    assert read("hi\r") == ["h", "i", "enter"]
    assert read("\x14a\rb\r") == ["ctrl+t", "a", "enter", "b", "enter"]


def test_a_paste_that_never_ends_gives_the_keyboard_back():
    assert read("\x1b[200~lost", PAUSE, "a", "\r") == [("lost",), "a", "enter"]


def test_the_rest_of_a_stalled_paste_presses_no_key():
    assert read("\x1b[200~one", PAUSE, "y\r\x1b[201~", "\r") == [("one",), ("y\r",), "enter"]


def test_after_any_bytes_typing_still_works():
    parts = [*KEYS, *pieces, *"\x1b\x1b[[O;;::<?$u~MmRt0123456789\x00\x9b٣²\ufffd", "1114112"]
    chance = random.Random(0)
    for _ in range(3000):
        text = "".join(chance.choices(parts, k=chance.randint(1, 12)))
        kept = "".join(each for each in text if chance.random() > 0.1) or text
        cut, parser = chance.randrange(len(kept)), InputParser()
        read(*filter(None, [kept[:cut], kept[cut:]]), parser=parser)
        assert parser.timeout is None, repr(kept)
        assert read("a", "\x1b[A", "\x11", parser=parser) == ["a", "up", "ctrl+q"], repr(kept)
