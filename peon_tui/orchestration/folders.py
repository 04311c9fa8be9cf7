"""Threads and the folders that they work in: what changes, undo and worktrees all need to ask."""

import contextlib
from pathlib import Path
from typing import Literal

from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import AddNotice
from peon_tui.domain.messages import Notice
from peon_tui.domain.safe_text import storable
from peon_tui.domain.state import Thread, Worktree
from peon_tui.git.checkpoints.history import FileHistory
from peon_tui.git.checkpoints.manager import Checkpoints
from peon_tui.git.errors import FolderError
from peon_tui.git.repository import Checkout
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.store.store import Store

Level = Literal["info", "warning"]


class ProjectGone(FolderError):
    def __init__(self, thread: Thread) -> None:
        self.cause = f"The project {thread.project} has been moved or deleted."
        if Path(thread.project).is_dir():
            origin = thread.worktree.origin if thread.worktree else thread.project
            self.cause = f"{origin} no longer holds the checkout that this worktree was made from."
        super().__init__(
            f"{self.cause} Put it back, or point this thread at its new place with /folder."
        )


class Folders:
    def __init__(self, engine: OrchestrationEngine, store: Store, checkpoints: Checkpoints) -> None:
        self.engine, self.store, self.checkpoints = engine, store, checkpoints

    async def thread(self, thread_id: str) -> Thread:
        return await self.engine.thread(thread_id) or await self.store.find_thread(thread_id)

    async def history(self, thread: Thread) -> FileHistory:
        folder = Path(thread.cwd if Path(thread.cwd).is_dir() else thread.project)
        if thread.worktree:
            folder = (await self.repository(thread, thread.worktree)).root
        elif not folder.is_dir():
            raise ProjectGone(thread)
        return await self.checkpoints.history(folder, thread.id)

    async def repository(self, thread: Thread, worktree: Worktree) -> Checkout:
        """The checkout that the worktree was made from. Raises `ProjectGone`."""
        checkout, own = self.checkpoints.checkout, Path(worktree.path)
        for folder in filter(Path.is_dir, map(Path, (worktree.origin, thread.project))):
            with contextlib.suppress(FolderError):
                found = await checkout(folder)
                if not own.is_dir() or (await checkout(own)).common_dir == found.common_dir:
                    return found
        raise ProjectGone(thread)

    async def is_lost(self, thread: Thread) -> bool:
        """Whether it needs pointing at another folder before a turn can run."""
        try:
            if thread.worktree:
                await self.repository(thread, thread.worktree)
        except ProjectGone:
            return True
        return not Path(thread.cwd).is_dir()

    async def guests_in(self, worktree: Worktree, owner: Thread) -> list[Thread]:
        """The other threads that work there, or whose own worktree was made from there."""
        threads = await self.store.threads(project=owner.project)
        threads += await self.store.threads(project=owner.project, archived=True)
        homes = ((t, t.worktree.origin if t.worktree else t.cwd) for t in threads)
        return [t for t, home in homes if Path(home).is_relative_to(worktree.path)]

    async def working_in(self, folder: str | Path) -> list[Thread]:
        """The threads, of any process, whose agents may be at work in the same checkout."""
        root = await self.root(Path(folder))
        busy = [thread for thread in await self.store.live_threads() if thread.busy or thread.lent]
        return [t for t in busy if not t.wants_worktree and await self.root(Path(t.cwd)) == root]

    async def require_rest(self, folder: str | Path, action: str) -> None:
        if working := await self.working_in(folder):
            require_not_lent(working[0], action)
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
        notice = notice_for(thread_id, text, level, detail=detail, for_agent=for_agent)
        await self.engine.dispatch(notice)

    async def root_of(self, thread: Thread) -> Path:
        """The checkout that it works in, or outside git its folder."""
        return Path(thread.worktree.path) if thread.worktree else await self.root(Path(thread.cwd))

    async def root(self, folder: Path) -> Path:
        try:
            return (await self.checkpoints.checkout(folder)).root
        except FolderError:
            return folder


def require_not_lent(thread: Thread, action: str) -> None:
    if thread.lent:
        raise PeonError(
            f'"{thread.title}" is open in {thread.agent}\'s own app, in {thread.cwd}. '
            f"Leave that, then {action}."
        )


def notice_for(
    thread_id: str, text: str, level: Level = "info", *, detail: str = "", for_agent: bool = False
) -> AddNotice:
    notice = Notice(text=storable(text), detail=storable(detail), level=level, for_agent=for_agent)
    return AddNotice(thread_id=thread_id, notice=notice)
