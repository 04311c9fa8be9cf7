"""The threads that matter now, for the board. `domain.board` sorts them into groups."""

from collections.abc import Sequence
from typing import Protocol

from peon_tui.domain.latest_words import LatestWords
from peon_tui.domain.state import Thread


class StatusApi(Protocol):
    async def threads(self, *, recent: bool = True) -> list[Thread]:
        """List the threads that are busy, unread or unmerged, or that still have a worktree.

        With `recent`, also those that changed in the last day.
        """

    async def latest_words(self, thread_ids: Sequence[str]) -> dict[str, LatestWords]:
        """Read each thread's last reply so far, and the tool that it has called since."""

    async def worktree_size(self, thread_id: str) -> int | None:
        """Measure a thread's worktree, in bytes. None if it has none, or the folder is gone."""

    async def folded_projects(self) -> list[str]:
        """List the projects that the user has folded in the sidebar."""

    async def fold_project(self, project: str, folded: bool) -> None:
        """Keep the user's choice to fold a project in the sidebar, or to unfold it."""
