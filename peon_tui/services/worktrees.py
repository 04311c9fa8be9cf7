"""Commits, pushes and removes the work in a thread's worktree."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from peon_tui.api.worktrees import WorktreesApi
from peon_tui.domain.safe_text import one_line
from peon_tui.domain.state import Thread, Worktree
from peon_tui.domain.worktree_losses import Discard
from peon_tui.git.errors import FolderError
from peon_tui.git.landing.committing import commit_all, uncommitted_work
from peon_tui.git.worktrees.worktree_setup import protect_copies
from peon_tui.orchestration.checkouts import worktree_of
from peon_tui.orchestration.notices import notice_for
from peon_tui.orchestration.worktree_lifecycle import WorktreeLifecycle, worktree_list
from peon_tui.services.dispatcher import Dispatcher
from peon_tui.store.notes import Note
from peon_tui.store.store import Store

if TYPE_CHECKING:
    from peon_tui.git.checkpoints.manager import Checkpoints
    from peon_tui.git.repository import Checkout
    from peon_tui.orchestration.checkouts import Checkouts
    from peon_tui.orchestration.file_operations.runner import CheckoutHold, FileOperations
    from peon_tui.orchestration.sandboxes import Sandboxes
    from peon_tui.services.prompt_sender import PromptSender

REMOVAL = "removal of the worktree"
_MESSAGE = Note("commit message", str)


@dataclass(frozen=True)
class HeldWorktree:
    """A thread at rest in its worktree."""

    hold: CheckoutHold
    thread: Thread
    worktree: Worktree
    project: Checkout
    checkout: Checkout


class WorktreeService(WorktreesApi):
    def __init__(
        self,
        dispatcher: Dispatcher,
        sender: PromptSender,
        store: Store,
        checkpoints: Checkpoints,
        checkouts: Checkouts,
        operations: FileOperations,
        worktrees: WorktreeLifecycle,
        sandboxes: Sandboxes,
        has_terminal: bool,
    ) -> None:
        self._sandboxes = sandboxes
        self._dispatcher, self._sender, self._store = dispatcher, sender, store
        self._checkpoints, self._checkouts, self._operations = checkpoints, checkouts, operations
        self._worktrees, self._has_terminal = worktrees, has_terminal

    async def require_idle(self, thread_id: str, action: str) -> None:
        worktree = worktree_of(await self._dispatcher.thread(thread_id))
        await self._checkouts.require_rest(worktree.path, action)

    async def message(self, thread_id: str) -> str:
        title = one_line((await self._dispatcher.thread(thread_id)).title) or "Untitled"
        return await _MESSAGE.read(self._store, thread_id) or title

    async def kept_message(self, thread_id: str) -> str:
        """Return the commit message that was kept, if any."""
        return await _MESSAGE.read(self._store, thread_id) or ""

    async def keep_message(self, thread_id: str, message: str) -> None:
        if await self._store.thread(thread_id):
            await _MESSAGE.write(self._store, thread_id, message or None)

    async def uncommitted(self, thread_id: str) -> list[str]:
        async with self.holding(thread_id, "commit") as held:
            return await uncommitted_work(held.checkout)

    async def commit(self, thread_id: str, message: str, *, attached: bool = False) -> None:
        async with self.holding(thread_id, "commit") as held:
            await commit_all(held.checkout, message, attached=attached and self._has_terminal)
        await self.keep_message(thread_id, "")

    async def remove(self, thread_id: str, *, discard: Discard = False) -> list[str]:
        await self._operations.finish_repeated(REMOVAL, thread_id)
        worktree_of(await self._dispatcher.thread(thread_id))
        holding = self._operations.hold_resting(thread_id, "remove the worktree")
        async with holding as (hold, thread):
            return await self.remove_held(thread, hold, discard=discard)

    async def remove_held(
        self, thread: Thread, outer: CheckoutHold, *, discard: Discard = False
    ) -> list[str]:
        """Remove the worktree of a thread that is held."""
        async with self._operations.hold(worktree_list(thread), within=outer) as hold:
            step = await self._worktrees.removal(thread, discard=discard)
            await self._operations.run(hold, REMOVAL, thread.id, [step])
        return hold.undeleted

    @contextlib.asynccontextmanager
    async def holding(self, thread_id: str, action: str) -> AsyncIterator[HeldWorktree]:
        """Hold a thread and its worktree, or refuse the action while a turn runs there."""
        worktree_of(await self._dispatcher.thread(thread_id))
        async with self._operations.hold_resting(thread_id, action) as (hold, thread):
            worktree = worktree_of(thread)
            project = await self._checkouts.repository(thread, worktree)
            checkout = await self._checkpoints.checkout(Path(worktree.path))
            await protect_copies(project, checkout)
            await self._sandboxes.choose_hooks(thread, project, checkout)
            try:
                yield HeldWorktree(hold, thread, worktree, project, checkout)
            except FolderError as error:
                if "\n" in (output := str(error).strip()):  # a hook's, too long for a toast
                    text = f"Could not {action}."
                    notice = notice_for(thread_id, text, "warning", detail=output)
                    await self._dispatcher.dispatch(notice)
                raise
