"""peon's files, and its libraries', are replaced or removed while it runs."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import peon_tui
from tests.cli.conftest import PEON, eventually, is_gone
from tests.cli.terminal import Terminal
from tests.cli.test_background import pids_in

SITECUSTOMIZE = """
import os, sys

class Installation:
    def find_spec(name, *_):
        folder = os.path.dirname(__file__)
        if os.path.exists(f"{folder}/removed"):
            with open(f"{folder}/refused", "a") as log:
                print(name, file=log)
            raise ModuleNotFoundError(name)

class Finders(list):
    def insert(self, index, finder):
        super().insert(index, finder)
        open(f"{os.path.dirname(__file__)}/kept", "w").close()

if not sys.orig_argv[1].endswith("scripted_agent.py"):
    sys.meta_path = Finders([Installation, *sys.meta_path])
"""


@pytest.fixture
def installation(tmp_path):
    """For PYTHONPATH. Once it has a file `removed`, nothing more can be imported.

    A file `kept` appears in it when peon has kept its code.
    """
    (folder := tmp_path / "installation").mkdir()
    (folder / "sitecustomize.py").write_text(SITECUSTOMIZE)
    return folder


def test_a_window_works_on_and_can_stop_and_quit(peon, project, installation):
    with Terminal(PEON, project, PYTHONPATH=str(installation)) as terminal:
        terminal.until("default model")
        terminal.until((installation / "kept").exists)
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


def test_a_detached_loop_still_lands(peon, project, installation, monkeypatch):
    check = f"until [ -e {installation}/removed ]; do sleep 0.05; done"
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(installation))
        flags = "--until-pass", "--check", check, "--land", "merge", "--mode", "full"
        thread_id = peon.detached("write new.txt hi", *flags)
    eventually((installation / "kept").exists)
    (installation / "removed").touch()

    # `peon wait` would take up a loop that had died.
    eventually(lambda: not any(peon.data.glob("listeners/*")))

    assert (project / "new.txt").exists()
    assert peon("wait", thread_id).returncode == 0
    assert not any("ModuleNotFound" in log.read_text() for log in peon.data.glob("logs/*"))


@pytest.mark.parametrize("screen", [True, False])
def test_every_kept_module_loads_with_no_file_left(installation, screen):
    """If this names a library's module, add that to the lists in `wiring/kept_code.py`."""
    script = f"""
import asyncio, importlib, pathlib, sys
from peon_tui import wiring
from peon_tui.cli import tuning
from peon_tui.wiring.kept_code import keep_code, own_modules
tuning.leave_out_optional_modules()
if {screen}:
    tuning.prepare_for_app()
    import peon_tui.ui.app
import peon_tui.cli.common, peon_tui.wiring.local_api
names = dict(own_modules({screen}))
asyncio.run(keep_code(pathlib.Path.cwd(), screen={screen}))
assert len(names.keys() - sys.modules.keys()) > 100
open("removed", "w").close()
for name in names:
    if ".hosts" not in name:  # a window that has hosts imports these at its start
        importlib.import_module(name)

import collections.abc, pydantic
from peon_tui.providers.shell_syntax import simple_commands
assert simple_commands("ls | wc") == (("ls",), ("wc",))
assert pydantic.TypeAdapter(collections.abc.Sequence[str]).dump_json(["a"]) == b'["a"]'
if {screen}:
    from peon_tui.ui.editor import graphemes
    assert graphemes.boundaries("é👍🏽") == [0, 1, 3] and graphemes.last_start("é👍🏽") == 1
"""
    environment = {**os.environ, "PYTHONPATH": str(installation)}
    subprocess.run([sys.executable, "-c", script], cwd=installation, env=environment, check=True)


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_the_agent_is_still_ended(peon, installation, monkeypatch, ending):
    shutil.copytree(Path(peon_tui.__file__).parent, installation / "peon_tui")
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(installation))
        process = peon.start("run", "hang")
    pids = pids_in(process.stdout.readline())
    app = psutil.Process(pids[0]).parent()
    shutil.rmtree(installation / "peon_tui")
    (installation / "removed").touch()

    if ending == "stop":
        assert peon("stop", peon.thread()["id"]).stdout == "Stopped.\n"
    else:
        os.kill(app.pid, signal.SIGKILL)

    eventually(lambda: all(map(is_gone, pids)))
