"""Whole messages as provider events. The wire and Claude Code's own files hold the same ones."""

from collections.abc import Iterator
from dataclasses import dataclass

from peon_tui.domain import provider_events as pe
from peon_tui.providers.claude.translation import todos, tools
from peon_tui.providers.claude.translation.schedule import Schedule
from peon_tui.providers.conversation import Frame

COMPACTED = pe.Notice(text="The conversation was compacted.")

_SHOWN_OTHERWISE = todos.TOOLS | {"AskUserQuestion", "ExitPlanMode"}


@dataclass
class _ToolUse:
    tool: str
    arguments: Frame
    call: pe.ToolCall


class MessageTranslator:
    def __init__(self, cwd: str) -> None:
        self.cwd = cwd
        self.todos = todos.TodoList()
        self.schedule = Schedule()
        self.folders: dict[str, str] = {}
        """Where each command that is under way runs, by its call's id."""
        self._open: dict[str, _ToolUse] = {}

    def assistant(self, content: object, parent: str | None) -> Iterator[pe.ProviderEvent]:
        if parent and (starter := self._open.get(parent)) and starter.call.kind != "agent":
            # Only its first message shows that a skill runs as a subagent.
            starter.call = starter.call.but(kind="agent")
            yield starter.call
        for block in tools.blocks_of(content):
            match block:
                case {"type": "text", "text": str(text)}:
                    yield from reply(text, parent)
                case {"type": "thinking", "thinking": str(text)} if text:
                    yield pe.ThinkingDelta(text=text, parent=parent)
                    yield pe.MessageBreak(parent=parent)
                case {"type": "tool_use", "id": call_id, "name": str(tool), "input": arguments}:
                    call = tools.tool_call(call_id, tool, arguments, self.cwd, parent)
                    self._open[call_id] = _ToolUse(tool, arguments, call)
                    if tool not in _SHOWN_OTHERWISE:
                        yield call

    def results(self, content: object, details: object) -> Iterator[pe.ProviderEvent]:
        for block in tools.blocks_of(content):
            self.folders.pop(block.get("tool_use_id", ""), None)
            if not (use := self._open.pop(block.get("tool_use_id", ""), None)):
                continue
            if use.tool not in _SHOWN_OTHERWISE:
                yield tools.tool_result(use.call, use.arguments, block, details)
            if block.get("is_error") or use.call.parent:
                continue
            self.schedule.apply(use.tool, use.arguments, details)
            if use.tool in todos.TOOLS:
                yield self.todos.apply(use.tool, use.arguments, details)
            elif use.tool == "EnterPlanMode":
                yield pe.ModeChanged(mode="plan")

    def parent_of(self, call_id: str) -> str | None:
        return self._open[call_id].call.parent if call_id in self._open else None

    def forget_calls(self) -> None:
        """Forget the open calls. A stopped subagent's last result can come after its turn."""
        self._open.clear()
        self.folders.clear()


def reply(text: str, parent: str | None = None) -> Iterator[pe.ProviderEvent]:
    if text:
        yield pe.TextDelta(text=text, parent=parent)
        yield pe.MessageBreak(parent=parent)


def command_output(text: str) -> Iterator[pe.ProviderEvent]:
    """Make a reply of what a command such as /usage printed: Markdown, or aligned plain text."""
    text = text.strip()
    is_aligned = "\n" in text and not text.startswith("#")
    return reply(f"````\n{text}\n````" if is_aligned else text)
