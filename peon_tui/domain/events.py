"""The events that the log keeps. Their names and fields are the store's format."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from peon_tui.domain.agents import Subagent, Todo
from peon_tui.domain.checks import Check
from peon_tui.domain.landing import ConflictForecast, Landing
from peon_tui.domain.limits import PlanLimits
from peon_tui.domain.loops import Loop
from peon_tui.domain.messages import Entry, Message, Prompt, ToolCall, ToolResult
from peon_tui.domain.pull_requests import PullRequest
from peon_tui.domain.requests import Answer, Request
from peon_tui.domain.shell_runs import ShellRun
from peon_tui.domain.state import Actor, Settings, Setup, Status, Thread, Worktree
from peon_tui.domain.turns import AgentSession, Context, FileChange, Outcome, TurnSummary, Usage
from peon_tui.domain.value import Value


class ThreadEvent(Value):
    thread_id: str
    at: float
    actor: Actor | None = None
    """Who gave the command behind it. None for peon itself, and in all that 0.1.0 stored."""


class EntryEvent(ThreadEvent):
    """An event that makes or changes the entry at `index`."""

    index: int
    turn: int
    parent: int | None = None


class ThreadCreated(ThreadEvent):
    type: Literal["ThreadCreated"] = "ThreadCreated"
    setup: Setup


class ThreadUpdated(ThreadEvent):
    type: Literal["ThreadUpdated"] = "ThreadUpdated"
    settings: Settings


class ThreadStatusChanged(ThreadEvent):
    type: Literal["ThreadStatusChanged"] = "ThreadStatusChanged"
    status: Status


class ThreadMoved(ThreadEvent):
    type: Literal["ThreadMoved"] = "ThreadMoved"
    cwd: str
    worktree: Worktree | None = None


class ThreadRewound(ThreadEvent):
    type: Literal["ThreadRewound"] = "ThreadRewound"
    size: int
    sessions: dict[str, AgentSession]


class ThreadDeleted(ThreadEvent):
    """A thread was deleted. The log keeps only this of it, for other processes to read."""

    type: Literal["ThreadDeleted"] = "ThreadDeleted"


class TurnStarted(EntryEvent):
    """A turn began, and its prompt is the entry. One that the agent began by itself has none."""

    type: Literal["TurnStarted"] = "TurnStarted"
    prompt: Prompt | None = None


class TurnSteered(ThreadEvent):
    type: Literal["TurnSteered"] = "TurnSteered"
    prompt: Prompt


class SteerConfirmed(ThreadEvent):
    type: Literal["SteerConfirmed"] = "SteerConfirmed"
    prompt_id: str


class TurnEnded(EntryEvent):
    summary: TurnSummary


class TurnCompleted(TurnEnded):
    type: Literal["TurnCompleted"] = "TurnCompleted"


class TurnFailed(TurnEnded):
    type: Literal["TurnFailed"] = "TurnFailed"
    message: str


class TurnInterrupted(TurnEnded):
    type: Literal["TurnInterrupted"] = "TurnInterrupted"


class TurnSettled(ThreadEvent):
    type: Literal["TurnSettled"] = "TurnSettled"
    turn: int


class ContinuationScheduled(ThreadEvent):
    """The thread is to be continued at `due`, or with None no longer is."""

    type: Literal["ContinuationScheduled"] = "ContinuationScheduled"
    due: float | None = None
    agent: str = ""


class LoopChanged(ThreadEvent):
    type: Literal["LoopChanged"] = "LoopChanged"
    loop: Loop


class PullRequestChanged(ThreadEvent):
    type: Literal["PullRequestChanged"] = "PullRequestChanged"
    pull_request: PullRequest


class LookScheduled(ThreadEvent):
    """The next look at the thread's pull request is due then."""

    type: Literal["LookScheduled"] = "LookScheduled"
    due: float | None = None


class PromptQueued(ThreadEvent):
    type: Literal["PromptQueued"] = "PromptQueued"
    prompt: Prompt


class PromptUnqueued(ThreadEvent):
    type: Literal["PromptUnqueued"] = "PromptUnqueued"
    prompt_id: str


class QueuePaused(ThreadEvent):
    """The queue was paused between two turns. A failure or an interrupt pauses it by itself."""

    type: Literal["QueuePaused"] = "QueuePaused"


class MessageAppended(EntryEvent):
    """A message was added to the thread. A `ToolResult` has the index of its call."""

    type: Literal["MessageAppended"] = "MessageAppended"
    message: Message | ToolResult


class MessageChunkReceived(EntryEvent):
    """An open message grew, or a reply began. Applying it twice is harmless."""

    type: Literal["MessageChunkReceived"] = "MessageChunkReceived"
    offset: int
    text: str
    since: float | None = None
    """In merged chunks, the time of the first."""


class MessageFinished(ThreadEvent):
    type: Literal["MessageFinished"] = "MessageFinished"
    index: int
    key: str | None = None
    """The agent's name for the message."""


class MessageWithdrawn(EntryEvent):
    """The agent dropped the message. A notice takes its place."""

    type: Literal["MessageWithdrawn"] = "MessageWithdrawn"


