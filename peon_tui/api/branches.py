"""Getting a thread's work onto a branch, and keeping that up to date with its base.

`attached` is as in `worktrees`.
"""

from typing import Protocol

from peon_tui.domain.previews import ChosenFiles
from peon_tui.domain.review import CommitPreview, UpdatePreview
from peon_tui.domain.state import Worktree, WorktreeStart


class BranchesApi(Protocol):
    async def check_start(self, folder: str, start: WorktreeStart) -> None:
        """Refuse now a start for a worktree that cannot work. It asks no remote."""

    async def preview_commit(self, thread_id: str, chosen: ChosenFiles = ()) -> CommitPreview:
        """Preview committing all of a worktree's work, or elsewhere the thread's own changes.

        A file that is `chosen` among the preview's `others` is taken whole.
        """

    async def commit(
        self,
        thread_id: str,
        message: str,
        previewed: str,
        chosen: ChosenFiles = (),
        *,
        attached: bool = False,
    ) -> None:
        """Commit what the preview with the fingerprint `previewed` showed, or else refuse."""

    async def move(self, thread_id: str, branch: str = "", chosen: ChosenFiles = ()) -> Worktree:
        """Move a thread and its own uncommitted changes into a new worktree, now."""

    async def preview_update(self, thread_id: str) -> UpdatePreview:
        """Preview `update`. A worktree that started from a remote's branch fetches that first."""

    async def update(self, thread_id: str, message: str, *, attached: bool = False) -> bool:
        """Commit the worktree's work, and merge its base into it.

        Returns False if there are conflicts, which the agent has then been asked to resolve.
        """
