"""Threads and the folders that they work in: what changes, undo and worktrees all need to ask."""

from pathlib import Path
from typing import Literal

from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import AddNotice
from peon_tui.domain.messages import Notice
from peon_tui.domain.plain import storable
from peon_tui.domain.state import Thread
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.store.store import Store
from peon_tui.workspace.checkpoints import Checkpoints
from peon_tui.workspace.errors import WorkspaceError
from peon_tui.workspace.history import History

Level = Literal["info", "warning"]


class Folders:
    def __init__(self, engine: OrchestrationEngine, store: Store, checkpoints: Checkpoints) -> None:
        self.engine, self.store, self.checkpoints = engine, store, checkpoints

    async def thread(self, thread_id: str) -> Thread:
        return await self.engine.thread(thread_id) or await self.store.find_thread(thread_id)

    async def history(self, thread: Thread) -> History:
        folder = Path(thread.cwd if Path(thread.cwd).is_dir() else thread.project)
        return await self.checkpoints.history(folder, thread.id)

    async def working_in(self, folder: str | Path) -> list[Thread]:
        """The threads, of any process, that have a turn running in the same checkout."""
        root = await self._root(Path(folder))
        busy = [thread for thread in await self.store.live_threads() if thread.busy]
        return [t for t in busy if not t.wants_worktree and await self._root(Path(t.cwd)) == root]

    async def require_rest(self, folder: str | Path, action: str) -> None:
        if working := await self.working_in(folder):
            raise PeonError(
                f'"{working[0].title}" has a turn running in {folder}. '
                f"Stop it or let it finish, then {action}."
            )

    async def tell(
        self,
        thread_id: str,
        text: str,
        level: Level = "info",
        *,
        detail: str = "",
        for_agent: bool = False,
    ) -> None:
        notice = Notice(
            text=storable(text), detail=storable(detail), level=level, for_agent=for_agent
        )
        await self.engine.dispatch(AddNotice(thread_id=thread_id, notice=notice))

    async def _root(self, folder: Path) -> Path:
        try:
            return (await self.checkpoints.checkout(folder)).root
        except WorkspaceError:
            return folder
