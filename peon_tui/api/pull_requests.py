"""Pushing a worktree, and following its pull request, which shows as `Thread.pull_request`.

`attached` is as in `worktrees`. A window or `peon serve` looks at open pull requests by itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from peon_tui.domain.previews import PushPreview
from peon_tui.domain.pull_requests import PullRequest
from peon_tui.domain.worktree_losses import Discard


@dataclass(frozen=True)
class PushResult:
    """What became of a push."""

    text: str
    """What to tell the user, with the link. The thread has it too."""
    pull_request: PullRequest | None = None
    """None without gh, or on another host."""


class PullRequestsApi(Protocol):
    async def find(self, thread_id: str) -> PullRequest | None:
        """Return the thread's pull request. One that its worktree started from becomes its own.

        A fork's does not, since its branch is someone else's to push to.
        """

    async def preview_push(self, thread_id: str) -> PushPreview:
        """Preview all that `push` would send."""

    async def push(
        self,
        thread_id: str,
        preview: PushPreview,
        text: str,
        *,
        draft: bool = False,
        replace: str = "",
        attached: bool = False,
    ) -> PushResult:
        """Commit, push, and open a pull request unless there is one. Refuses a stale preview.

        `text` is a new pull request's title and description, or else the commit message.
        Raises `RemoteHasCommits`. If they were rewritten here, its `tip` can be `replace`.
        """

    async def take_commits(self, thread_id: str, *, attached: bool = False) -> list[str]:
        """Commit, and merge what others have pushed to the branch.

        Returns the files that conflict. If there are any, the agent has been asked to resolve them.
        """

    async def refresh(self, thread_id: str) -> PullRequest:
        """Look at the pull request now. A look that fails shows as its `problem`."""

    async def send_feedback(self, thread_id: str, comments: Sequence[str] | None = None) -> None:
        """Send the agent the failed jobs' logs and the new comments, marked as outside text.

        Given `comments`, no text is sent of any comment whose id is not among them.
        """

    async def clean_up(self, thread_id: str, *, discard: Discard = False) -> list[str]:
        """Do as `worktrees.remove` does, but the commits of a merged pull request are no loss."""
