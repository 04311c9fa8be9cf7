"""Each project's rules. They are notes, a row each, so two processes never undo each other."""

from collections.abc import Iterable
from sqlite3 import Connection

_KEY = "rule "


def read(db: Connection, project: str) -> tuple[str, ...]:
    query = "SELECT key FROM notes WHERE scope = ? AND key GLOB ? ORDER BY key"
    return tuple(key.removeprefix(_KEY) for (key,) in db.execute(query, [project, f"{_KEY}*"]))


def add(db: Connection, project: str, rules: Iterable[str]) -> None:
    query = "INSERT OR IGNORE INTO notes VALUES (?, ?, 'true')"
    db.executemany(query, [(project, _KEY + rule) for rule in rules])


def remove(db: Connection, project: str, rule: str) -> bool:
    """Remove a rule, and say whether the project had it."""
    query = "DELETE FROM notes WHERE scope = ? AND key = ?"
    return bool(db.execute(query, [project, _KEY + rule]).rowcount)
