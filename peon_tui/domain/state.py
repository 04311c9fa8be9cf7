"""A thread as the decider and the lists see it. It stays small: messages live in the store."""

from typing import Annotated, Literal

from pydantic import Field

from peon_tui.domain.agents import Subagent, Todo
from peon_tui.domain.basics import Mode
from peon_tui.domain.checks import Check
from peon_tui.domain.landing import ConflictForecast, Landing
from peon_tui.domain.loops import Loop, LoopEnd
from peon_tui.domain.messages import Prompt
from peon_tui.domain.pull_requests import PullRequest
from peon_tui.domain.race import Race
from peon_tui.domain.requests import Request
from peon_tui.domain.shell_runs import ShellRun
from peon_tui.domain.turns import AgentSession, Context, FailureKind, Outcome, Usage
from peon_tui.domain.value import Value


class Idle(Value):
    type: Literal["idle"] = "idle"


class Running(Value):
    type: Literal["running"] = "running"


class AwaitingApproval(Value):
    type: Literal["awaiting_approval"] = "awaiting_approval"


class Error(Value):
    type: Literal["error"] = "error"
    message: str
    kind: FailureKind = "error"
    retry_at: float | None = None


Status = Annotated[Idle | Running | AwaitingApproval | Error, Field(discriminator="type")]


class Actor(Value):
    """Who gave a command: the user, or a thread's agent. peon's own commands have no actor."""

    kind: Literal["user", "agent"] = "user"
    thread_id: str = ""
    """The thread whose agent it was."""


class Worktree(Value):
    path: str
    branch: str
    base: str
    """The branch that it started from, and merges into."""
    origin: str
    """The folder that the thread came from, and returns to."""
    upstream: str = ""
    """The remote's branch that the base stands for, such as `origin/main`, if it began there."""
    pr: int | None = None
    """The number of the pull request that it started from."""


class WorktreeStart(Value):
    """Where a new worktree is to start. By default that is HEAD, on a branch named by peon."""

    base: str = ""
    """A branch, a remote's branch, a tag or a commit."""
    branch: str = ""
    pr: int | None = None

    @property
    def source(self) -> str:
        return f"PR #{self.pr}" if self.pr else self.base

    @property
    def label(self) -> str:
        on = f" on {self.branch}" if self.branch else ""
        of = f" from {self.source}" if self.source else ""
        return f"new worktree{on}{of}"


class Setup(Value):
    """The choices that are made for a thread before its first prompt."""

    project: str
    """The repository's main checkout, or a plain folder."""
    cwd: str
    """Where the agent works."""
    agent: str
    model: str = ""
    """The model's id. Empty for the agent's own default, as is the effort."""
    effort: str = ""
    options: dict[str, str] = Field(default_factory=dict)
    """The values chosen for the agent's own options, by id."""
    mode: Mode = "ask"
    title: str = ""
    named: bool = False
    """Whether the user chose the title, so that the agent's suggestions are ignored."""
    wants_worktree: bool = False
    start: WorktreeStart | None = None
    race: Race | None = None
    reviews: str = ""
    """The id of the thread on whose changes this one gives a second opinion."""
    for_loop: bool = False
    """Whether a loop asked for that opinion, so that the user need not hear of it."""


class Settings(Value):
    """Changes to a thread. None leaves a field as it is."""

    project: str | None = None
    cwd: str | None = None
    agent: str | None = None
    model: str | None = None
    effort: str | None = None
    options: dict[str, str] | None = None
    mode: Mode | None = None
    title: str | None = None
    wants_worktree: bool | None = None
    start: WorktreeStart | None = None
    named: bool | None = None
    archived: bool | None = None
    pinned: bool | None = None
    unread: bool | None = None
    lent: bool | None = None
    allowed: tuple[str, ...] | None = None
    patterns: tuple[str, ...] | None = None
    background: tuple[str, ...] | None = None
    background_ids: tuple[str, ...] | None = None
    todos: tuple[Todo, ...] | None = None


class Turn(Value):
    """The turn that is running."""

    number: int
    first_index: int
    started_at: float
    model: str = ""
    usage: Usage = Usage()
    reached_agent: bool = False
    provisional: bool = False
    """Whether its session keeps it only if it completes."""
    activity: str = ""
    briefs: bool = False
    """Whether its prompt tells the agent what its session has missed."""
    given: tuple[str, ...] = ()
    """The ids of the steers that the agent has been given, read or not."""
    subagents: tuple[Subagent, ...] = ()
    keyed: dict[str, int] = Field(default_factory=dict)
    """The indexes of its latest messages, by the keys with which the agent may withdraw them."""


class OpenMessage(Value):
    """A message that can still grow."""

    kind: Literal["AssistantText", "ThinkingBlock", "ToolCall"]
    parent: int | None = None
    call_id: str | None = None
    length: int = 0


