import inspect
import string
from dataclasses import replace
from pathlib import Path

import pytest
from textual.keys import _character_to_key

from peon_tui.config import ConfigError, load_config
from peon_tui.ui.actions.key_docs import key_docs
from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.actions.table import ACTIONS, COMMANDS, TOPICS
from peon_tui.ui.handlers.lookup import handler_of


def test_every_action_has_its_own_name_and_command_and_a_handler():
    assert len(ACTIONS) == len(COMMANDS) == sum(len(topic.actions) for topic in TOPICS)
    assert all(inspect.iscoroutinefunction(handler_of(action)) for action in ACTIONS)


@pytest.mark.parametrize("style", ["default", "readline"])
def test_the_stock_keys_pass_the_checks_that_the_users_do(config, style):
    stock = Keymap.default(style).keys
    spelt_out = {name: ",".join(keys) for name, keys in stock.items()}
    assert Keymap.of(replace(config, keys=spelt_out, keymap=style)).keys == stock


def test_the_key_docs_are_current():
    page = Path(__file__).parents[3] / "docs/keys.md"
    assert page.read_text(encoding="utf-8") == key_docs(), "Run `make docs`."


def test_the_example_in_the_key_docs_is_accepted(config):
    config.paths.config_file.write_text(key_docs().split("```")[1].removeprefix("toml"))
    assert Keymap.of(load_config(config.paths)).action_for("f2").id == "new_thread"


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"new_thraed": "f2"}, "keys.new_thraed is not an action. Did you mean new_thread?"),
        ({"new_thread": "ctrl+t"}, "takes ctrl+t, which switch_thread has"),
        ({"rename": "f2", "pin": "F2"}, "takes f2, which pin has"),
        ({"rename": "ctrl+s"}, "takes ctrl+s, which steer has"),
        ({"cursor_up": "j"}, "takes j, which cursor_down has"),
        ({"rename": "control+r"}, "is not a key"),
        ({"rename": "ctrl+"}, "is not a key"),
        ({"rename": "ctrl-x"}, "is not a key"),
        ({"rename": "f99"}, "is not a key"),
        ({"rename": "ctrl+]"}, "is not a key"),
        ({"rename": "r"}, "types text"),
        ({"send": "space"}, "types text"),
        ({"rename": "ctrl+i"}, "terminals send as tab"),
    ],
)
def test_a_mistake_in_the_keys_is_named(config, keys, complaint):
    with pytest.raises(ConfigError) as error:
        Keymap.of(replace(config, keys=keys))
    assert complaint in str(error.value)
    assert "config.toml" in str(error.value)


def test_keys_can_be_swapped_doubled_and_removed(config):
    keys = {"new_thread": "Ctrl+T", "switch_thread": "ctrl+n, shift+ctrl+k", "help": ""}
    keymap = Keymap.of(replace(config, keys=keys))
    assert keymap.action_for("ctrl+t").id == "new_thread"
    assert keymap.action_for("ctrl+shift+k").id == "switch_thread"
    assert keymap.action_for("f1") is None
    assert [keymap.label(name) for name in keys] == ["^t", "^n", "/help"]


@pytest.mark.parametrize("key", ["f2", *(f"alt+{letter}" for letter in "ceiluy")])
def test_a_key_that_was_free_in_the_first_release_stays_the_users(config, key):
    assert Keymap.of(replace(config, keys={"rename": key})).action_for(key).id == "rename"


def test_readline_frees_the_keys_that_edit_text():
    keymap = Keymap.default("readline")
    assert not any(keymap.action_for(f"ctrl+{letter}") for letter in "fbnpt")


async def test_a_rebound_key_works_and_is_the_one_shown(open_app, threads):
    thread_id = await threads.idle("Old work")
    user = await open_app(thread_id=thread_id, settings={"keys": {"new_thread": "f2"}})
    await user.sees("f2 new")
    user.press("ctrl+n", *"still here")
    await user.sees("still here")
    assert user.app.pane.thread_id == thread_id
    user.press("f2")
    await user.sees("New thread")


@pytest.mark.parametrize("mark", string.punctuation)
def test_a_punctuation_key_is_bound_by_its_name_and_shown_as_its_mark(config, mark):
    keys = {"rename": f"alt+ctrl+{_character_to_key(mark)}"}
    assert Keymap.of(replace(config, keys=keys)).spelt("rename") == f"Alt+Ctrl+{mark}"
