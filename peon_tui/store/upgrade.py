"""Brings a store to this version's format, but never under a process that has it open.

An older peon would skip the events that it does not know, and rewrite rows without their new
fields. Every connection to a store in WAL mode holds a shared lock on its file, so SQLite itself
says when there is none, for every version of peon.
"""

import contextlib
import os
import sqlite3
from pathlib import Path

from peon_tui.store import schema

WAIT_SECONDS = 3.0
"""How long to wait for an older peon to exit after its last turn has been stopped."""
_GUEST_WRITES = "guest writes"
"""The scope of the notes that name each thread to which a newer peon has appended."""


def format_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def is_outdated(db: sqlite3.Connection) -> bool:
    return format_of(db) < len(schema.MIGRATIONS)


def note_guest_write(db: sqlite3.Connection, thread_id: str) -> None:
    """Have the upgrade rebuild the thread's rows, which an older peon may rewrite until then."""
    db.execute("INSERT OR IGNORE INTO notes VALUES (?, ?, 'true')", [_GUEST_WRITES, thread_id])


def lock_out_others(db: sqlite3.Connection, seconds: float) -> bool:
    """Lock the store exclusively until `db` is closed. False if another connection stays open."""
    db.execute(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")
    db.execute("PRAGMA locking_mode = EXCLUSIVE")
    try:
        db.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
            return False
        raise
    db.commit()
    return True


def migrate(db: sqlite3.Connection) -> None:
    """Run the migrations that the store lacks, one transaction each."""
    version = format_of(db)
    for number, step in enumerate(schema.MIGRATIONS[version:], start=version + 1):
        db.execute("BEGIN IMMEDIATE")
        with db:
            step(db)
            if number == len(schema.MIGRATIONS):
                _rebuild_guest_writes(db)
            db.execute(f"PRAGMA user_version = {number}")


def _rebuild_guest_writes(db: sqlite3.Connection) -> None:
    query = "SELECT key FROM notes WHERE scope = ?"
    for (thread_id,) in db.execute(query, [_GUEST_WRITES]).fetchall():
        # A listing opens the store without loading the models.
        from peon_tui.store.projections import rebuild_thread

        rebuild_thread(db, thread_id)
    db.execute("DELETE FROM notes WHERE scope = ?", [_GUEST_WRITES])


def explain_wait(db: sqlite3.Connection, file: Path) -> str:
    """Say who keeps the store in its old format, and what the user can do."""
    pids = " ".join(map(str, _processes_with(file)))
    query = "SELECT id, json_extract(data, '$.title') FROM threads WHERE live AND json_valid(data)"
    working = [f"  {thread_id}  {title}" for thread_id, title in db.execute(query)]
    lines = [
        "An older peon is still running, and this one cannot update the store until it has ended.",
        f"Quit its windows, and any other program that has {file} open"
        + (f" (process {pids})." if pids else "."),
    ]
    if working:
        lines += ["These threads are working:", *working]
        lines += ["Use `peon wait ID`, `peon approve ID`, `peon deny ID` or `peon stop ID`."]
    return "\n".join(lines)


def _processes_with(file: Path) -> list[int]:
    import psutil

    path, pids = os.path.realpath(file), []
    for pid in set(psutil.pids()) - {os.getpid()}:
        with contextlib.suppress(psutil.Error, OSError, SystemError):
            if any(opened.path == path for opened in psutil.Process(pid).open_files()):
                pids.append(pid)
    return sorted(pids)
