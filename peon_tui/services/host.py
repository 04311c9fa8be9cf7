"""Finishes this process's turns, and gives up its threads."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from peon_tui.api.host import HostApi
from peon_tui.domain.state import Thread
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.services.dispatcher import acting_as_peon
from peon_tui.services.due_work import DueWork
from peon_tui.services.looping.runner import LoopRunner
from peon_tui.store.watched import WatchedThreads

if TYPE_CHECKING:
    from peon_tui.orchestration.reactors.agent_pool import AgentPool
    from peon_tui.orchestration.reactors.notifier import CommandNotifier


class HostService(HostApi):
    def __init__(
        self,
        engine: OrchestrationEngine,
        pool: AgentPool,
        due_work: DueWork,
        loops: LoopRunner,
        watched: WatchedThreads | None,
        notifier: CommandNotifier,
    ) -> None:
        self._engine, self._pool, self._due_work = engine, pool, due_work
        self._loops, self._watched, self._notifier = loops, watched, notifier

    def take_up(self) -> None:
        """Do the loops, the scheduled work and the notifying that no other process is doing."""
        with acting_as_peon():
            self._due_work.start()
            self._loops.start()
            self._notifier.take_up()

    def watch(self, thread_ids: Sequence[str]) -> None:
        if self._watched:
            self._watched.set(thread_ids)

    async def owned_threads(self) -> list[Thread]:
        owned = {thread.id: thread for thread in self._engine.owned}
        looped = [await self._engine.thread(id) for id in self._loops.running if id not in owned]
        return [*owned.values(), *filter(None, looped)]

    async def close_if_idle(self) -> bool:
        if not self._engine.working:
            await self._pool.retire_all()
        # Another process may hand over a turn up to the moment that the lock is released.
        return not self._engine.working

    async def finish_work(self) -> None:
        self.watch(())
        while not await self.close_if_idle() or await self._wait_for_later_work():
            while working := self._engine.working:
                await self._engine.wait_until(working[0].id, lambda thread: not thread.busy)

    async def _wait_for_later_work(self) -> bool:
        if any(thread.outlasts_limit for thread in self._engine.read_model.values()):
            self.take_up()
        return await self._loops.wait_for_next() or await self._due_work.wait_for_next()
