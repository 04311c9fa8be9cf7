"""Codex's notifications as provider events. Pure: no I/O, and no say in when a turn ends.

Codex reports a subagent as another thread on the same connection. Its work is nested under
the call that started it, and that call stays open until the subagent's turn ends.
"""

from collections.abc import Collection, Iterator

from peon_tui.domain import provider_events as pe
from peon_tui.domain.agents import Subagent, Todo, TodoState
from peon_tui.domain.basics import new_id
from peon_tui.providers.codex import failures, items, warnings
from peon_tui.providers.codex.usage import CodexUsageMeter
from peon_tui.providers.conversation import Frame

Events = Iterator[pe.ProviderEvent]

_TODO_STATES: dict[str, TodoState] = {"inProgress": "active", "completed": "done"}


class CodexTranslator:
    def __init__(self, session_id: str, cwd: str, *, is_new: bool = False) -> None:
        self.session_id = session_id
        self.calls: dict[str, pe.ToolCall] = {}
        """The calls that have no result yet."""
        self._cwd = cwd
        self._parents: dict[str, str | None] = {session_id: None}
        self._meters = {session_id: CodexUsageMeter(total=0 if is_new else None)}
        self._background: dict[str, pe.ToolCall] = {}
        self._subagents: dict[str, Subagent] = {}
        """Those at work, by their threads."""
        self._abandoned: set[str] = set()
        self._streamed: set[str] = set()
        self._writing: dict[str | None, str] = {}

    @property
    def threads(self) -> Collection[str]:
        """The session and its subagents. Codex also runs threads for its own housekeeping."""
        return self._parents.keys()

    def translate(self, method: str, params: Frame) -> Events:
        if (thread := params.get("threadId", self.session_id)) not in self._parents:
            return
        parent = self._parents[thread]
        match method:
            case "item/started":
                yield from self._started(params["item"], parent)
                if thread in self._subagents and (call := self.calls.get(params["item"]["id"])):
                    yield self._progress(thread, doing=f"{call.name} {call.text[:200]}", steps=1)
            case "item/completed":
                if params["item"]["type"] != "userMessage":
                    self._meter(thread).saw_output()
                yield from self._completed(params["item"], parent)
            case "item/agentMessage/delta" | "item/plan/delta":
                delta = pe.TextDelta(text=params["delta"], parent=parent)
                yield from self._write(params["itemId"], delta)
            case "item/reasoning/summaryTextDelta" | "item/reasoning/textDelta":
                thought = pe.ThinkingDelta(text=params["delta"], parent=parent)
                yield from self._write(params["itemId"], thought)
            case "item/reasoning/summaryPartAdded" if params["itemId"] in self._streamed:
                yield pe.ThinkingDelta(text="\n\n", parent=parent)
            case "item/commandExecution/outputDelta":
                yield pe.ToolOutput(call_id=params["itemId"], text=params["delta"])
            case "item/mcpToolCall/progress":
                yield pe.ToolOutput(call_id=params["itemId"], text=params["message"] + "\n")
            case "item/commandExecution/terminalInteraction" if params["stdin"]:
                call = pe.ToolCall(call_id=new_id(), name="Input", text=params["stdin"])
                yield call.but(parent=parent)
                yield pe.ToolResult(call_id=call.call_id)
            case "hook/completed" if notice := warnings.hook_notice(params["run"]):
                yield notice
            case "thread/tokenUsage/updated":
                report = self._meter(thread).read(params["tokenUsage"])
                yield report.but(context=None) if parent else report
                if thread in self._subagents:
                    yield self._progress(thread, tokens=report.usage.tokens)
            case "error" if params["willRetry"]:
                yield failures.retry(params["error"])
            case "turn/completed" if parent:
                yield from self._subagent_ended(parent, params["turn"])
                if self._subagents.pop(thread, None):
                    yield self._at_work()
            case "turn/plan/updated" if not parent:
                yield pe.TodosChanged(todos=tuple(map(_todo, params["plan"])))
            case "thread/name/updated" if not parent and params.get("threadName"):
                yield pe.TitleSuggested(title=params["threadName"])

    def end_turn(self, still_running: Collection[str] = ()) -> Events:
        """Put aside the calls without a result, of which those named go on in the background."""
        left = {key: call for key, call in self.calls.items() if key in still_running}
        self._abandoned |= self.calls.keys() - left.keys()
        self._background |= left
        self.calls.clear()
        self._subagents.clear()
        self._streamed.clear()
        self._writing.clear()
        for call_id in left:
            yield pe.ToolOutput(call_id=call_id, text="(continues in the background)\n")
            yield pe.ToolResult(call_id=call_id)
        if left:
            yield self._background_changed()

    def task_stopped(self, call_id: str) -> Events:
        """Forget a background command that peon has ended."""
        if self._background.pop(call_id, None):
            self._abandoned.add(call_id)
            yield self._background_changed()

    def _started(self, item: Frame, parent: str | None) -> Events:
        if call := items.call_of(item, self._cwd):
            self.calls[call.call_id] = call = call.but(parent=parent)
            yield call
        elif activity := items.activity_of(item):
            yield activity

    def _completed(self, item: Frame, parent: str | None) -> Events:
        if item["id"] in self._abandoned:
            return
        if self._background.pop(item["id"], None):
            yield self._background_changed()
        if call := items.call_of(item, self._cwd):
            yield from self._call_completed(item, call.but(parent=parent))
        elif text := items.text_of(item):
            if item["id"] not in self._streamed:
                yield from self._write(item["id"], text.but(parent=parent))
            self._streamed.discard(item["id"])
            yield pe.MessageBreak(parent=parent)
            self._writing.pop(parent, None)
        elif not parent and (notice := items.notice_of(item)):
            yield notice

    def _call_completed(self, item: Frame, call: pe.ToolCall) -> Events:
        if self.calls.pop(call.call_id, None) != call:
            yield call
        newcomers = [thread for thread in items.subagents_of(item) if thread not in self._parents]
        self._parents |= dict.fromkeys(newcomers, call.call_id)
        result = items.result_of(item)
        if newcomers and not result.failed:
            self.calls[call.call_id] = call
            name = call.text.strip().partition("\n")[0][:200] or call.name
            self._subagents |= {thread: Subagent(id=thread, name=name) for thread in newcomers}
            yield self._at_work()
        else:
            yield result

    def _subagent_ended(self, call_id: str, turn: Frame) -> Events:
        if self.calls.pop(call_id, None):
            reason = failures.failure(turn["error"], None).message if turn.get("error") else ""
            yield pe.ToolResult(call_id=call_id, text=reason, failed=turn["status"] == "failed")

    def _write(self, item_id: str, delta: pe.TextDelta | pe.ThinkingDelta) -> Events:
        # A retry or a steer leaves its message incomplete, and a plan cuts into one.
        if self._writing.get(delta.parent, item_id) != item_id:
            yield pe.MessageBreak(parent=delta.parent)
        self._writing[delta.parent] = item_id
        self._streamed.add(item_id)
        yield delta

    def _progress(
        self, thread: str, doing: str = "", steps: int = 0, tokens: int = 0
    ) -> pe.SubagentsChanged:
        old = self._subagents[thread]
        self._subagents[thread] = old.but(
            doing=doing or old.doing, steps=old.steps + steps, tokens=old.tokens + tokens
        )
        return self._at_work()

    def _at_work(self) -> pe.SubagentsChanged:
        return pe.SubagentsChanged(subagents=tuple(self._subagents.values()))

    def _meter(self, thread: str) -> CodexUsageMeter:
        return self._meters.setdefault(thread, CodexUsageMeter())

    def _background_changed(self) -> pe.BackgroundChanged:
        tasks = tuple(call.text for call in self._background.values())
        return pe.BackgroundChanged(tasks=tasks, ids=tuple(self._background))


def _todo(step: Frame) -> Todo:
    return Todo(text=step["step"], state=_TODO_STATES.get(step["status"], "pending"))
