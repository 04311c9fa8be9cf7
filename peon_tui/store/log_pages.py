"""Reads the log from a position, a page at a time, for a reader that has been away."""

from sqlite3 import Connection

from peon_tui.domain import events as ev
from peon_tui.domain.basics import PeonError
from peon_tui.domain.query_results import LogPage, LogPosition
from peon_tui.store import rows
from peon_tui.store.log import EVENTS_AFTER

PAGE_EVENTS, PAGE_CHARACTERS = 500, 1_000_000


def end_of_log(db: Connection) -> LogPosition:
    """Return the position after the last event."""
    return LogPosition(last := _last_number(db), _unmerged_lengths(db, last))


def read_page(db: Connection, after: LogPosition) -> LogPage:
    """Read the next events. A merged message comes without the text that the reader has."""
    if after.number > (last := _last_number(db)):
        raise PeonError("That position is past the end of the log, so it is another store's.")
    number, size, streamed = after.number, 0, dict(after.streamed)
    news: dict[str, list[ev.Event]] = {}
    found = db.execute(f"{EVENTS_AFTER} LIMIT {PAGE_EVENTS}", [number])
    for position, thread_id, data in found:
        number, size = position, size + len(data or "")
        if event := data and rows.decode_event(data):
            if isinstance(event, ev.ThreadRewound):
                streamed.pop(thread_id, None)  # its indexes will be used again
            elif isinstance(event, ev.MessageChunkReceived):
                known = streamed.get(thread_id, {}).get(event.index, 0)
                if known > event.offset:
                    event = event.but(offset=known, text=event.text[known - event.offset :])
            news.setdefault(thread_id, []).append(event)
        if size > PAGE_CHARACTERS:
            break
    found.close()
    # Short of the end, a message that the reader has begun may lie ahead, already merged.
    streamed = streamed if number < last else {}
    for thread_id, lengths in _unmerged_lengths(db, number).items():
        streamed[thread_id] = {**streamed.get(thread_id, {}), **lengths}
    commits = [ev.Commit(id, rows.read_thread(db, id), (*events,)) for id, events in news.items()]
    return LogPage(commits, LogPosition(number, streamed))


def _last_number(db: Connection) -> int:
    return int(db.execute("SELECT coalesce(max(position), 0) FROM events").fetchone()[0])


def _unmerged_lengths(db: Connection, number: int) -> dict[str, dict[int, int]]:
    query = """SELECT data FROM events WHERE position IN (
        SELECT max(position) FROM events INDEXED BY unmerged_chunks
        WHERE chunk_of IS NOT NULL AND position <= ? GROUP BY thread_id, chunk_of)"""
    lengths: dict[str, dict[int, int]] = {}
    for (data,) in db.execute(query, [number]):
        if isinstance(chunk := rows.decode_event(data), ev.MessageChunkReceived):
            lengths.setdefault(chunk.thread_id, {})[chunk.index] = chunk.offset + len(chunk.text)
    return lengths
