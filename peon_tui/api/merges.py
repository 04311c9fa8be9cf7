"""Merging worktrees into their base. Merges into one base take turns, from any process.

`attached` is as in `worktrees`. `Thread.landing` and `Thread.conflicts` hold what is known so far.
"""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from peon_tui.domain.previews import MergePreview
from peon_tui.domain.worktree_losses import WorktreeLosses


@dataclass(frozen=True)
class MergeResult:
    """What was merged, and what became of the worktree."""

    preview: MergePreview
    kept_for: WorktreeLosses
    """False if the worktree was removed. Otherwise ask the user, and `remove` with `discard`."""
    undeleted: Sequence[str] = ()
    """The folders of the removed worktree that the user may not delete."""


@dataclass(frozen=True)
class MergeProgress:
    """The stage that a merge is about to begin."""

    stage: Literal["committing", "waiting", "checking", "merging", "done"]
    needs_terminal: bool = False
    """Whether git shares the terminal until the next stage."""
    result: MergeResult | None = None


class MergesApi(Protocol):
    async def preview(self, thread_id: str, *, check: str | None = None) -> MergePreview:
        """Preview `merge`. It changes nothing."""

    async def merge(
        self,
        thread_id: str,
        message: str,
        *,
        check: str | None = None,
        reviewed: str = "",
        attached: bool = False,
    ) -> MergeResult:
        """Commit, check the merged result, merge, and remove the worktree if nothing is lost.

        `check` replaces the project's command, and "" skips it. Given the `tree` of a preview or a
        check as `reviewed`, it refuses files that have changed since. Raises `MergeConflicts` and
        `CheckFailed`.
        """

    def merge_in_stages(
        self,
        thread_id: str,
        message: str,
        *,
        check: str | None = None,
        reviewed: str = "",
        attached: bool = False,
    ) -> AsyncGenerator[MergeProgress, None]:
        """Do as `merge`, and announce each stage. The last has the result."""

    async def ask_to_resolve(self, thread_id: str, message: str, *, attached: bool = False) -> None:
        """Commit, merge the base into the worktree, and start a turn on the conflicts.

        The agent is given the prompts behind both sides. With no message, the thread's is used.
        """

    async def forecast(self, project: str) -> None:
        """Bring the conflicts, landing states and stale verdicts of a project's threads up to date.

        peon does so after each turn and merge. This also finds what was done by hand.
        """
