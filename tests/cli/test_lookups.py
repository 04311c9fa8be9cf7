"""The commands that read the store without starting the engine."""

import contextlib
import sqlite3

import pytest

from peon_tui.store.database import FILE_NAME


@pytest.mark.parametrize("damage", ["{", "[]"])
def test_a_damaged_rows_path_comes_from_the_log(peon, project, damage):
    peon("run", "say Hello")
    thread_id = peon.thread()["id"]
    with contextlib.closing(sqlite3.connect(peon.data / FILE_NAME)) as db, db:
        db.execute("UPDATE threads SET data = ?", [damage])

    assert peon("path", thread_id).stdout == f"{project}\n"
