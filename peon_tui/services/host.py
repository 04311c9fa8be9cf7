"""Finishes this process's turns, and gives up its threads."""

from peon_tui.api.host import HostApi
from peon_tui.domain.state import Thread
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.reactors.agent_pool import AgentPool
from peon_tui.services.due_work import DueWork


class HostService(HostApi):
    def __init__(self, engine: OrchestrationEngine, pool: AgentPool, due_work: DueWork) -> None:
        self._engine, self._pool, self._due_work = engine, pool, due_work

    async def owned_threads(self) -> list[Thread]:
        return self._engine.owned

    async def close_if_idle(self) -> bool:
        if not self._engine.working:
            await self._pool.retire_all()
        # Another process may hand over a turn up to the moment that the lock is released.
        return not self._engine.working

    async def finish_work(self) -> None:
        while not await self.close_if_idle() or await self._due_work.wait_for_next():
            while working := self._engine.working:
                await self._engine.wait_until(working[0].id, lambda thread: not thread.busy)
