"""The release, 0.1.0, installed beside this peon, with one store between them."""

import contextlib
import json
import sqlite3
import subprocess
import sys

import pytest

from peon_tui.store import schema
from peon_tui.store.database import FILE_NAME
from tests.cli.conftest import PEON, Peon, eventually, is_gone
from tests.cli.terminal import Terminal
from tests.cli.test_background import pids_in
from tests.install.test_install import CHECKOUT, UV, run

RELEASE = "b299dd2"
CTRL_Q = "\x11"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    archive = folder / "peon_tui-0.1.0.tar.gz"
    run("git", "archive", "--prefix=peon_tui-0.1.0/", f"--output={archive}", RELEASE, cwd=CHECKOUT)
    run(UV, "venv", "--python", sys.executable, folder / "venv")
    run(UV, "pip", "install", "--compile-bytecode", "--python", folder / "venv", archive)
    return folder / "venv/bin/peon"


@pytest.fixture
def old(release, project):
    def old(*arguments):
        return subprocess.run([release, *arguments], cwd=project, capture_output=True, text=True)

    assert old("trust").returncode == 0
    yield old
    for thread in json.loads(old("threads", "--json").stdout or "[]"):
        old("stop", thread["id"])


@pytest.fixture
def new(project):
    return Peon(project)


def format_of(peon):
    with contextlib.closing(sqlite3.connect(peon.data / FILE_NAME)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def assert_upgrades(new, thread_id):
    eventually(lambda: not any(new.data.glob("listeners/*")))
    assert new("run", "--thread", thread_id, "say Upgraded").stdout == "Upgraded\n"
    assert format_of(new) == len(schema.MIGRATIONS)


def test_an_old_background_turn_is_answered_and_then_the_store_is_upgraded(old, new, project):
    thread_id = old("run", "--detach", "ask one && ask two && say Finished").stdout.strip()
    assert new("wait", thread_id).returncode == 4

    refused = new("run", "say Too early")
    assert refused.returncode == 1
    assert all(words in refused.stderr for words in ("older peon", "(process ", thread_id))
    assert format_of(new) == 1

    assert new("approve", thread_id).returncode == 0
    assert new("wait", thread_id).returncode == 4
    assert new("deny", thread_id).returncode == 0
    assert new("wait", thread_id).returncode == 0

    assert ((project / "one").exists(), (project / "two").exists()) == (True, False)
    assert_upgrades(new, thread_id)
    assert new.messages(thread_id, "assistant")[-2].endswith("Finished")
    assert "newer peon" in old("threads").stderr


def test_an_old_background_turn_is_stopped(old, new):
    thread_id = old("run", "--detach", "hang").stdout.strip()
    [said] = eventually(lambda: new.messages(thread_id, "assistant"))

    assert new("stop", thread_id).stdout == "Stopped.\n"

    eventually(lambda: all(map(is_gone, pids_in(said))))
    assert_upgrades(new, thread_id)


def test_an_old_window_holds_the_format_and_its_draft_comes_along(old, new, release, project):
    with Terminal([release], project) as window:
        window.until("default model")
        window.type("Half a thought")
        window.until("Half a thought")
        with Terminal(PEON, project) as refused:
            assert refused.exit_status() == 1
            assert b"An older peon is still running" in refused.output
        window.type(CTRL_Q)
        assert window.exit_status() == 0

    with Terminal(PEON, project) as window:
        window.until("Half a thought")
        window.type(" && say Trusted\r")
        window.until("Done in")
    assert format_of(new) == len(schema.MIGRATIONS)
