"""The messages of a thread, and the entries that hold them."""

import re
from typing import Annotated, Literal

from pydantic import Field, field_validator

from peon_tui.domain.basics import new_id
from peon_tui.domain.safe_text import storable
from peon_tui.domain.turns import TurnSummary
from peon_tui.domain.value import Value

ToolKind = Literal["read", "search", "edit", "execute", "fetch", "agent", "other"]


class Prompt(Value):
    id: str = Field(default_factory=new_id)
    text: str
    images: tuple[str, ...] = ()
    """Paths of peon's own copies: see `Attachments`."""
    files: tuple[str, ...] = ()
    """Absolute paths of the files that the text mentions with `@`."""

    @property
    def is_command(self) -> bool:
        """Whether an agent would take it for a slash command, which a path is not."""
        return bool(re.match(r"/[\w:-]+(\s|$)", self.text))

    @field_validator("text")
    @classmethod
    def _encodable(cls, text: str) -> str:
        return storable(text)


class FileDiff(Value):
    path: str
    patch: str
    """Unified hunks, from the first `@@` line on."""


class UserText(Value):
    type: Literal["UserText"] = "UserText"
    text: str
    images: tuple[str, ...] = ()


class AssistantText(Value):
    type: Literal["AssistantText"] = "AssistantText"
    text: str = ""


class ThinkingBlock(Value):
    type: Literal["ThinkingBlock"] = "ThinkingBlock"
    text: str = ""


class ToolCall(Value):
    """An agent's use of a tool. As a provider event sent again, it replaces the earlier call."""

    type: Literal["ToolCall"] = "ToolCall"
    call_id: str
    name: str
    """A short label: `Read`, `Run`, or an MCP tool's name."""
    kind: ToolKind = "other"
    text: str = ""
    """All of what it acts on: the command, path, pattern or arguments."""
    paths: tuple[str, ...] = ()
    """Absolute paths of the files that it reads or edits."""
    diffs: tuple[FileDiff, ...] = ()
    parent: str | None = None
    """The `agent` call whose subagent made this call."""


class ToolResult(Value):
    """The outcome of a tool call. Its text and diffs, if it has any, supersede the call's."""

    type: Literal["ToolResult"] = "ToolResult"
    call_id: str
    text: str = ""
    failed: bool = False
    exit_code: int | None = None
    diffs: tuple[FileDiff, ...] = ()


class Notice(Value):
    """A remark in the transcript, from peon or, as a provider event, from the agent's program."""

    type: Literal["Notice"] = "Notice"
    text: str
    level: Literal["info", "warning", "error"] = "info"
    detail: str = ""
    """Longer text, shown folded."""
    for_agent: bool = False
    """Whether the agent is told this ahead of its next prompt."""
    shown: str = ""
    """What the screen says instead, where the text is worded for the agent."""
    blocked_domain: str = ""
    """The domain that the sandbox kept a program from, which the user may then allow."""
    denies: str | None = None
    """The id of the call whose denial it records."""


class TurnEnd(Value):
    """The line that closes a turn. Its text is the reason, if the turn failed."""

    type: Literal["TurnEnd"] = "TurnEnd"
    text: str = ""
    summary: TurnSummary


Message = Annotated[
    UserText | AssistantText | ThinkingBlock | ToolCall | Notice | TurnEnd,
    Field(discriminator="type"),
]


class Entry(Value):
    """A message with its position. A thread's entries are numbered from 0, without gaps.

    A tool call's output and result belong to the call's entry, however much later they came.
    """

    index: int
    turn: int
    at: float
    message: Message
    until: float | None = None
    """When its last chunk or its result arrived."""
    parent: int | None = None
    """The index of the call whose subagent produced it."""
    output: str = ""
    """What a command has printed, until its result supersedes that."""
    result: ToolResult | None = None
