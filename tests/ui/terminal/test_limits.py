from dataclasses import replace

import pytest

from peon_tui.domain.provider_events import TextDelta
from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.actions.table import ACTIONS
from peon_tui.ui.dialogs.help import HelpDialog
from peon_tui.ui.terminal.limits import key_limits

ZELLIJ, VS_CODE = {"ZELLIJ": "0"}, {"TERM_PROGRAM": "vscode"}


@pytest.mark.parametrize(
    ("environ", "platform", "labels"),
    [
        ({}, "linux", {"quit": "^q", "race": "alt+a", "newline": "^j"}),
        (ZELLIJ, "linux", {"quit": "/quit", "steer": "/steer", "previous_prompt": "ctrl+up"}),
        (VS_CODE, "linux", {"palette": "/commands", "help": "?", "newline": "alt+enter"}),
        (VS_CODE, "darwin", {"palette": "^p", "continue_turn": "/continue", "race": "/race"}),
        ({}, "darwin", {"race": "/race", "quit": "^q"}),
        ({"SSH_CONNECTION": "x"}, "darwin", {"race": "alt+a"}),
        ({"LC_TERMINAL": "iTerm2"}, "linux", {"race": "/race"}),
        ({"XTERM_VERSION": "x", "TMUX": "x"}, "linux", {"race": "/race"}),
    ],
)
def test_a_hint_names_what_works_in_that_terminal(config, environ, platform, labels):
    keymap = Keymap.of(config, key_limits(environ, platform))
    assert {name: keymap.label(name) for name in labels} == labels
    assert keymap.keys == Keymap.of(config).keys


def test_the_help_offers_no_key_that_zellij_keeps_and_says_why(config):
    lines = [line.plain for line in HelpDialog(Keymap.of(config, key_limits(ZELLIJ))).lines(96)]
    assert next(line for line in lines if "/quit" in line).split() == ["Quit", "/quit"]
    assert "Ctrl+Q ends all of zellij" in " ".join(lines)


async def test_the_composer_offers_no_key_that_zellij_keeps(open_app, threads, config, monkeypatch):
    keymap = Keymap.of(config, key_limits(ZELLIJ))
    monkeypatch.setattr(Keymap, "of", lambda *_: keymap)
    user = await open_app(thread_id=await threads.working("Work"))
    await user.sees("/steer steers the turn")


async def test_the_transcript_offers_no_key_that_vs_code_keeps(
    open_app, threads, config, monkeypatch
):
    keymap = Keymap.of(config, key_limits(VS_CODE, "linux"))
    monkeypatch.setattr(Keymap, "of", lambda *_: keymap)
    user = await open_app(thread_id=await threads.idle("Work", TextDelta(text="- line\n" * 100)))
    await user.sees("Done in")
    user.press("pageup")
    await user.sees("more below /bottom")


def test_the_user_may_have_another_use_for_a_spare_key(config):
    assert ACTIONS["newline"].spare in Keymap.of(config).keys["newline"]
    keys = Keymap.of(replace(config, keys={"send": "alt+enter"})).keys
    assert (keys["send"], keys["newline"]) == (("alt+enter",), ("ctrl+j", "shift+enter"))


def test_a_key_bound_by_its_cyrillic_letter_is_the_one_that_arrives(config):
    assert Keymap.of(replace(config, keys={"pin": "alt+у"})).action_for("alt+e").id == "pin"
