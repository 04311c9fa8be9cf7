"""Seeing and reversing what a thread did to files.

Whatever changes files comes in two halves: a `preview_...`, which changes nothing, and `apply`.
A preview that is handed back only names the plan that the API kept, which is checked against the
files again. Each may raise `AlreadyFinished`, having completed an interrupted change instead.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from peon_tui.domain.diff import Change, Diff, Hunk
from peon_tui.domain.messages import UserText
from peon_tui.domain.previews import ChosenFiles, UndoPreview
from peon_tui.domain.review import Review, ReviewScope


class ChangesApi(Protocol):
    async def review(self, thread_id: str, scope: ReviewScope = None) -> Review:
        """Show a thread's changes. A running turn counts so far.

        The usual review, which the thread's counts follow, is what would land from a worktree, or
        else what the turns did less what was undone. A racer's is what keeping it would bring.
        """

    async def diff(self, thread_id: str, scope: ReviewScope = None) -> Diff:
        """Give the diff of a `review`."""

    async def patch(self, thread_id: str, scope: ReviewScope = None) -> bytes:
        """Give the same as `diff`, for `git apply`."""

    async def review_with_patch(
        self, thread_id: str, scope: ReviewScope = None
    ) -> tuple[Review, bytes]:
        """Give a `review` and its `patch`, from one look at the files."""

    async def recount(self, thread_id: str) -> None:
        """Bring the thread's counts up to date with edits and commits that were made by hand."""

    async def read_marks(self, thread_id: str) -> list[str]:
        """List the `read_mark` of each change that the user has marked as read."""

    async def mark_read(self, thread_id: str, marks: Sequence[str], read: bool = True) -> None:
        """Mark changes as read, or as unread again."""

    async def root(self, thread_id: str) -> Path:
        """Return the folder that the paths in a diff are relative to."""

    async def preview_undo(
        self, thread_id: str, turn: int | None = None, chosen: ChosenFiles = ()
    ) -> UndoPreview:
        """Preview undoing one turn, or else the last that changed files and is not yet undone."""

    async def preview_rewind(
        self, thread_id: str, turn: int, chosen: ChosenFiles = ()
    ) -> UndoPreview | None:
        """Preview undoing that turn and all later ones. None means that they changed no files."""

    async def preview_redo(self, thread_id: str) -> UndoPreview:
        """Preview reversing the latest undo, rewind or revert that still stands."""

    async def diff_of(self, thread_id: str, preview: UndoPreview) -> Diff:
        """Show what applying a preview would do to the present files, line by line."""

    async def apply(self, thread_id: str, preview: UndoPreview) -> None:
        """Do what a preview showed, and tell the agent. On a conflict nothing changes."""

    async def revert(self, thread_id: str, change: Change, hunk: Hunk | None = None) -> None:
        """Reverse one file of a `diff`, or one of its hunks. Redo brings it back."""

    async def rewind(
        self, thread_id: str, turn: int, files: UndoPreview | None = None
    ) -> UserText | None:
        """Drop that turn and all later ones from the conversation, and return its prompt.

        The whole conversation stays as an archived thread. With a preview from `preview_rewind`,
        the files go back too. For files alone, `apply` it.
        """
