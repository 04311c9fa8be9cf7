"""Finds the adapter for an agent's name."""

import asyncio
from collections.abc import Callable

from peon_tui.providers.adapter import ProviderAdapter


class ProviderManager:
    def __init__(self, build: Callable[[str], ProviderAdapter]) -> None:
        """`build` raises `AgentError` for a name that it does not know."""
        self._build = build
        self._adapters: dict[str, ProviderAdapter] = {}

    def adapter(self, agent: str) -> ProviderAdapter:
        if agent not in self._adapters:
            self._adapters[agent] = self._build(agent)
        return self._adapters[agent]

    async def close(self, thread_id: str, *, but: str | None = None) -> None:
        """End the thread's process, whichever agent it belongs to, unless that is `but`."""
        others = [adapter for agent, adapter in self._adapters.items() if agent != but]
        await asyncio.gather(*(adapter.close(thread_id) for adapter in others))

    async def interrupt(self, thread_id: str) -> None:
        """Stop whatever the thread's process is doing, whichever agent it belongs to."""
        await asyncio.gather(*(adapter.interrupt(thread_id) for adapter in self._adapters.values()))
