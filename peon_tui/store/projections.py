"""Writes the tables that are derived from the log: threads, entries and usage."""

import json
from sqlite3 import Connection
from typing import Any

from peon_tui.domain import events as ev
from peon_tui.domain.messages import Entry
from peon_tui.domain.rules.entry_projector import project_entry
from peon_tui.domain.rules.projector import evolve
from peon_tui.domain.state import Thread
from peon_tui.store import rows

SESSIONS = "sessions"
"""The scope of the notes that name the first thread to have had each session."""
LIMITS = "limits"
"""The key of the note with the latest limits of an agent's login."""
_IN_COLUMNS: dict[str, Any] = {"index": True, "at": True, "message": {"text"}, "result": {"text"}}
"""The fields of an entry that have columns of their own. Search scans the two long texts."""


def save_thread(db: Connection, thread: Thread) -> None:
    live = thread.needs_owner or bool(thread.shell_runs)
    db.execute(
        "INSERT OR REPLACE INTO threads VALUES (?, ?, ?, ?, ?, ?, ?)",
        [
            thread.id,
            thread.project,
            thread.updated_at,
            thread.archived,
            live,
            live or thread.pinned or thread.unread,
            thread.model_dump_json(),
        ],
    )


def project(db: Connection, thread: Thread, event: ev.Event) -> None:
    """Apply one event to the entries and usage of `thread`."""
    match event:
        case ev.EntryEvent(index=index):
            stored = next(rows.stored_entries(db, thread.id, "idx = ?", index), None)
            if (entry := project_entry(stored, event)) and entry is not stored:
                _save_entry(db, thread.id, entry)
        case ev.ThreadRewound(size=size):
            db.execute("DELETE FROM entries WHERE thread_id = ? AND idx >= ?", [thread.id, size])
        case ev.SessionRecorded(session_id=session_id):
            _note_session(db, session_id, thread.id)
        case ev.TurnsCopied(sessions=sessions):
            for session in sessions.values():
                _note_session(db, session.id, thread.id)
        case ev.LimitsRecorded():
            _note_limits(db, event)
        case ev.UsageRecorded(usage=usage) if usage.tokens or usage.cost:
            counts = [usage.input, usage.cached, usage.output, usage.cost]
            values = [thread.id, thread.agent, event.at, *counts]
            db.execute("INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?)", values)


def copy_entries(db: Connection, event: ev.EntriesCopied) -> None:
    """Store copied entries. Their thread may not exist yet."""
    for entry in event.entries:
        _save_entry(db, event.thread_id, entry)


def _note_session(db: Connection, session_id: str, thread_id: str) -> None:
    """Note a session's thread. The note outlives it, so no import brings back a deleted one."""
    values = [SESSIONS, session_id, json.dumps(thread_id)]
    db.execute("INSERT OR IGNORE INTO notes VALUES (?, ?, ?)", values)


def _note_limits(db: Connection, event: ev.LimitsRecorded) -> None:
    """Note the limits, unless newer ones are noted. A rebuild takes the threads in any order."""
    query = """INSERT INTO notes VALUES (?1, ?2, ?3) ON CONFLICT (scope, key) DO UPDATE
        SET value = ?3 WHERE CASE WHEN json_valid(value)
            THEN json_extract(value, '$.at') <= json_extract(?3, '$.at') ELSE 1 END"""
    db.execute(query, [f"agent {event.agent}", LIMITS, event.limits.model_dump_json()])


def _save_entry(db: Connection, thread_id: str, entry: Entry) -> None:
    data = entry.model_dump_json(exclude=_IN_COLUMNS, exclude_defaults=True)
    db.execute(
        "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [
            thread_id,
            entry.index,
            entry.message.type,
            entry.parent,
            entry.at,
            data,
            entry.message.text,
            entry.result.text if entry.result else "",
        ],
    )


def clear(db: Connection, thread_id: str) -> None:
    db.execute("DELETE FROM threads WHERE id = ?", [thread_id])
    db.execute("DELETE FROM entries WHERE thread_id = ?", [thread_id])
    db.execute("DELETE FROM usage WHERE thread_id = ?", [thread_id])


def rebuild(db: Connection) -> None:
    """Make every projection afresh from the log, as a migration that changes them must."""
    for (thread_id,) in db.execute("SELECT DISTINCT thread_id FROM events").fetchall():
        rebuild_thread(db, thread_id)


def rebuild_thread(db: Connection, thread_id: str) -> None:
    clear(db, thread_id)
    thread, damaged = None, False
    for event in rows.events_of(db, thread_id):
        if event is None:
            damaged = True
        elif isinstance(event, ev.EntriesCopied):
            copy_entries(db, event)
        elif thread := evolve(thread, event):
            project(db, thread, event)
    if thread:
        save_thread(db, _with_damage_marked(db, thread) if damaged else thread)


def _with_damage_marked(db: Connection, thread: Thread) -> Thread:
    """Put a notice in the place of each lost entry, or at the end if none was lost."""
    query = "SELECT idx FROM entries WHERE thread_id = ?"
    lost = set(range(thread.size)) - {index for (index,) in db.execute(query, [thread.id])}
    for index in lost or [thread.size]:
        notice = Entry(index=index, turn=0, at=thread.updated_at, message=rows.UNREADABLE)
        _save_entry(db, thread.id, notice)
    return thread if lost else thread.but(size=thread.size + 1)
