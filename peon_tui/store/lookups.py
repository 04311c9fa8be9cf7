"""Answers for short commands, which would spend most of their time loading the engine.

Each gives None if a thread has lost its owner and must first be recovered.
"""

from collections.abc import Callable
from pathlib import Path
from sqlite3 import Connection
from typing import TypeVar

from peon_tui.domain.search_terms import SearchHit
from peon_tui.store.database import FILE_NAME, Database, transaction
from peon_tui.store.listing import has_orphan
from peon_tui.store.ownership import Ownership
from peon_tui.store.search import search

T = TypeVar("T")


async def stored_hits(folder: Path, text: str, limit: int, words: bool) -> list[SearchHit] | None:
    """Search every thread."""
    return await _read(folder, lambda db: search(db, text, None, limit, words))


async def stored_cwd(folder: Path, prefix: str) -> str | None:
    """Read where a thread works. None also means that no one sound row has such an id."""
    query = """SELECT CASE WHEN json_valid(data) THEN json_extract(data, '$.cwd') END
        FROM threads WHERE ?1 != '' AND substr(id, 1, length(?1)) = ?1 LIMIT 2"""
    match await _read(folder, lambda db: db.execute(query, [prefix]).fetchall()):
        case [(str(cwd),)]:
            return cwd
    return None


async def needs_no_recovery(folder: Path) -> bool:
    """Whether the store can be read as it is, with no thread to recover first."""
    return bool(await _read(folder, lambda _: True))


async def _read(folder: Path, work: Callable[[Connection], T]) -> T | None:
    def read(db: Connection) -> T | None:
        if has_orphan(db, Ownership(folder)):
            return None
        with transaction(db, write=False):
            return work(db)

    async with Database.open(folder / FILE_NAME, guest=True) as database:
        return await database.call(read)
