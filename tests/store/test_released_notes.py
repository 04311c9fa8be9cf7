"""The trust and drafts of release 0.1.0 still work. The fixture holds the rows that it wrote."""

import contextlib
import json
import sqlite3

from peon_tui.store.database import FILE_NAME
from tests.cli.conftest import PEON, Peon
from tests.cli.terminal import Terminal
from tests.store.make_fixture import FORMATS
from tests.store.test_formats import unpacked

UP = "\x1b[A"


def test_its_draft_is_sent_whole_in_the_project_that_it_trusted(project):
    (project / ".peon.toml").write_text('check = "true"\n')
    (peon := Peon(project)).data.mkdir(parents=True)
    (peon.data / FILE_NAME).write_bytes(unpacked("1.db"))
    notes = (FORMATS / "1-notes.json").read_text().replace("/srv/shop", str(project))
    with contextlib.closing(sqlite3.connect(peon.data / FILE_NAME)) as db, db:
        db.executemany("INSERT INTO notes VALUES (?, ?, ?)", json.loads(notes))

    with Terminal(PEON, project) as terminal:
        terminal.until("Half a café [Pasted 16 lines]")
        terminal.type("say Sent\r")
        terminal.until("Done in")
        # The store's own prompts stand between, in the history.
        terminal.type(UP * 40)
        terminal.until("A cleared draft")

    [thread] = [each for each in peon.json("threads", "--json") if each["project"] == str(project)]
    assert peon.messages(thread["id"], "user") == ["Half a café " + "row\n" * 16 + "say Sent"]
