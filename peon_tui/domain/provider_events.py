"""The events that an adapter reports, the same for every agent."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from peon_tui.domain.agents import Subagent, Todo
from peon_tui.domain.basics import Mode
from peon_tui.domain.limits import PlanLimits
from peon_tui.domain.messages import Notice as Notice
from peon_tui.domain.messages import Prompt
from peon_tui.domain.messages import ToolCall as ToolCall
from peon_tui.domain.messages import ToolResult as ToolResult
from peon_tui.domain.requests import Request
from peon_tui.domain.turns import Context, FailureKind, Usage
from peon_tui.domain.value import Value


class TextDelta(Value):
    type: Literal["TextDelta"] = "TextDelta"
    text: str
    parent: str | None = None


class ThinkingDelta(Value):
    type: Literal["ThinkingDelta"] = "ThinkingDelta"
    text: str
    parent: str | None = None


class MessageBreak(Value):
    """Ends a message, so that the next delta starts a new one. A tool call implies this."""

    type: Literal["MessageBreak"] = "MessageBreak"
    parent: str | None = None
    key: str | None = None
    """The agent's name for the message that ends, by which it may withdraw it."""


class MessagesWithdrawn(Value):
    """The agent has dropped text or thinking of this turn from its session, as before a retry."""

    type: Literal["MessagesWithdrawn"] = "MessagesWithdrawn"
    keys: tuple[str, ...]


class ToolOutput(Value):
    """More of a running command's output."""

    type: Literal["ToolOutput"] = "ToolOutput"
    call_id: str
    text: str


class AwaitingApproval(Value):
    type: Literal["AwaitingApproval"] = "AwaitingApproval"
    request: Request


class RequestWithdrawn(Value):
    type: Literal["RequestWithdrawn"] = "RequestWithdrawn"
    request_id: str


class SteerRead(Value):
    """The model has read a steer. An agent drops an unread one when it is interrupted."""

    type: Literal["SteerRead"] = "SteerRead"
    prompt: Prompt


class SessionReached(Value):
    """Names the session that the turn is in. Sent in every turn, and again if a field changes."""

    type: Literal["SessionReached"] = "SessionReached"
    session_id: str
    anchor: str = ""
    provisional: bool = False
    """Whether the agent may drop the turn from its session, unless the turn completes."""


class UsageReported(Value):
    type: Literal["UsageReported"] = "UsageReported"
    usage: Usage = Usage()
    """What was spent since the last report, never a running total."""
    context: Context | None = None
    aside: bool = False
    """Whether it was spent outside the thread's sessions and turns, as on a draft."""


class LimitsReported(Value):
    type: Literal["LimitsReported"] = "LimitsReported"
    limits: PlanLimits
    warnings: tuple[Notice, ...] = ()
    """Added by peon, which knows what the agent's other threads have been told."""


class NoticeOnce(Value):
    """A notice about the agent's program, which only the first thread to get it shows."""

    type: Literal["NoticeOnce"] = "NoticeOnce"
    notice: Notice


class SubagentsChanged(Value):
    """All the subagents that are at work."""

    type: Literal["SubagentsChanged"] = "SubagentsChanged"
    subagents: tuple[Subagent, ...]


class TodosChanged(Value):
    type: Literal["TodosChanged"] = "TodosChanged"
    todos: tuple[Todo, ...]


class Activity(Value):
    """Why the turn is quiet, such as a retry. It lasts until the next output."""

    type: Literal["Activity"] = "Activity"
    text: str


class BackgroundChanged(Value):
    """Descriptions of all the work that the agent has running in the background."""

    type: Literal["BackgroundChanged"] = "BackgroundChanged"
    tasks: tuple[str, ...]
    ids: tuple[str, ...] = ()
    """The id by which each is stopped. It is empty for a scheduled prompt."""
    agent_ended: bool = False
    """Whether the tasks ended unfinished, because the agent's process did."""


class TitleSuggested(Value):
    type: Literal["TitleSuggested"] = "TitleSuggested"
    title: str


class ModeChanged(Value):
    """The agent changed mode by itself."""

    type: Literal["ModeChanged"] = "ModeChanged"
    mode: Mode


class Woke(Value):
    """The agent began work without a prompt."""

    type: Literal["Woke"] = "Woke"


class TurnComplete(Value):
    type: Literal["TurnComplete"] = "TurnComplete"


class Error(Value):
    type: Literal["Error"] = "Error"
    message: str
    kind: FailureKind = "error"
    retry_at: float | None = None
    """When a rate limit resets."""


Delta = TextDelta | ThinkingDelta | ToolOutput
"""The provider events that add to a text."""

ThreadReport = BackgroundChanged | TitleSuggested | ModeChanged | Woke
"""The provider events that need no turn."""

AgentReport = LimitsReported | NoticeOnce
"""The provider events that are true of all the agent's threads."""

ProviderEvent = Annotated[
    TextDelta
    | ThinkingDelta
    | MessageBreak
    | ToolCall
    | ToolOutput
    | ToolResult
    | Notice
    | AwaitingApproval
    | RequestWithdrawn
    | SteerRead
    | SessionReached
    | UsageReported
    | TodosChanged
    | Activity
    | TurnComplete
    | Error
    | MessagesWithdrawn
    | SubagentsChanged
    | AgentReport
    | ThreadReport,
    Field(discriminator="type"),
]


def continues(earlier: ProviderEvent, later: ProviderEvent) -> bool:
    """Tell whether two events are deltas of the same text."""
    if isinstance(earlier, ToolOutput):
        return type(later) is ToolOutput and later.call_id == earlier.call_id
    if isinstance(earlier, TextDelta | ThinkingDelta):
        return type(later) is type(earlier) and later.parent == earlier.parent
    return False


def joined(deltas: Sequence[Delta]) -> Delta:
    """Make one delta of several that continue each other."""
    first = deltas[0]
    return first.but(text="".join([delta.text for delta in deltas])) if len(deltas) > 1 else first