class ToolCallRevised(EntryEvent):
    type: Literal["ToolCallRevised"] = "ToolCallRevised"
    call: ToolCall


class RequestOpened(ThreadEvent):
    type: Literal["RequestOpened"] = "RequestOpened"
    request: Request


class RequestAnswered(ThreadEvent):
    """A request was answered. With no `RequestOpened` before it, a mode or an "always" did that."""

    type: Literal["RequestAnswered"] = "RequestAnswered"
    request_id: str
    answer: Answer


class RequestExpired(ThreadEvent):
    type: Literal["RequestExpired"] = "RequestExpired"
    request_id: str


class SessionRecorded(ThreadEvent):
    type: Literal["SessionRecorded"] = "SessionRecorded"
    session_id: str
    anchor: str = ""
    provisional: bool = False


class SessionForgotten(ThreadEvent):
    type: Literal["SessionForgotten"] = "SessionForgotten"
    agent: str


class UsageRecorded(ThreadEvent):
    type: Literal["UsageRecorded"] = "UsageRecorded"
    turn: int
    usage: Usage
    context: Context | None = None
    aside: bool = False


class LimitsRecorded(ThreadEvent):
    """All that is now known of the limits of an agent's login."""

    type: Literal["LimitsRecorded"] = "LimitsRecorded"
    agent: str
    limits: PlanLimits


class SubagentsRecorded(ThreadEvent):
    type: Literal["SubagentsRecorded"] = "SubagentsRecorded"
    subagents: tuple[Subagent, ...]


class TaskStopRequested(ThreadEvent):
    type: Literal["TaskStopRequested"] = "TaskStopRequested"
    task_id: str


class ShellRunsChanged(ThreadEvent):
    type: Literal["ShellRunsChanged"] = "ShellRunsChanged"
    runs: tuple[ShellRun, ...]


class PortAssigned(ThreadEvent):
    type: Literal["PortAssigned"] = "PortAssigned"
    port: int


class ActivityChanged(ThreadEvent):
    type: Literal["ActivityChanged"] = "ActivityChanged"
    text: str


class ChangesRecorded(EntryEvent):
    type: Literal["ChangesRecorded"] = "ChangesRecorded"
    changes: tuple[FileChange, ...]


class LineCountsAdjusted(ThreadEvent):
    type: Literal["LineCountsAdjusted"] = "LineCountsAdjusted"
    added: int
    removed: int


class CheckChanged(ThreadEvent):
    type: Literal["CheckChanged"] = "CheckChanged"
    check: Check


class CheckStalenessChanged(ThreadEvent):
    """The thread's files are no longer those that its check judged, or are those again."""

    type: Literal["CheckStalenessChanged"] = "CheckStalenessChanged"
    stale: bool


class LandingChanged(ThreadEvent):
    type: Literal["LandingChanged"] = "LandingChanged"
    landing: Landing | None = None


class ConflictsForecast(ThreadEvent):
    type: Literal["ConflictsForecast"] = "ConflictsForecast"
    conflicts: tuple[ConflictForecast, ...]


class EntriesCopied(ThreadEvent):
    """Finished entries were stored in bulk. It is never published: `TurnsCopied` follows."""

    type: Literal["EntriesCopied"] = "EntriesCopied"
    entries: tuple[Entry, ...]


class TurnsCopied(ThreadEvent):
    """The thread now includes the copied entries, which a view reads from the store."""

    type: Literal["TurnsCopied"] = "TurnsCopied"
    size: int
    turn: int
    outcome: Outcome
    sessions: dict[str, AgentSession]
    todos: tuple[Todo, ...] = ()
    context: Context | None = None


Event = Annotated[
    ThreadCreated
    | ThreadUpdated
    | ThreadStatusChanged
    | ThreadMoved
    | ThreadRewound
    | ThreadDeleted
    | EntriesCopied
    | TurnsCopied
    | TurnStarted
    | TurnSteered
    | SteerConfirmed
    | TurnCompleted
    | TurnFailed
    | TurnInterrupted
    | TurnSettled
    | ContinuationScheduled
    | LoopChanged
    | PullRequestChanged
    | LookScheduled
    | PromptQueued
    | PromptUnqueued
    | QueuePaused
    | MessageAppended
    | MessageChunkReceived
    | MessageFinished
    | ToolCallRevised
    | RequestOpened
    | RequestAnswered
    | RequestExpired
    | SessionRecorded
    | SessionForgotten
    | UsageRecorded
    | LimitsRecorded
    | SubagentsRecorded
    | TaskStopRequested
    | ShellRunsChanged
    | PortAssigned
    | MessageWithdrawn
    | ActivityChanged
    | CheckChanged
    | CheckStalenessChanged
    | LandingChanged
    | ConflictsForecast
    | ChangesRecorded
    | LineCountsAdjusted,
    Field(discriminator="type"),
]


@dataclass(frozen=True, slots=True)
class Commit:
    """Committed events of one thread, in order, and the thread after them (None if deleted)."""

    thread_id: str
    thread: Thread | None
    events: tuple[Event, ...]
