"""What the real program asks of a terminal, and makes of its bytes."""

import re
import sys

import pytest

from tests.cli.conftest import PEON
from tests.cli.terminal import Terminal

WITH_MACOS_KQUEUE = """
import errno, os, runpy, selectors

def register(self, file, *rest, register=selectors.DefaultSelector.register):
    if isinstance(file, int) and os.isatty(file):
        raise OSError(errno.EINVAL, "Invalid argument")
    return register(self, file, *rest)

selectors.DefaultSelector.register = register
runpy.run_module("peon_tui", run_name="__main__")
"""


def test_the_modes_that_peon_sets_and_the_keys_that_come_of_them(peon, project):
    with Terminal(PEON, project) as terminal:
        terminal.until(lambda: b"\x1b[?1036$p" in terminal.output)
        terminal.until("help")
        terminal.type("\x1b[?1036;2$yjunk\x1b[1075::117;5u\x1b[32;;35831:20462:22797:30331:24405u")
        terminal.until("❯ 请修复登录")
        terminal.type("one\rtwo\rthree")
        terminal.until("three")
        terminal.type("\x1b[200~ never ended")
        terminal.until("three never ended")
        terminal.type("\x1b[113;69u")
        assert terminal.exit_status() == 0

    assert peon.json("threads", "--json") == []
    assert re.findall(rb"\x1b\[([<>=]\d*)u", terminal.output) == [b">5", b"<"]
    assert re.findall(rb"\x1b\[\?1036([hl])", terminal.output) == [b"h", b"l"]


def test_hints_and_the_mouse_suit_the_multiplexer(peon, project):
    with Terminal(PEON, project, ZELLIJ="0", STY="1.pts") as terminal:
        terminal.until(lambda: re.search("/new +/threads +/commands", terminal.text))
        assert "^" not in terminal.text
        assert b"\x1b[?1000h" not in terminal.output


def test_a_question_is_answered_where_the_loop_cannot_watch_it(untrusting_peon, project):
    with Terminal(
        [sys.executable, "-c", WITH_MACOS_KQUEUE, "run", "say Got it"], project
    ) as terminal:
        terminal.until("[y/N]")
        terminal.type("y\r")
        assert terminal.exit_status() == 0
        assert "Got it" in terminal.text


def test_the_app_takes_keys_where_the_loop_cannot_watch_the_terminal(peon, project):
    with Terminal([sys.executable, "-c", WITH_MACOS_KQUEUE], project) as terminal:
        terminal.until("help")
        terminal.type("typed")
        terminal.until("❯ typed")
        terminal.type("\x11")
        assert terminal.exit_status() == 0


@pytest.mark.parametrize("has_kitty_keys", [True, False])
def test_doctor_says_which_keys_will_not_arrive(peon, project, has_kitty_keys):
    with Terminal([*PEON, "doctor"], project, size=(120, 60), ZELLIJ="0") as terminal:
        terminal.until(lambda: b"\x1b[?u\x1b[c" in terminal.output)
        terminal.type("\x1b[?0u" * has_kitty_keys + "\x1b[?62c")
        assert terminal.exit_status() == 0
        assert terminal.modes == terminal.modes_at_start

    assert b"Ctrl+Q does not arrive: use /quit" in terminal.output
    assert (b"Shift+Enter does not arrive: use Ctrl+J" in terminal.output) != has_kitty_keys
