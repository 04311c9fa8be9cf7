"""Reads threads' entries, turns and usage from the store."""

import asyncio

from peon_tui.api.transcripts import END, PromptedTurn, TranscriptsApi
from peon_tui.domain.events import Event
from peon_tui.domain.messages import Entry, UserText
from peon_tui.domain.search_terms import SearchHit
from peon_tui.domain.turns import TurnSummary
from peon_tui.store.store import Store


class TranscriptService(TranscriptsApi):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def entries(self, thread_id: str, start: int = 0, stop: int = END) -> list[Entry]:
        return await self._store.entries(thread_id, start, stop)

    async def children(self, thread_id: str, index: int) -> list[Entry]:
        return await self._store.children(thread_id, index)

    async def prompts(self, thread_id: str) -> list[int]:
        return await self._store.prompts(thread_id)

    async def turns(self, thread_id: str, *, changed_only: bool = False) -> list[PromptedTurn]:
        async def prompted(turn: TurnSummary) -> PromptedTurn:
            [first] = await self.entries(thread_id, turn.first_index, turn.first_index + 1)
            prompt = first.message if isinstance(first.message, UserText) else None
            return PromptedTurn(turn, prompt)

        turns = reversed(await self._store.turns(thread_id))
        return await asyncio.gather(*(prompted(t) for t in turns if t.changes or not changed_only))

    async def events(self, thread_id: str) -> list[Event]:
        return await self._store.events(thread_id)

    async def search(
        self, text: str, thread_id: str | None = None, limit: int = 100, *, words: bool = False
    ) -> list[SearchHit]:
        return await self._store.search(text, thread_id, limit, words=words)
