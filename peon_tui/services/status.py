"""Finds the threads that matter now, their last words, and the size of their worktrees."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from peon_tui.api.status import StatusApi
from peon_tui.domain.board import RECENT_SECONDS, summarise
from peon_tui.domain.latest_words import LatestWords
from peon_tui.domain.state import Thread
from peon_tui.orchestration.checks.forecast_triggers import UNFINISHED
from peon_tui.services.arguments import storable_path
from peon_tui.store.notes import Note
from peon_tui.store.store import Store

if TYPE_CHECKING:
    from peon_tui.orchestration.checks.forecaster import Forecaster

_FOLDED = Note("folded projects", list[str])


class StatusService(StatusApi):
    def __init__(self, store: Store, forecaster: Forecaster) -> None:
        self._store, self._forecaster = store, forecaster

    async def threads(self, *, recent: bool = True) -> list[Thread]:
        if await UNFINISHED.scopes(self._store):
            await self._forecaster.catch_up()
        now = time.time()
        found = await self._store.threads_for_board(now - RECENT_SECONDS if recent else None)
        return [thread for thread in found if summarise(thread.model_dump()).group(now)]

    async def latest_words(self, thread_ids: Sequence[str]) -> dict[str, LatestWords]:
        return await self._store.latest_words(thread_ids)

    async def worktree_size(self, thread_id: str) -> int | None:
        from peon_tui.git.worktrees.disk_usage import disk_usage

        thread = await self._store.thread(thread_id)
        return await disk_usage(thread.worktree.path) if thread and thread.worktree else None

    async def folded_projects(self) -> list[str]:
        return await _FOLDED.read(self._store, "") or []

    async def fold_project(self, project: str, folded: bool) -> None:
        others = [each for each in await self.folded_projects() if each != project]
        chosen = [*others, storable_path(project)] if folded else others
        await _FOLDED.write(self._store, "", chosen or None)
