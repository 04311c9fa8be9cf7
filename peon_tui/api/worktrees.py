"""Committing, pushing and removing a worktree. Each operation refuses while a turn runs there.

With `attached`, git shares the terminal, so that hooks, keys and credentials can ask there. A
screen must release the terminal around such a call. Under `peon serve`, git has no terminal.
"""

from typing import Protocol

from peon_tui.domain.worktree_losses import Discard


class WorktreesApi(Protocol):
    async def require_idle(self, thread_id: str, action: str) -> None:
        """Refuse now, naming the action, what would be refused after a message was written."""

    async def uncommitted(self, thread_id: str) -> list[str]:
        """List the files that `commit` would commit."""

    async def message(self, thread_id: str) -> str:
        """Return the commit message to offer: the one that was kept, or else the thread's title."""

    async def keep_message(self, thread_id: str, message: str) -> None:
        """Keep a commit message until a commit, a merge or a push has used one."""

    async def commit(self, thread_id: str, message: str, *, attached: bool = False) -> None:
        """Commit all the work in the worktree, on its branch."""

    async def remove(self, thread_id: str, *, discard: Discard = False) -> list[str]:
        """Remove the worktree, and send the thread back to the folder that it came from.

        Raises `WouldLoseWork` beyond `discard`. Returns the folders that could not be deleted.
        """
