"""Records what agents say of their login or their program, which is true of all their threads."""

import asyncio
import contextlib
import fcntl
from collections.abc import AsyncIterator

from peon_tui.domain import provider_events as pe
from peon_tui.domain.commands import IngestProviderEvent
from peon_tui.domain.limits import limit_warnings, merge_limits
from peon_tui.domain.state import Thread
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.store.database import as_store_errors
from peon_tui.store.limits import read_limits
from peon_tui.store.notes import Note
from peon_tui.store.store import Store

REPEAT_SECONDS = 60
"""Limits that have not changed are recorded again this often, to show that they are fresh."""
POLL_SECONDS = 0.02
LONGEST_WAIT_SECONDS = 2


class AgentReports:
    """Compares each report with what is known, so that no warning is given in a second thread."""

    def __init__(self, engine: OrchestrationEngine, store: Store) -> None:
        self._engine, self._store = engine, store
        self._lock = asyncio.Lock()

    async def record(self, thread: Thread, turn: int, report: pe.AgentReport) -> None:
        async with self._lock, self._before_other_processes():
            if isinstance(report, pe.LimitsReported):
                await self._record_limits(thread, turn, report)
            else:
                await self._show_once(thread, turn, report)

    @contextlib.asynccontextmanager
    async def _before_other_processes(self) -> AsyncIterator[None]:
        """Take turns with other peons. One that is suspended must not hold up this one's turns."""
        with as_store_errors(file := self._store.folder / "agent-reports.lock"):
            lock = file.open("w")
        with lock:
            for _ in range(round(LONGEST_WAIT_SECONDS / POLL_SECONDS)):
                with contextlib.suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                await asyncio.sleep(POLL_SECONDS)
            yield

    async def _record_limits(self, thread: Thread, turn: int, report: pe.LimitsReported) -> None:
        before = await read_limits(self._store, thread.agent)
        after = merge_limits(before, report.limits)
        if not (after.subscribed or (before and before.subscribed)):
            return
        if before and after.but(at=before.at) == before and after.at < before.at + REPEAT_SECONDS:
            return
        warnings = tuple(limit_warnings(thread.agent, before, after))
        await self._ingest(thread, turn, pe.LimitsReported(limits=after, warnings=warnings))

    async def _show_once(self, thread: Thread, turn: int, report: pe.NoticeOnce) -> None:
        note = Note(f"shown:{thread.agent}", list[str])
        shown = await note.read(self._store, "") or []
        if report.notice.text not in shown:
            await self._ingest(thread, turn, report)
            await note.write(self._store, "", [*shown, report.notice.text])

    async def _ingest(self, thread: Thread, turn: int, event: pe.AgentReport) -> None:
        command = IngestProviderEvent(thread_id=thread.id, turn=turn, event=event)
        await self._engine.dispatch(command)
