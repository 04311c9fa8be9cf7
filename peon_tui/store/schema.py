"""The tables. A store's `user_version` is the number of migrations that it has had."""

import sqlite3
from collections.abc import Callable

Migration = Callable[[sqlite3.Connection], None]

_TABLES = """
    -- Without AUTOINCREMENT, positions are reused after a deletion and followers miss events.
    CREATE TABLE events (
        position INTEGER PRIMARY KEY AUTOINCREMENT,
        thread_id TEXT NOT NULL,
        chunk_of INTEGER,
        data TEXT NOT NULL
    );
    CREATE INDEX events_of_thread ON events (thread_id);
    CREATE INDEX unmerged_chunks ON events (thread_id, chunk_of) WHERE chunk_of IS NOT NULL;

    CREATE TABLE threads (
        id TEXT PRIMARY KEY,
        project TEXT NOT NULL,
        updated_at REAL NOT NULL,
        archived INTEGER NOT NULL,
        live INTEGER NOT NULL,
        prominent INTEGER NOT NULL,
        data TEXT NOT NULL
    );
    CREATE INDEX newest_threads ON threads (archived, prominent, updated_at);
    CREATE INDEX live_threads ON threads (live) WHERE live;

    CREATE TABLE entries (
        thread_id TEXT NOT NULL,
        idx INTEGER NOT NULL,
        kind TEXT NOT NULL,
        parent INTEGER,
        at REAL NOT NULL,
        data TEXT NOT NULL,
        text TEXT NOT NULL,
        result TEXT NOT NULL,
        UNIQUE (thread_id, idx)
    );
    CREATE INDEX children ON entries (thread_id, parent, idx) WHERE parent IS NOT NULL;
    CREATE INDEX prompts ON entries (thread_id, idx) WHERE kind = 'UserText';
    CREATE INDEX newest_prompts ON entries (at) WHERE kind = 'UserText';
    CREATE INDEX turn_ends ON entries (thread_id, idx) WHERE kind = 'TurnEnd';

    CREATE TABLE usage (
        thread_id TEXT NOT NULL,
        agent TEXT NOT NULL,
        at REAL NOT NULL,
        input INTEGER NOT NULL,
        cached INTEGER NOT NULL,
        output INTEGER NOT NULL,
        cost REAL
    );

    CREATE TABLE notes (
        scope TEXT NOT NULL,
        key TEXT NOT NULL,
        value TEXT NOT NULL,
        PRIMARY KEY (scope, key)
    )
"""


def _create_tables(db: sqlite3.Connection) -> None:
    # executescript would commit the transaction that the migration runs in.
    for statement in _TABLES.split(";"):
        db.execute(statement)


def _begin_format_2(db: sqlite3.Connection) -> None:
    """Format 2 has new events and fields. The rows of format 1 read as they are."""


MIGRATIONS: tuple[Migration, ...] = (_create_tables, _begin_format_2)
