"""Translates ACP tool calls. An update names only what changed, so open calls are remembered."""

import os
import shlex
from dataclasses import dataclass, field, replace

from peon_tui.domain.messages import FileDiff, ToolCall, ToolKind, ToolResult
from peon_tui.domain.patterns import Part
from peon_tui.domain.provider_events import ProviderEvent, ToolOutput
from peon_tui.providers.acp.content import text_of
from peon_tui.providers.command_line import arguments_text, command_line
from peon_tui.providers.conversation import Frame
from peon_tui.providers.diffs import file_diff
from peon_tui.providers.request_parts import command_parts, fetch_parts

_KINDS: dict[str, tuple[ToolKind, str]] = {
    "read": ("read", "Read"),
    "edit": ("edit", "Edit"),
    "delete": ("edit", "Delete"),
    "move": ("edit", "Move"),
    "search": ("search", "Search"),
    "execute": ("execute", "Run"),
    "fetch": ("fetch", "Fetch"),
}
_SUBJECTS = {"execute": "command", "search": "pattern", "fetch": "url"}
"""The argument that says what a call acts on. Titles may be summaries."""


@dataclass(frozen=True)
class AcpCall:
    """All that the agent has said of one call."""

    id: str
    kind: str = "other"
    title: str = ""
    arguments: Frame = field(default_factory=dict)
    locations: tuple[str, ...] = ()
    text: str = ""
    diffs: tuple[FileDiff, ...] = ()
    reviewed: bool = False
    """Whether its diffs were put up for approval. Later ones may be mere fragments of those."""


class ToolCalls:
    def __init__(self, cwd: str) -> None:
        self._cwd = cwd
        self._open: dict[str, AcpCall] = {}
        self._printed: dict[str, str] = {}
        self._finished: set[str] = set()
        self._last_written = ("", "")

    def forget(self) -> None:
        self._open.clear()
        self._finished.clear()
        self._printed.clear()

    def plan_of(self, call: AcpCall) -> str:
        """The plan that a call to leave plan mode carries, or the file of it that it names."""
        path, text = self._last_written
        return call.text or (text if path and path in call.title else call.title)

    def update(self, update: Frame, *, cancelled: bool) -> list[ProviderEvent]:
        before = self._open.get(call_id := update["toolCallId"])
        if not before and call_id in self._finished and update["sessionUpdate"] != "tool_call":
            return []
        call = self._merged(update)
        shown = self.shown(call)
        events: list[ProviderEvent] = [] if before and self.shown(before) == shown else [shown]
        self._open[call.id] = call
        status = update.get("status")
        if status in ("completed", "failed"):
            del self._open[call.id]
            self._printed.pop(call.id, None)
            self._finished.add(call.id)
            # Agents report a command that they cancelled as completed.
            failed = status == "failed" or (cancelled and call.kind == "execute")
            events.append(_result(call, update.get("rawOutput"), failed))
        elif before and call.kind == "execute" and status != "pending" and "content" in update:
            events += self._output(call)
        return events

    def review(self, update: Frame) -> AcpCall:
        """The call that a request for permission is about."""
        call = self._merged(update)
        self._open[call.id] = replace(call, reviewed=bool(call.diffs))
        return call

    def parts(self, call: AcpCall) -> tuple[Part, ...]:
        """Split a call for the user's rules. One known only by its title has no parts."""
        if call.kind == "execute" and call.arguments.get("command"):
            return command_parts(self.shown(call).text, self._cwd)
        if call.kind == "fetch" and call.arguments.get("url"):
            return fetch_parts(self.shown(call).text)
        return ()

    def shown(self, call: AcpCall) -> ToolCall:
        kind, name = _KINDS.get(call.kind, ("other", call.title or "Tool"))
        paths: tuple[str, ...] = ()
        if kind in ("read", "edit"):
            paths = tuple(dict.fromkeys([*call.locations, *(diff.path for diff in call.diffs)]))
        match call.arguments.get(_SUBJECTS.get(kind, "")):
            case str(text) if text:
                pass
            case list(words):
                text = shlex.join(map(str, words))
            case _ if kind == "other":
                text = arguments_text(call.arguments)
            case _:
                text = ", ".join(path.removeprefix(f"{self._cwd}/") for path in paths) or call.title
        if kind == "execute":
            folder = call.arguments.get("workdir") or call.arguments.get("cwd") or ""
            text = command_line(text, str(folder), self._cwd)
        return ToolCall(
            call_id=call.id, name=name, kind=kind, text=text, paths=paths, diffs=call.diffs
        )

    def _merged(self, update: Frame) -> AcpCall:
        call = self._open.get(update["toolCallId"]) or AcpCall(update["toolCallId"])
        arguments = update.get("rawInput") or {}
        places = update.get("locations") or ()
        call = replace(
            call,
            kind=str(update.get("kind") or call.kind),
            title=str(update.get("title") or call.title),
            arguments=call.arguments
            | (arguments if isinstance(arguments, dict) else {"input": arguments}),
            locations=tuple(self._absolute(place["path"]) for place in places) or call.locations,
        )
        if (content := update.get("content")) is None:
            return call
        text = "\n".join(filter(None, (text_of(item.get("content")) for item in content)))
        changes = [] if call.reviewed else [item for item in content if item.get("type") == "diff"]
        return replace(call, text=text, diffs=tuple(map(self._diff, changes)) or call.diffs)

    def _diff(self, change: Frame) -> FileDiff:
        path, new = self._absolute(change["path"]), change.get("newText") or ""
        if "_patch" in change:
            return FileDiff(path=path, patch=change["_patch"])
        diff = file_diff(path, change.get("oldText") or "", new)
        self._last_written = (path, new)
        return diff

    def _absolute(self, path: str) -> str:
        return os.path.join(self._cwd, path)

    def _output(self, call: AcpCall) -> list[ProviderEvent]:
        """Return the new output. An update holds all so far, and if trimmed the result must do."""
        printed = self._printed.get(call.id, "")
        if call.text == printed or not call.text.startswith(printed):
            return []
        self._printed[call.id] = call.text
        return [ToolOutput(call_id=call.id, text=call.text[len(printed) :])]


def _result(call: AcpCall, raw: object, failed: bool) -> ToolResult:
    exit_code, text = None, call.text
    match raw:
        case {"exit_code": int(code)} | {"exitCode": int(code)} | {"metadata": {"exit": int(code)}}:
            exit_code = code
    match raw:
        case str(output) | {"output": str(output)} | {"error": str(output)} if not text:
            text = output
    return ToolResult(
        call_id=call.id, text=text, failed=failed or bool(exit_code), exit_code=exit_code
    )
