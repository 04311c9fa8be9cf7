"""Finds the checkout that a thread works in, and the other threads that work there."""

import contextlib
from pathlib import Path

from peon_tui.domain.basics import PeonError
from peon_tui.domain.state import Thread, Worktree
from peon_tui.git.checkpoints.history import FileHistory
from peon_tui.git.checkpoints.manager import Checkpoints
from peon_tui.git.errors import FolderError
from peon_tui.git.repository import Checkout
from peon_tui.store.store import Store


class ProjectGone(FolderError):
    """A thread's project is no longer where it was."""

    def __init__(self, thread: Thread) -> None:
        self.cause = f"The project {thread.project} has been moved or deleted."
        if Path(thread.project).is_dir():
            origin = thread.worktree.origin if thread.worktree else thread.project
            self.cause = f"{origin} no longer holds the checkout that this worktree was made from."
        super().__init__(
            f"{self.cause} Put it back, or point this thread at its new place with /folder."
        )


class Checkouts:
    """Answers what undo, worktrees and races all need to ask about a thread's checkout."""

    def __init__(self, store: Store, checkpoints: Checkpoints) -> None:
        self._store, self._checkpoints = store, checkpoints

    async def history(self, thread: Thread) -> FileHistory:
        """Open the thread's checkpoints. Raises `ProjectGone`."""
        folder = Path(thread.cwd if Path(thread.cwd).is_dir() else thread.project)
        if thread.worktree:
            folder = (await self.repository(thread, thread.worktree)).root
        elif not folder.is_dir():
            raise ProjectGone(thread)
        return await self._checkpoints.history(folder, thread.id)

    async def repository(self, thread: Thread, worktree: Worktree) -> Checkout:
        """Find the checkout that the worktree was made from. Raises `ProjectGone`."""
        checkout, own = self._checkpoints.checkout, Path(worktree.path)
        for folder in filter(Path.is_dir, map(Path, (worktree.origin, thread.project))):
            with contextlib.suppress(FolderError):
                found = await checkout(folder)
                if not own.is_dir() or (await checkout(own)).common_dir == found.common_dir:
                    return found
        raise ProjectGone(thread)

    async def is_lost(self, thread: Thread) -> bool:
        """Say whether the thread needs pointing at another folder before a turn can run."""
        try:
            if thread.worktree:
                await self.repository(thread, thread.worktree)
        except ProjectGone:
            return True
        return not Path(thread.cwd).is_dir()

    async def guests_in(self, worktree: Worktree, owner: Thread) -> list[Thread]:
        """List the other threads that work there, or whose own worktree was made from there."""
        threads = await self._store.threads(project=owner.project)
        threads += await self._store.threads(project=owner.project, archived=True)
        homes = ((t, t.worktree.origin if t.worktree else t.cwd) for t in threads)
        return [t for t, home in homes if Path(home).is_relative_to(worktree.path)]

    async def working_in(self, folder: str | Path) -> list[Thread]:
        """List the threads, of any process, whose agents may be at work in that checkout."""
        root = await self.root(Path(folder))
        busy = [thread for thread in await self._store.live_threads() if thread.busy or thread.lent]
        return [t for t in busy if not t.wants_worktree and await self.root(Path(t.cwd)) == root]

    async def require_rest(self, folder: str | Path, action: str) -> None:
        """Refuse the action while an agent may be at work in the folder's checkout."""
        if working := await self.working_in(folder):
            require_not_lent(working[0], action)
            raise PeonError(
                f'"{working[0].title}" has a turn running in {folder}. '
                f"Stop it or let it finish, then {action}."
            )

    async def root_of(self, thread: Thread) -> Path:
        """Return the checkout that the thread works in, or outside git its folder."""
        return Path(thread.worktree.path) if thread.worktree else await self.root(Path(thread.cwd))

    async def root(self, folder: Path) -> Path:
        """Return the checkout that holds the folder, or outside git the folder."""
        try:
            return (await self._checkpoints.checkout(folder)).root
        except FolderError:
            return folder


def require_not_lent(thread: Thread, action: str) -> None:
    """Refuse the action while the thread is open in its agent's own app."""
    if thread.lent:
        raise PeonError(
            f'"{thread.title}" is open in {thread.agent}\'s own app, in {thread.cwd}. '
            f"Leave that, then {action}."
        )


def worktree_of(thread: Thread) -> Worktree:
    """Return the thread's worktree, or refuse a thread that has none."""
    if thread.worktree is None:
        raise PeonError(f"This thread has no worktree: its changes are already in {thread.cwd}.")
    return thread.worktree
