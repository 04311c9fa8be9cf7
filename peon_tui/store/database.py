"""Opens the SQLite file, and runs whole transactions on its thread."""

import asyncio
import contextlib
import fcntl
import os
import sqlite3
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path
from queue import SimpleQueue
from typing import TypeVar, cast
from urllib.parse import quote

import aiosqlite

from peon_tui.domain.basics import PeonError
from peon_tui.store import schema, upgrade

T = TypeVar("T")

FILE_NAME = "peon.db"
BUSY_SECONDS = 60
READER_SECONDS = 2
WAL_BYTES_KEPT = 4_000_000


class StoreError(PeonError):
    """The store cannot be read or written. What it holds is unchanged."""


class _Connection(sqlite3.Connection):
    def executescript(self, script: str | Callable[[sqlite3.Connection], object]) -> sqlite3.Cursor:
        """Run SQL, or else a function. aiosqlite calls this on its thread with what it is given."""
        if isinstance(script, str):
            return super().executescript(script)
        script(self)
        return self.cursor()


class Database:
    """A connection to the store, which has a thread of its own."""

    def __init__(self, file: Path, connection: aiosqlite.Connection) -> None:
        self._file, self._connection = file, connection

    @classmethod
    @contextlib.asynccontextmanager
    async def open(
        cls, file: Path, *, guest: bool = False, read_only: bool = False
    ) -> AsyncIterator["Database"]:
        """Connect. For `guest`, see `Store.open`. A `read_only` one needs a store that is open."""
        threads: SimpleQueue[threading.Thread] = SimpleQueue()

        def connect() -> sqlite3.Connection:
            threads.put(threading.current_thread())
            with as_store_errors(file):
                return _sqlite(file, "ro") if read_only else _connect(file, guest)

        try:
            connection = await aiosqlite.Connection(connect, iter_chunk_size=64)
        except BaseException:
            # aiosqlite leaves its thread to report back to a loop that may have closed by then.
            await asyncio.to_thread(lambda: threads.get().join())
            raise
        try:
            yield cls(file, connection)
        except asyncio.CancelledError:
            if read_only:
                await connection.interrupt()
            raise
        finally:
            await connection.close()

    async def call(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run `work` in one hop to the thread, so that no lock is held across an `await`."""
        results: list[T] = []
        with as_store_errors(self._file):
            await self._connection.executescript(cast(str, lambda db: results.append(work(db))))
        return results[0]


@contextlib.contextmanager
def transaction(db: sqlite3.Connection, *, write: bool) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    with db:
        yield


def empty_wal(db: sqlite3.Connection, *, wait: bool) -> bool:
    """Truncate the WAL, while writers wait. False if a reader or a full disk prevents that."""
    db.execute(f"PRAGMA busy_timeout = {READER_SECONDS * 1000 if wait else 0}")
    try:
        busy, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    except sqlite3.OperationalError:
        return False
    finally:
        db.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
    return not busy


@contextlib.contextmanager
def as_store_errors(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(f"Cannot use {error.filename or file}: {error.strerror}.") from error
    except (OverflowError, UnicodeEncodeError) as error:
        raise PeonError(f"The store cannot hold or look up such a value: {error}.") from error
    except sqlite3.DatabaseError as error:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_FULL:
                advice = "The disk is full. Free some space, then try again."
            case sqlite3.SQLITE_NOTADB | sqlite3.SQLITE_CORRUPT:
                advice = "It is damaged. Restore a backup, or move it away to start afresh."
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN:
                advice = "Check that you may write to it and to its folder."
            case sqlite3.SQLITE_BUSY:
                advice = "Another program has it locked. End that program, then try again."
            case _:
                advice = "Check the disk, then try again."
        raise StoreError(f"Cannot use the store {file} ({error}). {advice}") from error


def _connect(file: Path, guest: bool) -> sqlite3.Connection:
    with as_store_errors(file):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Switching to WAL ignores the busy timeout, so processes take turns to open the store.
        with open(file.with_suffix(".lock"), "w") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            if not (file.exists() and file.stat().st_size):
                _create(file)
            db = _open(file)
            if not upgrade.is_outdated(db):
                return db
            with contextlib.closing(db):
                if upgraded := upgrade.lock_out_others(db, 0 if guest else upgrade.WAIT_SECONDS):
                    upgrade.migrate(db)
            db = _open(file)
            if upgraded or guest:
                return db
            with contextlib.closing(db):
                raise StoreError(upgrade.explain_wait(db, file))


def _create(file: Path) -> None:
    """Make a new store. If worktrees show that there was one before, say where their work is."""
    worktrees = sorted(mark.parent for mark in file.parent.glob("worktrees/*/*/.git"))
    work = "".join(f"\n  {folder}" for folder in worktrees)
    if work and file.exists():
        raise StoreError(
            f"The store {file} is empty. Restore a backup, or delete it to start afresh. "
            f"Its threads' work is still in these git worktrees:{work}"
        )
    os.chmod(file.parent, 0o700)
    file.touch(0o600)
    with contextlib.closing(_open(file)) as db:
        upgrade.migrate(db)
    if work:
        raise StoreError(
            f"The store {file} was missing, so peon has made a new one. Restore a backup over it, "
            f"or run peon again. The old threads' work is still in these git worktrees:{work}"
        )


def _sqlite(file: Path, mode: str) -> sqlite3.Connection:
    # From Python 3.14, `Path.as_uri` imports the whole HTTP client.
    uri = f"file://{quote(bytes(file.absolute()))}?mode={mode}"
    return _Connection(uri, uri=True, timeout=BUSY_SECONDS, isolation_level=None)


def _open(file: Path) -> sqlite3.Connection:
    db = _sqlite(file, "rwc")
    try:
        _prepare(db, file)
    except BaseException:
        db.close()
        raise
    return db


def _prepare(db: sqlite3.Connection, file: Path) -> None:
    version = upgrade.format_of(db)
    if version > len(schema.MIGRATIONS):
        raise StoreError(
            f"The store {file} was written by a newer peon (format {version}; this one reads up "
            f"to {len(schema.MIGRATIONS)}). Upgrade peon. The store has not been changed."
        )
    if version == 0:
        # Merging chunks and deleting threads free pages, which should go back to the disk.
        db.execute("PRAGMA auto_vacuum = FULL")
    db.execute("PRAGMA journal_mode = WAL")
    db.execute("PRAGMA synchronous = NORMAL")
    # On macOS, a plain fsync leaves the data in the drive's cache.
    db.execute("PRAGMA fullfsync = ON")
    db.execute("PRAGMA secure_delete = ON")
    db.execute(f"PRAGMA journal_size_limit = {WAL_BYTES_KEPT}")
