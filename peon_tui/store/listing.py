"""The threads as plain JSON, for a listing that would spend most of its time loading the models."""

import json
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from peon_tui.domain.latest_words import LatestWords
from peon_tui.store.database import FILE_NAME, Database, transaction
from peon_tui.store.ownership import Ownership

UNFINISHED_FORECAST = "unfinished forecast"
"""The key of a project's note that says that its threads' conflicts may be out of date."""


async def stored_threads(folder: Path, *, archived: bool) -> list[dict[str, Any]] | None:
    """Read the threads, or return None if one has lost its owner and must first be recovered."""

    def read(db: Connection) -> list[dict[str, Any]] | None:
        if has_orphan(db, Ownership(folder)):
            return None
        found = db.execute("SELECT data FROM threads WHERE archived = ?", [archived])
        return [json.loads(data) for (data,) in found]

    async with Database.open(folder / FILE_NAME, guest=True) as database:
        return await database.call(read)


async def stored_board(
    folder: Path, since: float
) -> list[tuple[dict[str, Any], LatestWords]] | None:
    """Read the threads that may be on the board, with their latest words.

    None is as above, or means that a forecast must first be finished.
    """

    def read(db: Connection) -> list[tuple[dict[str, Any], LatestWords]] | None:
        unfinished = db.execute("SELECT 1 FROM notes WHERE key = ?", [UNFINISHED_FORECAST])
        if unfinished.fetchall() or has_orphan(db, Ownership(folder)):
            return None
        with transaction(db, write=False):
            threads = [json.loads(data) for _, data in board_rows(db, since)]
            return [(t, latest_words(db, t["id"], at_rest=not t["turn"])) for t in threads]

    async with Database.open(folder / FILE_NAME, guest=True) as database:
        return await database.call(read)


def board_rows(db: Connection, since: float | None) -> list[tuple[str, str]]:
    """Find the id and JSON of every thread that `domain.board` may list, and of few others."""
    query = """SELECT id, data FROM threads WHERE NOT archived AND (prominent OR updated_at > ?
        OR data GLOB '*"landing":"pr"*' OR data GLOB '*"continue_at":[0-9]*')
        OR data GLOB '*"worktree":{*' OR data GLOB '*"shell_runs":[[]{*'
    """
    return db.execute(query, [since]).fetchall()


def latest_words(db: Connection, thread_id: str, *, at_rest: bool = False) -> LatestWords:
    """Read a thread's last reply and, unless it is `at_rest`, any tool call that it ends with."""
    own = "FROM entries WHERE thread_id = ?1 AND parent IS NULL"
    last = "ORDER BY idx DESC LIMIT 1"
    query = f"SELECT idx, text {own} AND kind = 'AssistantText' {last}"
    index, reply = db.execute(query, [thread_id]).fetchone() or [None, ""]
    if at_rest:
        return LatestWords(reply)
    # The row of a message that can still grow has only its first chunk.
    query = """SELECT json_extract(data, '$.text') FROM events
        WHERE thread_id = ? AND chunk_of = ? AND json_valid(data) ORDER BY position"""
    reply = "".join(text or "" for (text,) in db.execute(query, [thread_id, index])) or reply
    query = f"""SELECT CASE WHEN kind = 'ToolCall' AND json_valid(data) THEN
        json_extract(data, '$.message.name') END, substr(text, 1, 400),
        CASE WHEN json_valid(data) THEN json_extract(data, '$.message.paths[0]') END {own} {last}"""
    tool, text, path = db.execute(query, [thread_id]).fetchone() or [None, "", None]
    return LatestWords(reply, f"{tool} {Path(path).name if path else text}" if tool else "")


def has_orphan(db: Connection, ownership: Ownership) -> bool:
    """Whether a thread that needs an owner has lost it."""
    query = "SELECT id FROM threads WHERE live"
    if not db.execute(query).fetchall():
        return False
    with transaction(db, write=True):
        try:
            return any(ownership.claim(id) for (id,) in db.execute(query).fetchall())
        finally:
            ownership.abandon()
