"""The commands that the engine takes. Each carries its time and new ids, so deciding is pure."""

import time
from typing import Annotated, Literal

from pydantic import Field

from peon_tui.domain.checks import CheckEdit, MergeCandidate
from peon_tui.domain.landing import ConflictForecast, Landing
from peon_tui.domain.loops import Loop, LoopGoal
from peon_tui.domain.messages import Entry, Notice, Prompt
from peon_tui.domain.provider_events import ProviderEvent
from peon_tui.domain.pull_requests import PullRequest, PullRequestStatus
from peon_tui.domain.requests import Answer
from peon_tui.domain.shell_runs import ShellRun
from peon_tui.domain.state import Actor, Settings, Setup, Worktree
from peon_tui.domain.turn_batches import TurnBatch
from peon_tui.domain.turns import AgentSession, FileChange
from peon_tui.domain.value import Value


class ThreadCommand(Value):
    thread_id: str
    at: float = Field(default_factory=time.time)
    actor: Actor | None = None


class CreateThread(ThreadCommand):
    """Creates a thread and, given a prompt, starts its first turn."""

    type: Literal["CreateThread"] = "CreateThread"
    setup: Setup
    prompt: Prompt | None = None
    goal: LoopGoal | None = None


class UpdateThread(ThreadCommand):
    type: Literal["UpdateThread"] = "UpdateThread"
    settings: Settings


class RevokeRule(ThreadCommand):
    """Ends one of the thread's own rules, or one "always"."""

    type: Literal["RevokeRule"] = "RevokeRule"
    rule: str


class DeleteThread(ThreadCommand):
    type: Literal["DeleteThread"] = "DeleteThread"


class StartTurn(ThreadCommand):
    """Starts a turn with the prompt, or queues the prompt while a turn runs."""

    type: Literal["StartTurn"] = "StartTurn"
    prompt: Prompt
    due: float | None = None
    """If given, nothing happens unless the thread is still to be continued at that time."""


class ScheduleContinuation(ThreadCommand):
    """Set when the thread's unfinished turn is to be continued, or with None call that off."""

    type: Literal["ScheduleContinuation"] = "ScheduleContinuation"
    due: float | None
    agent: str = ""
    """The agent that is to continue it, when `on_limit` decides."""


class StartLoop(ThreadCommand):
    type: Literal["StartLoop"] = "StartLoop"
    goal: LoopGoal
    prompt: Prompt | None = None
    unpushed: bool = False
    """Whether the pull request that it follows lacks some work, which is then checked first."""


class AdvanceLoop(ThreadCommand):
    """Stores a loop's next state, and starts the check or the turn that goes with it."""

    type: Literal["AdvanceLoop"] = "AdvanceLoop"
    loop: Loop
    prompt: Prompt | None = None
    comments: tuple[str, ...] = ()
    """The ids of the pull request's comments that the prompt holds."""
    detail: str = ""
    """Longer text for the step's notice, such as a review."""


class RecordPush(ThreadCommand):
    """Records a push to a pull request, which may be a new one."""

    type: Literal["RecordPush"] = "RecordPush"
    pull_request: PullRequest


class StartLook(ThreadCommand):
    """Takes the look at a pull request that was due then, by scheduling the one after it."""

    type: Literal["StartLook"] = "StartLook"
    url: str
    due: float


class RecordLook(ThreadCommand):
    type: Literal["RecordLook"] = "RecordLook"
    url: str
    pushed: str
    """What had been pushed when the look began. A later push outdates what it found."""
    status: PullRequestStatus


class FailLook(ThreadCommand):
    type: Literal["FailLook"] = "FailLook"
    url: str
    problem: str
    limited_until: float | None = None


class RecordCommentsSent(ThreadCommand):
    type: Literal["RecordCommentsSent"] = "RecordCommentsSent"
    url: str
    ids: tuple[str, ...]


class SteerTurn(ThreadCommand):
    """Sends a prompt into the running turn. It stays queued until read, so it cannot be lost."""

    type: Literal["SteerTurn"] = "SteerTurn"
    prompt: Prompt


class ConfirmSteer(ThreadCommand):
    """Records that the agent has a steer, and will read it at its next step."""

    type: Literal["ConfirmSteer"] = "ConfirmSteer"
    prompt_id: str


class UnqueuePrompt(ThreadCommand):
    type: Literal["UnqueuePrompt"] = "UnqueuePrompt"
    prompt_id: str


class ResumeQueue(ThreadCommand):
    type: Literal["ResumeQueue"] = "ResumeQueue"


class InterruptTurn(ThreadCommand):
    type: Literal["InterruptTurn"] = "InterruptTurn"
    turn: int | None = None
    """The turn to interrupt. None means whichever is running, or about to leave the queue."""


class StopTask(ThreadCommand):
    """Has the agent stop one subagent or background command."""

    type: Literal["StopTask"] = "StopTask"
    task_id: str


class RecordShellRun(ThreadCommand):
    """Records that a shell command has started, or where it serves."""

    type: Literal["RecordShellRun"] = "RecordShellRun"
    run: ShellRun


