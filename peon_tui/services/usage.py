"""Reads what has been spent, and what each plan has left."""

import time
from collections.abc import Callable
from dataclasses import replace

from peon_tui.api.events import Unsubscribe
from peon_tui.api.usage import UsageApi
from peon_tui.config import Config
from peon_tui.domain.events import Commit, LimitsRecorded
from peon_tui.domain.limits import PlanLimits
from peon_tui.domain.query_results import DailyUsage
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.providers.presets import known_agents
from peon_tui.store.limits import read_limits
from peon_tui.store.store import Store


class UsageService(UsageApi):
    def __init__(self, config: Config, engine: OrchestrationEngine, store: Store) -> None:
        self._config, self._engine, self._store = config, engine, store

    async def daily(self) -> list[DailyUsage]:
        subscribed = await self.limits()
        return [
            replace(row, usage=row.usage.but(estimated=True)) if row.agent in subscribed else row
            for row in await self._store.usage()
        ]

    async def limits(self) -> dict[str, PlanLimits]:
        now = time.time()
        return {
            agent: limits.as_of(now)
            for agent in known_agents(self._config)
            if (limits := await read_limits(self._store, agent)) and limits.subscribed
        }

    def on_limits(self, listener: Callable[[str, PlanLimits], object]) -> Unsubscribe:
        def hear(commit: Commit) -> None:
            for event in commit.events:
                if isinstance(event, LimitsRecorded):
                    listener(event.agent, event.limits)

        return self._engine.subscribe(hear)
