"""The store, as the rest of peon sees it: transactions on the log, and pages of projections."""

import contextlib
import json
from collections.abc import AsyncIterator, Callable, Sequence
from datetime import date
from pathlib import Path
from sqlite3 import Connection
from typing import Any, TypeVar

from peon_tui.domain.basics import PeonError
from peon_tui.domain.events import Commit, Event
from peon_tui.domain.latest_words import LatestWords
from peon_tui.domain.messages import Entry, TurnEnd
from peon_tui.domain.query_results import DailyUsage, LogPage, LogPosition
from peon_tui.domain.search_terms import SearchHit
from peon_tui.domain.state import Thread
from peon_tui.domain.turns import TurnSummary, Usage
from peon_tui.store import listing, project_rules, projections, rows
from peon_tui.store.database import FILE_NAME, Database, transaction
from peon_tui.store.log import EventLog
from peon_tui.store.log_pages import end_of_log, read_page
from peon_tui.store.search import search

T = TypeVar("T")

PAGE_ROWS = 100
"""The most rows that are read on the writer's connection."""


class Store:
    def __init__(self, folder: Path, database: Database, log: EventLog) -> None:
        self.folder, self._database, self._log = folder, database, log

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, folder: Path, *, guest: bool = False) -> AsyncIterator["Store"]:
        """Open the store, in this version's format. That fails while an older peon has it open.

        A `guest` then uses it in the older format: to read it, and to stop or answer a turn.
        """
        async with Database.open(folder / FILE_NAME, guest=guest) as database:
            yield cls(folder, database, await database.call(EventLog))

    async def transact(
        self, work: Callable[[EventLog], T], *, write: bool = True, sync: bool = False
    ) -> tuple[T, list[Commit]]:
        """Run the engine's work on the log. It must publish the commits. `sync` waits for disk."""
        return await self._database.call(lambda _: self._log.run(work, write=write, sync=sync))

    async def thread(self, thread_id: str) -> Thread | None:
        return await self._read(lambda db: rows.read_thread(db, thread_id))

    async def find_thread(self, prefix: str) -> Thread:
        query = "SELECT id FROM threads WHERE substr(id, 1, length(?1)) = ?1 ORDER BY id LIMIT 5"
        ids = await self._column(query, prefix) if prefix else []
        if len(ids) > 1:
            raise PeonError(f'More than one thread starts with "{prefix}": {", ".join(ids)}.')
        if not ids or not (thread := await self.thread(ids[0])):
            raise PeonError(f'No thread has the id "{prefix}". `peon threads` lists them.')
        return thread

    async def threads(
        self, limit: int = -1, offset: int = 0, archived: bool = False, project: str | None = None
    ) -> list[Thread]:
        """List threads: working, pinned and unread ones first, and within that the latest first."""
        query = """SELECT id, data FROM threads WHERE archived = ?1 AND (?2 IS NULL OR project = ?2)
            ORDER BY prominent DESC, updated_at DESC LIMIT ?3 OFFSET ?4"""

        def read(db: Connection) -> list[Thread]:
            found = db.execute(query, [archived, project, limit, offset]).fetchall()
            return [thread for row in found if (thread := rows.decode_thread(db, *row))]

        return await self._read(read, long=not 0 <= limit <= PAGE_ROWS)

    async def threads_for_board(self, since: float | None) -> list[Thread]:
        """List the threads that may be on the board, with any that changed after `since`."""

        def read(db: Connection) -> list[Thread]:
            found = listing.board_rows(db, since)
            return [thread for row in found if (thread := rows.decode_thread(db, *row))]

        return await self._read(read, long=True)

    async def latest_words(self, thread_ids: Sequence[str]) -> dict[str, LatestWords]:
        def read(db: Connection) -> dict[str, LatestWords]:
            return {id: listing.latest_words(db, id) for id in thread_ids}

        return await self._read(read, long=len(thread_ids) > PAGE_ROWS)

    async def projects(self) -> list[str]:
        """List the projects that have a thread that is not archived."""
        return await self._column("SELECT DISTINCT project FROM threads WHERE NOT archived")

    async def ports(self) -> set[int]:
        """Return the first port of every worktree, archived or not."""
        query = "SELECT json_extract(data, '$.port') FROM threads WHERE json_valid(data)"
        return await self._read(lambda db: {port for (port,) in db.execute(query) if port})

    async def live_threads(self) -> list[Thread]:
        """List the threads that need an owner or run shell commands, in any process."""
        ids = await self._column("SELECT id FROM threads WHERE live")
        return [thread for id in ids if (thread := await self.thread(id))]

    async def threads_with_time(self, field: str) -> list[str]:
        """List the ids of the threads whose state holds a time under that name, at any depth."""
        query = "SELECT id FROM threads WHERE NOT archived AND data GLOB ?"
        pattern = f'*"{field}":[0-9]*'
        return await self._read(
            lambda db: [id for (id,) in db.execute(query, [pattern])], long=True
        )

    async def threads_to_forecast(self, project: str) -> list[str]:
        """List the ids of a project's threads that have a worktree or a check, in a fixed order."""
        query = """SELECT id FROM threads WHERE project = ? AND NOT archived
            AND (data GLOB '*"worktree":{*' OR data GLOB '*"check":{*') ORDER BY id"""
        return await self._column(query, project)

    async def log_end(self) -> LogPosition:
        """Return the position after all that has been committed."""
        return await self._read(end_of_log)

    async def log_page(self, after: LogPosition) -> LogPage:
        """Read the events that follow a position."""
        return await self._read(lambda db: read_page(db, after))

    async def thread_of_session(self, session_id: str) -> str | None:
        """The id of the thread that made or imported it, even if that has since been deleted."""
        thread_id: str | None = await self.recall(projections.SESSIONS, session_id)
        return thread_id

    async def staged(self) -> list[str]:
        """The ids under which entries wait for a thread that has not been created."""
        return await self._column("SELECT thread_id FROM entries EXCEPT SELECT id FROM threads")

    async def entries(self, thread_id: str, start: int = 0, stop: int = 1 << 62) -> list[Entry]:
        where, long = "idx >= ? AND idx < ?", stop - start > PAGE_ROWS
        return await self._entries(thread_id, where, start, stop, long=long)

    async def children(self, thread_id: str, index: int) -> list[Entry]:
        """Read the entries of the subagent that the call at `index` started."""
        return await self._entries(thread_id, "parent = ?", index)

    async def turns(self, thread_id: str) -> list[TurnSummary]:
        """The turns that have ended."""
        ends = await self._entries(thread_id, "kind = 'TurnEnd'")
        return [entry.message.summary for entry in ends if isinstance(entry.message, TurnEnd)]

    async def prompts(self, thread_id: str) -> list[int]:
        """The indexes of the user's entries."""
        query = "SELECT idx FROM entries WHERE thread_id = ? AND kind = 'UserText' ORDER BY idx"
        return await self._column(query, thread_id)

    async def prompt_history(self, limit: int) -> list[str]:
        """The latest prompts of all threads, newest first, each once."""
        query = "SELECT text FROM entries WHERE kind = 'UserText' ORDER BY at DESC LIMIT ?"
        return list(dict.fromkeys(await self._column(query, limit)))

    async def events(self, thread_id: str) -> list[Event]:
        events = await self._read(lambda db: list(rows.events_of(db, thread_id)), long=True)
        return list(filter(None, events))

    async def request_events(self, thread_id: str, since: float) -> list[Event]:
        """Read the events by which requests have been opened and closed since a time."""
        query = """SELECT data FROM events WHERE thread_id = :id AND position > coalesce((
                SELECT position FROM events WHERE thread_id = :id
                AND json_extract(data, '$.at') < :since ORDER BY position DESC LIMIT 1
            ), 0) AND json_extract(data, '$.type') LIKE 'Request%' ORDER BY position"""
        found = await self._read(
            lambda db: db.execute(query, {"id": thread_id, "since": since}).fetchall()
        )
        return [event for (data,) in found if (event := rows.decode_event(data))]

    async def search(
        self, text: str, thread_id: str | None = None, limit: int = 100, *, words: bool = False
    ) -> list[SearchHit]:
        return await self._read(lambda db: search(db, text, thread_id, limit, words), long=True)

    async def usage(self) -> list[DailyUsage]:
        """Sum tokens and cost by local day, agent and thread, oldest first."""
        query = """SELECT date(at, 'unixepoch', 'localtime'), agent, thread_id,
            sum(input), sum(cached), sum(output), sum(cost) FROM usage GROUP BY 1, 2, 3"""

        def daily(day: str, agent: str, thread_id: str, *counts: Any) -> DailyUsage:
            usage = Usage(**dict(zip(("input", "cached", "output", "cost"), counts, strict=True)))
            return DailyUsage(date.fromisoformat(day), agent, thread_id, usage)

        return await self._read(lambda db: [daily(*row) for row in db.execute(query)], long=True)

    async def recall(self, scope: str, key: str) -> Any:
        """What `remember` kept, or None."""
        found = await self._column("SELECT value FROM notes WHERE scope=? AND key=?", scope, key)
        return json.loads(found[0]) if found else None

    async def scopes(self, key: str) -> list[str]:
        """List the scopes that have a value under that key."""
        return await self._column("SELECT scope FROM notes WHERE key=?", key)

    async def remember(self, scope: str, key: str, value: object) -> None:
        """Keep a JSON value outside the log, or with None forget it.

        The scope is a thread's id (its notes go when it is deleted), a project, or "".
        """
        query, values = "DELETE FROM notes WHERE scope = ? AND key = ?", [scope, key]
        if value is not None:
            query = "INSERT OR REPLACE INTO notes VALUES (?, ?, ?)"
            values.append(json.dumps(value))
        await self._database.call(lambda db: db.execute(query, values).close())

    async def project_rules(self, project: str) -> tuple[str, ...]:
        return await self._database.call(lambda db: project_rules.read(db, project))

    async def add_project_rule(self, project: str, rule: str) -> None:
        await self._database.call(lambda db: project_rules.add(db, project, [rule]))

    async def remove_project_rule(self, project: str, rule: str) -> bool:
        """Remove a rule, and say whether the project had it."""
        return await self._database.call(lambda db: project_rules.remove(db, project, rule))

    async def abandoned(self, thread_ids: list[str]) -> list[str]:
        """Keep the ids that have no stored thread, and to whose attachments no draft points."""
        query = """SELECT id.value FROM json_each(?) AS id
            WHERE NOT EXISTS (SELECT 1 FROM threads WHERE threads.id = id.value)
            AND NOT EXISTS (SELECT 1 FROM entries WHERE thread_id = id.value)
            AND NOT EXISTS (SELECT 1 FROM notes WHERE instr(notes.value, '/' || id.value || '/'))"""
        return await self._column(query, json.dumps(thread_ids))

    async def verified_size(self) -> int:
        """Return the store's size in bytes, after reading every page. Raises if one is damaged."""
        if (verdict := await self._column("PRAGMA quick_check(1)")) != ["ok"]:
            raise PeonError(
                f"The store {self.folder / FILE_NAME} is damaged ({verdict[0]}). "
                "Restore a backup, or move it away to start afresh."
            )
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return int((await self._column(query))[0])

    async def rebuild_projections(self) -> None:
        def rebuild(db: Connection) -> None:
            with transaction(db, write=True):
                projections.rebuild(db)

        await self._database.call(rebuild)

    async def _entries(
        self, thread_id: str, where: str, *values: int, long: bool = True
    ) -> list[Entry]:
        return await self._read(lambda db: rows.read_entries(db, thread_id, where, *values), long)

    async def _column(self, query: str, *values: object) -> list[Any]:
        return await self._database.call(lambda db: [row[0] for row in db.execute(query, values)])

    async def _read(self, work: Callable[[Connection], T], long: bool = False) -> T:
        """Read one snapshot. A `long` read has its own connection, so no thread waits for it."""

        def snapshot(db: Connection) -> T:
            with transaction(db, write=False):
                return work(db)

        if not long:
            return await self._database.call(snapshot)
        async with Database.open(self.folder / FILE_NAME, read_only=True) as reader:
            return await reader.call(snapshot)