class Thread(Setup):
    id: str
    created_at: float
    updated_at: float
    """The time of its latest turn's latest event."""
    status: Status = Idle()
    archived: bool = False
    pinned: bool = False
    unread: bool = False
    lent: bool = False
    """Whether its session is open in the agent's own app, so that no turn may start."""
    worktree: Worktree | None = None
    pull_request: PullRequest | None = None
    """Its worktree's pull request. It stays after the worktree has gone."""
    port: int | None = None
    """The first of its worktree's ten ports."""
    shell_runs: tuple[ShellRun, ...] = ()
    former_folders: dict[int, str] = Field(default_factory=dict)
    """Where it worked before each move, by the last turn to run there."""

    size: int = 0
    """The number of entries."""
    turns: int = 0
    """The number of the latest turn. Numbers start at 1 and are never used twice."""
    turn: Turn | None = None
    outcome: Outcome | None = None
    denied_unattended: bool = False
    """Whether a request of its latest turn was denied because there was nobody to ask."""
    unsettled: dict[int, int] = Field(default_factory=dict)
    """Ended turns whose closing steps have yet to run, with the index of each one's end.

    For a check that is run again, the index is the check's.
    """
    open: dict[int, OpenMessage] = Field(default_factory=dict)
    subagents: dict[str, int] = Field(default_factory=dict)
    """The latest `agent` calls and their indexes. A subagent can outlive its call and its turn."""

    requests: tuple[Request, ...] = ()
    allowed: tuple[str, ...] = ()
    """The scopes that were answered with "always"."""
    patterns: tuple[str, ...] = ()
    """The patterns that were allowed for this thread alone."""
    queue: tuple[Prompt, ...] = ()
    steers: tuple[str, ...] = ()
    """The ids of the prompts that were put at the head of the queue, to steer a turn."""
    halted: bool = False
    """Whether something failed or was stopped, and the user has sent nothing since."""
    continue_at: float | None = None
    """When its unfinished turn is to be continued, as at the reset of a rate limit."""
    continue_with: str = ""
    """The agent that is to continue it, if `on_limit` and not the user scheduled that."""
    loop: Loop | None = None
    """Its loop. One that has ended stays until the thread moves on."""
    sessions: dict[str, AgentSession] = Field(default_factory=dict)
    todos: tuple[Todo, ...] = ()
    background: tuple[str, ...] = ()
    background_ids: tuple[str, ...] = ()
    """The id by which each of those is stopped."""
    usage: Usage = Usage()
    context: Context | None = None
    added: int = 0
    removed: int = 0
    worked: float = 0
    """The seconds that its ended turns took."""
    check: Check | None = None
    landing: Landing | None = None
    """How far its worktree's work has got. None if it has no such work."""
    conflicts: tuple[ConflictForecast, ...] = ()

    @property
    def conflicts_with_base(self) -> bool:
        return any(conflict.thread_id is None for conflict in self.conflicts)

    @property
    def conflicts_with(self) -> list[str]:
        """The ids of the threads whose work would conflict with this one's."""
        return [conflict.thread_id for conflict in self.conflicts if conflict.thread_id]

    @property
    def served_ports(self) -> list[int]:
        """The ports at which its servers are running."""
        return [run.port for run in self.shell_runs if run.port]

    @property
    def needs_owner(self) -> bool:
        """Whether some process must be looking after its agent."""
        return self.busy or self.lent or bool(self.background)

    @property
    def looping(self) -> Loop | None:
        """Its loop, unless that has ended."""
        return self.loop if self.loop and not self.loop.end else None

    @property
    def loop_end(self) -> LoopEnd | None:
        return self.loop.end if self.loop else None

    @property
    def loop_at_work(self) -> bool:
        """Whether a loop has more to do than to wait for comments."""
        return self.looping is not None and self.looping.stage != "watching"

    @property
    def outlasts_limit(self) -> bool:
        """Whether it goes on by itself after a rate limit."""
        return bool(self.continue_at and self.continue_with)

    @property
    def busy(self) -> bool:
        """Whether it needs an owner: a turn is running, or being closed."""
        return self.turn is not None or bool(self.unsettled)

    @property
    def at_work(self) -> bool:
        """Whether it is getting on by itself: it has work left, and needs no answer."""
        later = self.loop_at_work or self.outlasts_limit
        return not self.requests and (self.busy or self.queue_moving or later)

    @property
    def unfinished(self) -> bool:
        """Whether its last turn failed or was cut short, and so can be continued."""
        return self.turn is None and self.outcome not in (None, "completed")

    def folder_of(self, turn: int) -> str:
        return next((path for last, path in self.former_folders.items() if turn <= last), self.cwd)

    @property
    def clearing_check(self) -> bool:
        """Whether a check has been stopped, and what it left is still being cleared away."""
        stopped = self.check if self.check and self.check.verdict == "stopped" else None
        return bool(stopped and not self.turn and stopped.index in self.unsettled.values())

    @property
    def checking(self) -> bool:
        """Whether a check is due or running. That is part of closing a turn."""
        return self.check is not None and self.check.verdict is None

    @property
    def stoppable(self) -> bool:
        """Whether an interrupt would find something to stop."""
        return self.turn is not None or self.checking or self.queue_moving or self.loop_at_work

    @property
    def queue_paused(self) -> bool:
        return bool(self.queue) and self.turn is None and not self.queue_moving

    @property
    def queue_moving(self) -> bool:
        """Whether a queued prompt starts once the turn ahead of it has been closed."""
        return bool(self.queue) and (self.busy or self.lent) and not self.halted