class StopShellRun(ThreadCommand):
    """Has the process that runs a shell command end it."""

    type: Literal["StopShellRun"] = "StopShellRun"
    run_id: str


class EndShellRun(ThreadCommand):
    type: Literal["EndShellRun"] = "EndShellRun"
    run_id: str


class AssignPort(ThreadCommand):
    """Gives a worktree its ports, unless it has some."""

    type: Literal["AssignPort"] = "AssignPort"
    port: int


class AnswerRequest(ThreadCommand):
    type: Literal["AnswerRequest"] = "AnswerRequest"
    request_id: str
    answer: Answer


class IngestProviderEvent(ThreadCommand):
    type: Literal["IngestProviderEvent"] = "IngestProviderEvent"
    turn: int | None
    """The turn that the event belongs to, or None between turns."""
    event: ProviderEvent


class SettleTurn(ThreadCommand):
    """Records that the steps after a turn have run, so that the next queued prompt may start."""

    type: Literal["SettleTurn"] = "SettleTurn"
    turn: int


class StartCheck(ThreadCommand):
    """Runs a check on the thread's present files, or on their merge. By default, its race's."""

    type: Literal["StartCheck"] = "StartCheck"
    command: str = ""
    at_root: bool = True
    merge: MergeCandidate | None = None


class RecordCheckedFiles(ThreadCommand):
    """Records which files the check at `index` judged, ahead of its verdict."""

    type: Literal["RecordCheckedFiles"] = "RecordCheckedFiles"
    index: int
    tree: str
    stale: bool
    edits: tuple[CheckEdit, ...]


class CompareCheck(ThreadCommand):
    """Compares the tree of the check at `index` with the thread's, as it was after `turn`."""

    type: Literal["CompareCheck"] = "CompareCheck"
    index: int
    turn: int
    tree: str


class RecordLanding(ThreadCommand):
    type: Literal["RecordLanding"] = "RecordLanding"
    landing: Landing | None


class RecordForecast(ThreadCommand):
    """Records a worktree's conflicts, and its landing state if that is still as it `was`."""

    type: Literal["RecordForecast"] = "RecordForecast"
    conflicts: tuple[ConflictForecast, ...]
    landing: Landing | None
    was: Landing | None


class AddNotice(ThreadCommand):
    type: Literal["AddNotice"] = "AddNotice"
    notice: Notice


class ForgetSession(ThreadCommand):
    type: Literal["ForgetSession"] = "ForgetSession"
    agent: str


class RecordChanges(ThreadCommand):
    type: Literal["RecordChanges"] = "RecordChanges"
    turn: int
    changes: tuple[FileChange, ...]


class SetLineCounts(ThreadCommand):
    """Sets the thread's counts of changed lines, to those of its review."""

    type: Literal["SetLineCounts"] = "SetLineCounts"
    added: int
    removed: int


class MoveThread(ThreadCommand):
    """Moves a thread into a worktree, or back out of one."""

    type: Literal["MoveThread"] = "MoveThread"
    cwd: str
    worktree: Worktree | None


class LendThread(ThreadCommand):
    """Gives the session to the agent's own app, or takes it back. Meanwhile, prompts are queued."""

    type: Literal["LendThread"] = "LendThread"
    lent: bool


class RewindThread(ThreadCommand):
    """Keeps only the first `size` entries. `sessions_after` gives the sessions that fit them."""

    type: Literal["RewindThread"] = "RewindThread"
    size: int
    sessions: dict[str, AgentSession]


class CopyTurns(ThreadCommand):
    """Adds finished turns at the thread's end. Given a setup, it first creates the thread."""

    type: Literal["CopyTurns"] = "CopyTurns"
    batch: TurnBatch
    setup: Setup | None = None


class StageEntries(ThreadCommand):
    """Stores the start of a long thread. Nobody sees it until `CopyTurns` creates the thread."""

    type: Literal["StageEntries"] = "StageEntries"
    entries: tuple[Entry, ...]


class DiscardStaged(ThreadCommand):
    type: Literal["DiscardStaged"] = "DiscardStaged"


Command = Annotated[
    CreateThread
    | UpdateThread
    | RevokeRule
    | DeleteThread
    | StartTurn
    | ScheduleContinuation
    | StartLoop
    | AdvanceLoop
    | RecordPush
    | StartLook
    | RecordLook
    | FailLook
    | RecordCommentsSent
    | SteerTurn
    | ConfirmSteer
    | UnqueuePrompt
    | ResumeQueue
    | InterruptTurn
    | StopTask
    | RecordShellRun
    | StopShellRun
    | EndShellRun
    | AssignPort
    | AnswerRequest
    | IngestProviderEvent
    | SettleTurn
    | StartCheck
    | RecordCheckedFiles
    | CompareCheck
    | RecordLanding
    | RecordForecast
    | AddNotice
    | ForgetSession
    | RecordChanges
    | SetLineCounts
    | MoveThread
    | LendThread
    | CopyTurns
    | StageEntries
    | DiscardStaged
    | RewindThread,
    Field(discriminator="type"),
]
