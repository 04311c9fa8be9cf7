"""The record of a turn: how it ended, what it cost and what it changed."""

from typing import Literal

from peon_tui.domain.value import Value

Outcome = Literal["completed", "failed", "interrupted"]
FailureKind = Literal["error", "login", "rate_limit", "folder", "cut_short"]


class Usage(Value):
    input: int = 0
    """Prompt tokens that were not read from a cache."""
    cached: int = 0
    output: int = 0
    cost: float | None = None
    """US dollars, where the agent reports them."""
    estimated: bool = False
    """Whether the cost is only what the tokens would cost without the user's subscription."""

    @property
    def tokens(self) -> int:
        return self.input + self.cached + self.output

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.cost, other.cost) if cost is not None]
        return Usage(
            input=self.input + other.input,
            cached=self.cached + other.cached,
            output=self.output + other.output,
            cost=sum(costs) if costs else None,
            estimated=self.estimated or other.estimated,
        )


class Context(Value):
    """How full the model's context window is, in tokens."""

    used: int
    size: int


class AgentSession(Value):
    """The agent's own record of a thread."""

    id: str
    cwd: str = ""
    """Where its latest turn ran."""
    anchor: str = ""
    """The agent's name for the end of the latest turn. Empty if it cannot fork there."""
    fork: bool = False
    """Whether to continue in a copy that ends at the anchor, and leave the session alone."""
    seen: int = 0
    """How many entries the thread had at the end of the session's latest turn."""
    untold: tuple[tuple[int, int], ...] = ()
    """Ranges of those entries that it was never told of, since no later turn could brief it."""
    usage: Usage = Usage()
    """What has been counted so far, for agents that report running totals."""

    def ran_outside(self, folder: str) -> bool:
        return self.cwd not in ("", folder)

    def missed(self, size: int) -> tuple[tuple[int, int], ...]:
        """The ranges that it does not know, among the thread's first `size` entries."""
        return (*self.untold, (self.seen, size)) if self.seen < size else self.untold


class FileChange(Value):
    path: str
    added: int = 0
    removed: int = 0


class TurnSummary(Value):
    number: int
    outcome: Outcome
    agent: str
    model: str = ""
    first_index: int
    """The entry at which the turn began: its prompt, if it had one."""
    started_at: float
    failure: FailureKind | None = None
    retry_at: float | None = None
    usage: Usage = Usage()
    session: AgentSession | None = None
    """The session after the turn, or None if the prompt never reached the agent."""
    changes: tuple[FileChange, ...] = ()
    copied: bool = False
    """Whether it came with a fork or an import, so that this thread has no checkpoint of it."""
