"""`peon status`, through the real program."""

import contextlib
import json
import sqlite3
import subprocess
import sys

from peon_tui.store.database import FILE_NAME
from tests.git.repos import Repo

IMPORTS = """
import sys
from peon_tui.cli import main
main(["status"])
print(sorted({"pydantic", "textual", "rich"} & sys.modules.keys()))
"""


def rewrite(peon, change):
    with contextlib.closing(sqlite3.connect(peon.data / FILE_NAME)) as db, db:
        db.execute(f"UPDATE threads SET {change}")


def test_it_lists_unmerged_work_and_later_the_leftover_worktree(peon, project):
    assert peon.json("status", "--json") == []
    Repo(project).commit({"a.txt": "a\n"})
    done = peon("run", "--worktree", "--mode", "full", "write b.txt bee && say Wrote it.")
    assert done.returncode == 0, done.stderr

    [listed] = peon.json("status", "--json")
    assert listed.items() >= peon.thread().items()
    expected = {"host": None, "added": 1, "removed": 0, "check": None, "pr": None}
    expected |= {"landing": "unmerged", "conflicts_with": [], "last_reply": "Wrote it."}
    assert {name: listed[name] for name in expected} == expected
    text = subprocess.run([sys.executable, "-c", IMPORTS], capture_output=True, text=True).stdout
    assert text.startswith(f"Ready to land\n  {listed['id']}") and listed["branch"] in text
    assert text.endswith("\n[]\n"), "It should start without the models."

    rewrite(peon, "archived = 1, data = json_set(data, '$.archived', json('true'))")
    [leftover] = peon.json("status", "--json", "--sizes")
    assert leftover["group"] == "leftover" and leftover["worktree_bytes"] > 0

    rewrite(peon, f"data = '{json.dumps({'worktree': {}}, separators=',:')}'")
    assert [each["last_reply"] for each in peon.json("status", "--json")] == ["Wrote it."]
