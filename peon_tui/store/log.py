"""The event log. Everything here runs on the database's thread, inside one transaction."""

from collections.abc import Callable, Sequence
from sqlite3 import Connection
from typing import TypeVar

from peon_tui.domain import events as ev
from peon_tui.domain.rules.projector import evolve
from peon_tui.domain.state import Thread
from peon_tui.store import project_rules, projections, rows, upgrade
from peon_tui.store.database import empty_wal, transaction

T = TypeVar("T")

# An import copies gigabytes of entries, which no follower needs. An event's type is near its start.
EVENTS_AFTER = """SELECT position, thread_id,
    CASE WHEN instr(substr(data, 1, 100), '"type":"EntriesCopied"') THEN NULL ELSE data END
    FROM events WHERE position > ? ORDER BY position"""


class EventLog:
    def __init__(self, db: Connection) -> None:
        self._db = db
        (self._position,) = db.execute("SELECT coalesce(max(position), 0) FROM events").fetchone()
        self._threads: dict[str, Thread | None] = {}
        self._new_events: dict[str, list[ev.Event]] = {}
        self._unsaved: set[str] = set()
        self._guest = upgrade.is_outdated(db)
        self._synced = False
        self._deleted = False
        self._wal_holds_deleted = False

    def run(
        self, work: Callable[["EventLog"], T], *, write: bool, sync: bool
    ) -> tuple[T, list[ev.Commit]]:
        """Catch up with other processes, do the work, and return all that is new of both."""
        if write and sync != self._synced:
            self._db.execute(f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}")
            self._synced = sync
        position, self._new_events, self._unsaved, self._deleted = self._position, {}, set(), False
        try:
            with transaction(self._db, write=write):
                self._catch_up()
                result = work(self)
                for thread in filter(None, map(self.thread, self._unsaved)):
                    projections.save_thread(self._db, thread)
                commits = [
                    ev.Commit(id, self.thread(id), (*e,)) for id, e in self._new_events.items()
                ]
        except BaseException:
            self._position = position
            self._threads.clear()
            raise
        finally:
            self._new_events = {}
        if self._deleted or self._wal_holds_deleted:
            # secure_delete blanks the pages, but their old copies stay in the WAL.
            self._wal_holds_deleted = not empty_wal(self._db, wait=self._deleted)
        return result, commits

    def thread(self, thread_id: str) -> Thread | None:
        if thread_id not in self._threads:
            self._threads[thread_id] = rows.read_thread(self._db, thread_id)
        return self._threads[thread_id]

    def live_threads(self) -> list[str]:
        """Return the ids of the threads that need an owner."""
        return [id for (id,) in self._db.execute("SELECT id FROM threads WHERE live")]

    def project_rules(self, project: str) -> tuple[str, ...]:
        return project_rules.read(self._db, project)

    def has_command(self, thread_id: str, command_id: str) -> bool:
        query = "SELECT 1 FROM notes WHERE scope = ? AND key = 'command ' || ?"
        return bool(self._db.execute(query, [thread_id, command_id]).fetchone())

    def record_command(self, thread_id: str, command_id: str) -> None:
        query = "INSERT INTO notes VALUES (?, 'command ' || ?, 'true')"
        self._db.execute(query, [thread_id, command_id])

    def append(self, thread_id: str, events: Sequence[ev.Event]) -> None:
        """Store and project the events. The thread gets a `Commit` even if there are none."""
        encoded = [event.model_dump_json(exclude_none=True) for event in events]
        if not events:
            self._new_events.setdefault(thread_id, [])
        elif self._guest:
            upgrade.note_guest_write(self._db, thread_id)
        for event, data in zip(events, encoded, strict=True):
            if isinstance(event, ev.EntriesCopied):
                self._insert(thread_id, data)
                projections.copy_entries(self._db, event)
                continue
            self._new_events.setdefault(thread_id, []).append(event)
            before = self.thread(thread_id)
            self._threads[thread_id] = after = evolve(before, event)
            if after is None:
                self._erase(thread_id)
                self._insert(thread_id, data)
                continue
            if isinstance(event, ev.RequestAnswered) and event.answer.for_project:
                project_rules.add(self._db, after.project, event.answer.rules)
            was_open = before.open.keys() if before else set()
            for index in was_open - after.open.keys():
                self._merge_chunks(after, index)
            chunk_of = event.index if isinstance(event, ev.MessageChunkReceived) else None
            self._insert(thread_id, data, chunk_of)
            # Rewriting an entry for each chunk would take quadratic time.
            if chunk_of not in was_open:
                projections.project(self._db, after, event)
                self._unsaved.add(thread_id)

    def _catch_up(self) -> None:
        for position, thread_id, data in self._db.execute(EVENTS_AFTER, [self._position]):
            self._position = position
            self._threads.pop(thread_id, None)
            if data is not None:
                new_events = self._new_events.setdefault(thread_id, [])
                new_events.extend(filter(None, [rows.decode_event(data)]))

    def _insert(self, thread_id: str, data: str, chunk_of: int | None = None) -> None:
        query = "INSERT INTO events (thread_id, chunk_of, data) VALUES (?, ?, ?)"
        self._position = self._db.execute(query, [thread_id, chunk_of, data]).lastrowid

    def _merge_chunks(self, thread: Thread, index: int) -> None:
        """Merge a finished message's chunks at the last one's position, so no reader misses any."""
        merged = rows.merged_chunks(self._db, thread.id, index)
        chunks = "FROM events WHERE thread_id = ? AND chunk_of = ?"
        (last,) = self._db.execute(f"SELECT max(position) {chunks}", [thread.id, index]).fetchone()
        self._db.execute(f"DELETE {chunks}", [thread.id, index])
        if merged:
            values = [last, thread.id, merged.model_dump_json(exclude_none=True)]
            self._db.execute("INSERT INTO events VALUES (?, ?, NULL, ?)", values)
            projections.project(self._db, thread, merged)

    def _erase(self, thread_id: str) -> None:
        projections.clear(self._db, thread_id)
        self._db.execute("DELETE FROM events WHERE thread_id = ?", [thread_id])
        self._db.execute("DELETE FROM notes WHERE scope = ?", [thread_id])
        self._deleted = True
