"""Reads events, threads and entries from their rows. A damaged row never hides the others.

Unknown fields are ignored, since a newer peon may append to the log while this one runs.
"""

import json
import logging
from collections.abc import Iterable, Iterator
from functools import cache
from sqlite3 import Connection
from typing import get_args

from peon_tui.domain import events as ev
from peon_tui.domain.messages import Entry, Notice
from peon_tui.domain.rules.entry_projector import project_entry
from peon_tui.domain.rules.projector import evolve
from peon_tui.domain.state import Thread

log = logging.getLogger(__name__)

UNREADABLE = Notice(text="Part of this thread is damaged and cannot be read.", level="warning")


@cache
def _event_types() -> dict[str, type[ev.Event]]:
    return {kind.__name__: kind for kind in get_args(get_args(ev.Event)[0])}


def decode_event(data: str) -> ev.Event | None:
    try:
        fields = json.loads(data)
        return _event_types()[fields["type"]].model_validate(fields, extra="ignore")
    except (ValueError, LookupError, TypeError):
        log.warning("Skipped an event that cannot be decoded")
        return None


def events_of(db: Connection, thread_id: str) -> Iterator[ev.Event | None]:
    """Yield a thread's events, with None for each that cannot be decoded."""
    query = "SELECT data FROM events WHERE thread_id = ? ORDER BY position"
    return (decode_event(data) for (data,) in db.execute(query, [thread_id]))


def read_thread(db: Connection, thread_id: str) -> Thread | None:
    row = db.execute("SELECT data FROM threads WHERE id = ?", [thread_id]).fetchone()
    return decode_thread(db, thread_id, row[0]) if row else None


def decode_thread(db: Connection, thread_id: str, data: str) -> Thread | None:
    thread: Thread | None = None
    try:
        thread = Thread.model_validate_json(data, extra="ignore")
        # The row is not rewritten for a chunk that only makes a message longer.
        later: Iterable[ev.Event | None] = [
            _last_chunk(db, thread_id, index) for index in thread.open
        ]
    except ValueError:
        later = events_of(db, thread_id)
    for event in filter(None, later):
        thread = evolve(thread, event)
    return thread


def _last_chunk(db: Connection, thread_id: str, index: int) -> ev.Event | None:
    query = "SELECT data FROM events WHERE thread_id = ? AND chunk_of = ? ORDER BY position DESC"
    row = db.execute(f"{query} LIMIT 1", [thread_id, index]).fetchone()
    return decode_event(row[0]) if row else None


def merged_chunks(db: Connection, thread_id: str, index: int) -> ev.MessageChunkReceived | None:
    """Join an open message's chunks into one."""
    query = "SELECT data FROM events WHERE thread_id = ? AND chunk_of = ? ORDER BY position"
    events = (decode_event(data) for (data,) in db.execute(query, [thread_id, index]))
    chunks = [event for event in events if isinstance(event, ev.MessageChunkReceived)]
    pieces, length = [], 0
    for chunk in chunks:
        pieces += ["\N{REPLACEMENT CHARACTER}" * (chunk.offset - length), chunk.text]
        length = chunk.offset + len(chunk.text)
    return chunks[-1].but(offset=0, text="".join(pieces), since=chunks[0].at) if chunks else None


def read_entries(db: Connection, thread_id: str, where: str, *values: int) -> list[Entry]:
    """Read entries, open ones with all their text so far. `where` is SQL written by peon."""
    query = "SELECT DISTINCT chunk_of FROM events WHERE thread_id = ? AND chunk_of IS NOT NULL"
    growing = {index for (index,) in db.execute(query, [thread_id])}
    entries = []
    for entry in stored_entries(db, thread_id, where, *values):
        chunk = merged_chunks(db, thread_id, entry.index) if entry.index in growing else None
        entries.append((chunk and project_entry(entry, chunk)) or entry)
    return entries


def stored_entries(db: Connection, thread_id: str, where: str, *values: int) -> Iterator[Entry]:
    query = f"""SELECT idx, kind, at, data, text, result FROM entries
        WHERE thread_id = ? AND {where} ORDER BY idx"""
    for index, kind, at, data, text, result in db.execute(query, [thread_id, *values]):
        try:
            fields = json.loads(data) | {"index": index, "at": at}
            fields["message"] |= {"type": kind, "text": text}
            if "result" in fields:
                fields["result"]["text"] = result
            yield Entry.model_validate(fields, extra="ignore")
        except (ValueError, LookupError, TypeError):
            yield Entry(index=index, turn=0, at=at, message=UNREADABLE.but(detail=text + result))
