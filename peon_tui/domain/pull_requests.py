"""A thread's pull request as the log keeps it, and when to ask its server about it again."""

from typing import Literal

from peon_tui.domain.safe_text import pluralise
from peon_tui.domain.value import Value

CiVerdict = Literal["none", "pending", "passed", "failed"]
"""What the jobs of one commit say together. With "none", no job has run."""

SHORTEST_WAIT, LONGEST_WAIT_FOR_CI, LONGEST_WAIT = 30.0, 300.0, 3600.0
WAIT_AFTER_FAILURE = 300.0
CI_PATIENCE = 2 * 3600.0
"""How long running jobs may go without news before they count as stuck."""


class CommentRef(Value):
    """An open comment on a pull request. Its text stays on the server."""

    id: str
    author: str
    association: str
    """GitHub's word for the author's tie to the repository, such as `OWNER` or `NONE`."""


class PullRequestStatus(Value):
    """What one look at a pull request found."""

    state: Literal["open", "merged", "closed"] = "open"
    draft: bool = False
    head: str = ""
    """The commit that the server has, which `ci` is of."""
    ci: CiVerdict = "none"
    failed_jobs: tuple[str, ...] = ()
    review: Literal["approved", "changes_requested", "required"] | None = None
    comments: tuple[CommentRef, ...] = ()
    conflicts: bool = False
    """Whether it conflicts with its base."""
    unpushed: bool = False
    """Whether the worktree has work that `head` lacks."""
    behind: bool = False
    """Whether someone else has pushed commits that the worktree lacks."""


class PullRequest(Value):
    url: str
    number: int
    remote: str
    """The remote that has its branch, which may be a fork."""
    branch: str
    pushed: str
    """The commit that peon last pushed."""
    status: PullRequestStatus = PullRequestStatus()
    changed_at: float = 0
    """When it was last pushed to, or found changed."""
    look_at: float | None = None
    """When the next look is due. None once it is merged or closed."""
    problem: str = ""
    """Why the last look failed, so that `status` may be out of date."""
    limited_until: float | None = None
    """When the server's rate limit resets, if the last look met it."""
    sent: tuple[str, ...] = ()
    """The ids of the comments that the agent has been given."""

    @property
    def is_open(self) -> bool:
        return self.status.state == "open"

    @property
    def ci(self) -> CiVerdict | Literal["stale"]:
        """The verdict to show. A pass is stale unless it is known to be of the thread's work."""
        status = self.status
        doubt = self.is_open and (status.unpushed or status.behind or self.problem)
        return "stale" if status.ci == "passed" and doubt else status.ci

    @property
    def new_comments(self) -> tuple[CommentRef, ...]:
        """The open comments that the agent has not been given."""
        return tuple(comment for comment in self.status.comments if comment.id not in self.sent)

    @property
    def has_feedback(self) -> bool:
        """Whether there are failed jobs or new comments for the agent."""
        return self.is_open and bool(self.status.failed_jobs or self.new_comments)

    def awaits_ci(self, now: float) -> bool:
        """Say whether its jobs are running, and can be expected to end."""
        running = self.is_open and self.status.ci == "pending" and not self.problem
        return running and now - self.changed_at < CI_PATIENCE

    def next_look(self, now: float) -> float | None:
        """Say when to look again: the longer that nothing has changed, the later."""
        if not self.is_open:
            return None
        longest = LONGEST_WAIT_FOR_CI if self.awaits_ci(now) else LONGEST_WAIT
        shortest = WAIT_AFTER_FAILURE if self.problem else SHORTEST_WAIT
        wait = min(max((now - self.changed_at) / 2, shortest), longest)
        return max(now + wait, self.limited_until or 0)


Tone = Literal["plain", "good", "warning", "bad"]

_CI: dict[str, tuple[str, Tone]] = {
    "none": ("no CI yet", "plain"),
    "pending": ("CI running", "plain"),
    "passed": ("CI ✓", "good"),
    "failed": ("CI ✗", "bad"),
    "stale": ("CI stale", "plain"),
}
_REVIEWS: dict[str, tuple[str, Tone]] = {
    "approved": ("approved", "good"),
    "changes_requested": ("changes requested", "warning"),
    "required": ("needs a review", "plain"),
}


def summary_of(pull: PullRequest) -> list[tuple[str, Tone]]:
    """Describe a pull request in a few words each, the most important first."""
    status, name = pull.status, f"PR #{pull.number}"
    if not pull.is_open:
        return [(f"{name} {status.state}", "good" if status.state == "merged" else "warning")]
    words: list[tuple[str, Tone, object]] = [
        (f"{name} draft" if status.draft else name, "plain", True),
        ("cannot refresh", "warning", pull.problem),
        (*_CI[pull.ci], True),
        (pluralise(len(pull.new_comments), "comment"), "warning", pull.new_comments),
        ("others have pushed", "warning", status.behind),
        ("conflicts", "warning", status.conflicts),
        ("unpushed work", "plain", status.unpushed),
        (*_REVIEWS[status.review or "required"], status.review),
    ]
    return [(text, tone) for text, tone, applies in words if applies]
