"""Passes on the engine's commits, and reads the log for those who have missed some."""

import asyncio
from collections.abc import AsyncGenerator, Callable

from peon_tui.api.events import EventsApi, Unsubscribe
from peon_tui.domain.events import Commit
from peon_tui.domain.query_results import LogPage, LogPosition
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.listeners import Listeners
from peon_tui.store.store import Store


class EventService(EventsApi):
    def __init__(
        self, engine: OrchestrationEngine, store: Store, file_waits: Listeners[[]]
    ) -> None:
        self._engine, self._store, self._file_waits = engine, store, file_waits

    def subscribe(self, listener: Callable[[Commit], object]) -> Unsubscribe:
        return self._engine.subscribe(listener)

    async def position(self) -> LogPosition:
        return await self._store.log_end()

    async def follow(self, after: LogPosition) -> AsyncGenerator[LogPage, None]:
        grown = asyncio.Event()
        unsubscribe = self._engine.subscribe(lambda _: grown.set())
        try:
            while True:
                grown.clear()
                page = await self._store.log_page(after)
                if page.commits:
                    yield page
                elif page.position.number == after.number:
                    await grown.wait()
                after = page.position
        finally:
            unsubscribe()

    def on_failure(self, listener: Callable[[str, set[str]], object]) -> Unsubscribe:
        return self._engine.on_failure(lambda error, thread_ids: listener(str(error), thread_ids))

    def on_file_wait(self, listener: Callable[[], object]) -> Unsubscribe:
        return self._file_waits.add(listener)
