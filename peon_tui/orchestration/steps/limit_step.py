"""Schedules what `on_limit` asks for, after a turn that met a rate limit."""

import time

from peon_tui.domain.commands import ScheduleContinuation
from peon_tui.domain.loops import MOST_HOURS_LATE
from peon_tui.domain.rules.on_limit import after_limit
from peon_tui.domain.state import Thread
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.notices import notice_for
from peon_tui.store.store import Store


class LimitStep:
    """A `TurnStep`, so that the thread is never at rest in between, and recovery repeats it."""

    def __init__(self, engine: OrchestrationEngine, store: Store, on_limit: str) -> None:
        self._engine, self._store, self._on_limit = engine, store, on_limit

    async def before(self, thread: Thread, turn: int) -> None:
        pass

    async def after(self, thread: Thread, turn: int) -> None:
        thread, now = self._engine.read_model[thread.id], time.time()
        if self._on_limit == "stop" or turn != thread.turns or thread.outcome != "failed":
            return
        # A check that the user runs later closes the turn again.
        if thread.turn or thread.checking or now - thread.updated_at > MOST_HOURS_LATE * 3600:
            return
        if plan := after_limit(thread, await self._store.turns(thread.id), self._on_limit, now):
            schedule = ScheduleContinuation(thread_id=thread.id, due=plan.due, agent=plan.agent)
            if await self._engine.dispatch(schedule, command_id=f"limit in turn {turn}"):
                when = time.strftime("%a %H:%M", time.localtime(plan.due))
                waits = plan.agent == thread.agent
                what = f"The work goes on at {when}" if waits else f"{plan.agent} takes over"
                text = f"{thread.agent} is at its limit. {what}."
                await self._engine.dispatch(notice_for(thread.id, text))
