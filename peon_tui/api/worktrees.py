"""Landing the work in a thread's worktree. Each operation refuses while a turn runs there.

With `attached`, git shares the terminal, so that hooks, keys and credentials can ask there. A
screen must release the terminal around such a call. Under `peon serve`, git has no terminal.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from peon_tui.domain.previews import Discard, MergePreview, PushPreview, WorktreeLosses


@dataclass(frozen=True)
class MergeResult:
    """What was merged, and what became of the worktree."""

    preview: MergePreview
    kept_for: WorktreeLosses
    """False if the worktree was removed. Otherwise ask the user, and `remove` with `discard`."""
    undeleted: Sequence[str] = ()
    """The folders of the removed worktree that the user may not delete."""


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

    async def preview_merge(self, thread_id: str) -> MergePreview:
        """Preview `merge`. It changes nothing."""

    async def merge(self, thread_id: str, message: str, *, attached: bool = False) -> MergeResult:
        """Commit, merge into the base, and remove the worktree unless something would be lost."""

    async def ask_to_resolve(self, thread_id: str, message: str, *, attached: bool = False) -> None:
        """Commit, merge the base into the worktree, and start a turn on the conflicts."""

    async def preview_push(self, thread_id: str) -> PushPreview:
        """Preview all that `open_pull_request` would send."""

    async def open_pull_request(
        self, thread_id: str, preview: PushPreview, message: str, *, attached: bool = False
    ) -> str:
        """Commit, push and return the pull request's address. Refuses if the preview is stale."""

    async def remove(self, thread_id: str, *, discard: Discard = False) -> list[str]:
        """Remove the worktree, and send the thread back to the folder that it came from.

        Raises `WouldLoseWork` beyond `discard`. Returns the folders that could not be deleted.
        """
