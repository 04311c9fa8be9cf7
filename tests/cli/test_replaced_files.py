"""peon's files, and its libraries', are replaced or removed while it runs."""

import os
import re
import shutil
import signal
from pathlib import Path

import psutil
import pytest

import peon_tui
from peon_tui.wiring.preload import window_modules
from tests.cli.conftest import PEON, eventually, is_gone
from tests.cli.terminal import Terminal
from tests.cli.test_background import pids_in

SITECUSTOMIZE = """
import os, sys

class Installation:
    def find_spec(name, *_):
        folder = os.path.dirname(__file__)
        removed = os.path.exists(f"{folder}/removed")
        with open(f"{folder}/{'refused' if removed else 'imported'}", "a") as log:
            print(name, file=log)
        if removed:
            raise ModuleNotFoundError(name)

if not sys.orig_argv[1].endswith("scripted_agent.py"):
    sys.meta_path.insert(0, Installation)
"""


@pytest.fixture
def installation(tmp_path):
    """For PYTHONPATH. Once it has a file `removed`, nothing more can be imported."""
    (folder := tmp_path / "installation").mkdir()
    (folder / "sitecustomize.py").write_text(SITECUSTOMIZE)
    return folder


def has_sweeper(app):
    """Whether its watchdog has loaded psutil."""
    watchdogs = [child for child in app.children() if "sweeper.py" in " ".join(child.cmdline())]
    return any(w.cmdline()[1] == "-P" and w.status() == psutil.STATUS_SLEEPING for w in watchdogs)


def test_a_window_works_on_and_can_stop_and_quit(peon, project, installation):
    with Terminal(PEON, project, PYTHONPATH=str(installation)) as terminal:
        terminal.until("default model")
        wanted = set(window_modules())
        terminal.until(lambda: wanted <= set((installation / "imported").read_text().split()))
        [app] = psutil.Process(terminal.process.pid).children()
        terminal.until(lambda: has_sweeper(app))
        (installation / "removed").touch()

        (project / "reply").write_text("**Look**\n\n```rust\nfn main() {}\n```\n")
        terminal.type("cat reply && write a.txt hi\r")
        terminal.until("fn main")
        terminal.until("Done in")
        terminal.type("/diff\r")
        terminal.until("All changes")
        terminal.type("\x1b")
        terminal.until("fn main")
        terminal.type("hang\r")
        terminal.until(lambda: re.search(r"pids \d+ \d+", terminal.text))
        pids = pids_in(re.search(r"pids \d+ \d+", terminal.text)[0])
        terminal.type("\x1b")
        terminal.until("Interrupted")
        terminal.until(lambda: all(map(is_gone, pids)))
        terminal.type("\x14")
        terminal.until("Switch thread")
        terminal.type("\x11")

        assert terminal.exit_status() == 0
    assert "peon_tui" not in (installation / "refused").read_text()


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_the_agent_is_still_ended(peon, installation, monkeypatch, ending):
    shutil.copytree(Path(peon_tui.__file__).parent, installation / "peon_tui")
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(installation))
        process = peon.start("run", "hang")
    pids = pids_in(process.stdout.readline())
    app = psutil.Process(pids[0]).parent()
    eventually(lambda: has_sweeper(app))
    shutil.rmtree(installation / "peon_tui")
    (installation / "removed").touch()

    if ending == "stop":
        assert peon("stop", peon.thread()["id"]).stdout == "Stopped.\n"
    else:
        os.kill(app.pid, signal.SIGKILL)

    eventually(lambda: all(map(is_gone, pids)))
