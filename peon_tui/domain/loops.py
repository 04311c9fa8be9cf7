"""A loop: peon checks a thread's work after each turn, and sends it back until it passes."""

from typing import Literal

from peon_tui.domain.turns import Usage
from peon_tui.domain.value import Value

MOST_HOURS_LATE = 4
"""Work that is later than this waits for the user, who may no longer want it."""

LoopStage = Literal["working", "checking", "reviewing", "landing", "following", "watching"]
"""`following` awaits a pull request's CI. `watching` has seen it pass, and awaits comments."""
StopReason = Literal[
    "passed",
    "landed",
    "stopped",
    "failed",
    "rounds",
    "time",
    "tokens",
    "cost",
    "rate_limit",
    "unchanged",
    "repeated",
    "question",
    "weakened",
    "unclear",
    "overdue",
    "held",
]
BUDGETS: tuple[StopReason, ...] = ("rounds", "time", "tokens", "cost", "rate_limit")


class LoopGoal(Value):
    """What the user asked of a loop, and what it may spend."""

    check: str = ""
    """A shell command. When asked for, empty means the project's."""
    at_root: bool = True
    rounds: int = 5
    reviewer: str = ""
    land: Literal["merge", "pr"] | None = None
    follow: bool = False
    """Whether to mend the pull request's CI and comments, until it is merged."""
    max_cost: float | None = None
    max_tokens: int | None = None
    max_seconds: float = 24 * 3600


class LoopEnd(Value):
    reason: StopReason
    text: str
    """Why it stopped and what to do, for the user."""
    passed: bool = False
    """Whether the check had passed on the thread's files."""

    @property
    def succeeded(self) -> bool:
        return self.reason in ("passed", "landed")


class Loop(Value):
    goal: LoopGoal
    step: int
    """Counts the changes to it. A step is stored only on top of the state that it was made for."""
    loop_ends_at: float | None = None
    """When its time is spent. None once it has ended, so the store can find those that have not."""
    changed_at: float
    usage_before: Usage
    """The thread's usage when it began."""
    since: int
    """The entry at which it, or the thread's latest turn, began. An earlier check is no proof."""
    stage: LoopStage = "working"
    round: int = 1
    retries: int = 0
    """How often this round has repeated a stage, as after a crash."""
    failed: tuple[str, ...] = ()
    """The trees that the check has failed, oldest first."""
    refused: tuple[str, ...] = ()
    """The trees that passed, and that a review, a merge or a pull request sent back."""
    tree: str = ""
    """The tree that has passed in this round."""
    reviewer_id: str = ""
    review_usage: Usage = Usage()
    ignored: tuple[str, ...] = ()
    """The ids of the comments whose authors have no write access."""
    end: LoopEnd | None = None

    @property
    def label(self) -> str:
        return f"round {self.round} of {self.goal.rounds}"
