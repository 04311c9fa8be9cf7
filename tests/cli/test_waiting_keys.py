"""The installed program in a pseudo-terminal: no action leaves the keys after it waiting."""

import sys
from pathlib import Path

import pytest

from peon_tui.ui.actions.table import ACTIONS
from tests.cli.terminal import Terminal, with_endless_hold
from tests.keyboard import sequence_of

INSTALLED = Path(sys.executable).with_name("peon")
GIVE_UP_THE_TERMINAL = {"quit", "suspend", "edit_draft"}
KEYS = [
    key
    for name, action in ACTIONS.items()
    if name not in GIVE_UP_THE_TERMINAL
    for key in action.keys.split(",")
    if key
]


@pytest.fixture
def terminal(peon, project):
    with Terminal(with_endless_hold(INSTALLED), project) as terminal:
        terminal.until("f1")
        yield terminal


def press(terminal, *keys):
    terminal.type("".join(map(sequence_of, keys)))


def send(terminal, prompt, awaited):
    press(terminal, *prompt)
    terminal.until(f"❯ {prompt}")
    press(terminal, "enter")
    terminal.until(awaited)


def test_typing_follows_a_burst_of_actions_that_end_at_once(terminal):
    send(terminal, "say Hello", "Done in")

    press(terminal, *["pageup"] * 8, *"next")

    terminal.until("❯ next")


def test_typing_follows_the_key_of_every_action(terminal):
    send(terminal, "write a.txt one", "Done in")

    for number, key in enumerate(KEYS):
        # Esc closes whatever the key has opened.
        press(terminal, key, "escape", *(typed := f"typed-{number}."))
        terminal.until(typed)
        press(terminal, *["backspace"] * len(typed))


def test_typing_follows_an_interrupt(terminal):
    send(terminal, "stream 1 && hang", "w0")

    press(terminal, "escape", *"next")

    terminal.until("Interrupted")
    terminal.until("❯ next")
