import contextlib
import sqlite3
import subprocess
import sys

import pytest

from peon_tui.store.database import FILE_NAME
from tests.cli.conftest import eventually


def test_listing_a_working_thread_loads_no_models(peon):
    thread_id = peon.detached("ask file")
    eventually(lambda: peon.thread()["requests"])

    command = [sys.executable, "-X", "importtime", "-m", "peon_tui", "threads"]
    listed = subprocess.run(command, capture_output=True, text=True)
    peon("stop", thread_id)

    assert f"{thread_id}  awaiting_approval" in listed.stdout
    assert "sqlite3" in listed.stderr
    assert "pydantic" not in listed.stderr


@pytest.mark.parametrize("damage", ["{", "{}", "[]"])
def test_a_damaged_row_is_listed_from_the_log(peon, damage):
    peon("run", "say Hello")
    sound = peon.thread()
    with contextlib.closing(sqlite3.connect(peon.data / FILE_NAME)) as db, db:
        db.execute("UPDATE threads SET data = ?", [damage])

    assert peon.thread() == sound
