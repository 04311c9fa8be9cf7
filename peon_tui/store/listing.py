"""The threads as plain JSON, for a listing that would spend most of its time loading the models."""

import json
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from peon_tui.store.database import FILE_NAME, Database, transaction
from peon_tui.store.ownership import Ownership


async def stored_threads(folder: Path, *, archived: bool) -> list[dict[str, Any]] | None:
    """Read the threads, or return None if one has lost its owner and must first be recovered."""

    def read(db: Connection) -> list[dict[str, Any]] | None:
        if _has_orphan(db, Ownership(folder)):
            return None
        found = db.execute("SELECT data FROM threads WHERE archived = ?", [archived])
        return [json.loads(data) for (data,) in found]

    async with Database.open(folder / FILE_NAME, guest=True) as database:
        return await database.call(read)


def _has_orphan(db: Connection, ownership: Ownership) -> bool:
    query = "SELECT id FROM threads WHERE live"
    if not db.execute(query).fetchall():
        return False
    with transaction(db, write=True):
        try:
            return any(ownership.claim(id) for (id,) in db.execute(query).fetchall())
        finally:
            ownership.abandon()
