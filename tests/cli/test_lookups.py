"""The commands that read the store without starting the engine."""

import contextlib
import sqlite3
import subprocess
import sys

import pytest

from peon_tui.store.database import FILE_NAME


def loading(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "peon_tui", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True)


def test_they_load_only_what_they_use(peon, project):
    peon("run", "say Hello")
    thread_id = peon.thread()["id"]

    for arguments, printed, unused in [
        (("search", "hello"), thread_id, "pydantic"),
        (("path", thread_id[:4]), str(project), "pydantic"),
        (("export", thread_id), "Hello", "orchestration"),
    ]:
        done = loading(*arguments)
        assert printed in done.stdout
        assert "sqlite3" in done.stderr
        assert unused not in done.stderr


@pytest.mark.parametrize("damage", ["{", "[]"])
def test_a_damaged_rows_path_comes_from_the_log(peon, project, damage):
    peon("run", "say Hello")
    thread_id = peon.thread()["id"]
    with contextlib.closing(sqlite3.connect(peon.data / FILE_NAME)) as db, db:
        db.execute("UPDATE threads SET data = ?", [damage])

    assert loading("path", thread_id).stdout == f"{project}\n"
