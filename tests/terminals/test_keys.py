"""Each documented key arrives under its own name, unless peon knows that it will not.

With RECORD=1, the bytes are kept in tests/ui/terminal/recordings, which `make test` replays.
"""

import json
import os
import re
import string
import subprocess
import sys
import time
from pathlib import Path

import pytest

from peon_tui.ui.actions.keymap import Keymap
from tests.terminals.desktop import open_desktop, running

RECORDINGS = Path(__file__).parents[1] / "ui/terminal/recordings"
START_SECONDS, KEY_SECONDS = 60, 3
TERMINALS = {
    "kitty": "kitty",
    "alacritty": "alacritty -e",
    "xterm": "xterm -e",
    "xfce4-terminal": "dbus-run-session -- xfce4-terminal --disable-server --hide-menubar -x",
    "urxvt": "urxvt -e",
    "screen": "xterm -e screen",
}
CASES = [(name, layout) for name in list(TERMINALS)[:4] for layout in ("us", "de", "ru")]
CASES += [("urxvt", "us"), ("screen", "us")]
EDITING = ["backspace", "delete", "alt+d", *(f"ctrl+{letter}" for letter in "aewuky")]
TEXT = {"us": [], "de": ["ü", "ß", "at"], "ru": ["ф", "Ж"]}


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    with open_desktop(tmp_path_factory.mktemp("home")) as desktop:
        yield desktop


class ProbeLog:
    def __init__(self, path):
        self._path, self._taken = path, 0
        path.touch()

    def until(self, field, seconds):
        """The entries since the last call, once one has that field or the time is up."""
        deadline = time.monotonic() + seconds
        while True:
            lines = self._path.read_text().split("\n")[self._taken : -1]
            entries = [json.loads(line) for line in lines]
            if any(field in entry for entry in entries) or time.monotonic() > deadline:
                self._taken += len(entries)
                return entries
            time.sleep(0.005)


def documented_keys(layout):
    keymaps = Keymap.default(), Keymap.default("readline")
    keys = {key for keymap in keymaps for keys in keymap.keys.values() for key in keys}
    # A letter by itself is text, and a Russian keyboard has no Latin ones.
    keys = {key for key in keys if layout != "ru" or len(key) > 1}
    return [*sorted({*keys, *EDITING}), *TEXT[layout]]


def version_of(name):
    flag = {"xterm": "-version", "urxvt": "-help"}.get(name, "--version")
    said = subprocess.run([name, flag], capture_output=True, text=True)
    return re.search(r"(?<=[ (v])\d[\d.]+", said.stdout + said.stderr)[0]


@pytest.mark.parametrize(("name", "layout"), CASES)
def test_the_documented_keys_arrive(desktop, tmp_path, name, layout):
    desktop.use_layout(layout)
    log, arrived, recorded = ProbeLog(tmp_path / "log"), {}, {}
    probe = [sys.executable, Path(__file__).with_name("probe.py"), tmp_path / "log"]

    def press(key, label):
        desktop.press(key)
        entries = log.until("key", KEY_SECONDS)
        arrived[label] = " ".join(entry["key"] for entry in entries if "key" in entry)
        recorded[label] = "".join(entry.get("read", "") for entry in entries)

    with running([*TERMINALS[name].split(), *probe], env=desktop.env):
        started = [
            each for each in log.until("undelivered", START_SECONDS) if "undelivered" in each
        ]
        assert started, f"{name} did not start."
        lost = started[0]["undelivered"]
        if (name, layout) == ("alacritty", "ru") and version_of(name).startswith("0.11."):
            # It sends the bare letter, so nothing can tell that Alt was held.
            lost += [f"alt+{letter}" for letter in string.ascii_lowercase]
        for key in documented_keys(layout):
            if key not in lost:
                press(key, key)
        desktop.press("caps_lock")
        press("ctrl+c", "ctrl+c with Caps Lock")
        desktop.press("caps_lock")

    wrong = {
        label: (key, recorded[label]) for label, key in arrived.items() if key != label.split()[0]
    }
    assert not wrong, wrong
    if os.environ.get("RECORD"):
        file = RECORDINGS / f"{name}-{version_of(name)}.json"
        layouts = json.loads(file.read_text()) if file.exists() else {}
        file.write_text(json.dumps(layouts | {layout: recorded}, indent=0) + "\n")
