"""Session updates and requests as provider events. No I/O, and unknown kinds yield nothing."""

import logging

from peon_tui.domain import provider_events as pe
from peon_tui.domain.agents import Todo, TodoState
from peon_tui.domain.requests import Approval, PlanReview
from peon_tui.providers.acp import requests
from peon_tui.providers.acp.content import text_of
from peon_tui.providers.acp.tools import ToolCalls
from peon_tui.providers.acp.usage import AcpUsageMeter
from peon_tui.providers.conversation import Frame

log = logging.getLogger(__name__)

_TODO_STATES: dict[str, TodoState] = {
    "in_progress": "active",
    "completed": "done",
    "cancelled": "done",
}


class AcpTranslator:
    def __init__(self, cwd: str, cost_so_far: float, titles_are_commands: bool = False) -> None:
        self._titles_are_commands = titles_are_commands
        self._meter = AcpUsageMeter(cost_so_far)
        self._calls = ToolCalls(cwd)
        self._message_id: object = None
        self.cancelled = False

    def begin_prompt(self) -> None:
        self._calls.forget()
        self._message_id, self.cancelled = None, False

    def translate(self, update: Frame) -> list[pe.ProviderEvent]:
        match kind := update["sessionUpdate"]:
            case "agent_message_chunk":
                return self._chunk(update, pe.TextDelta(text=text_of(update["content"])))
            case "agent_thought_chunk":
                return self._chunk(update, pe.ThinkingDelta(text=text_of(update["content"])))
            case "tool_call" | "tool_call_update":
                return self._calls.update(update, cancelled=self.cancelled)
            case "plan":
                return [pe.TodosChanged(todos=tuple(map(_todo, update["entries"])))]
            case "usage_update":
                return [self._meter.read(update)]
            case "session_info_update":
                return [pe.TitleSuggested(title=title)] if (title := update.get("title")) else []
            case "_activity":
                return [pe.Activity(text=update["text"])]
        log.info("Skipped an update of kind %.80s", kind)
        return []

    def permission(
        self, params: Frame, by_rule: bool
    ) -> tuple[list[pe.ProviderEvent], requests.AcpRequest]:
        """Translate a request for permission, into the events to show first and the request."""
        call, options = self._calls.review(params["toolCall"]), params["options"]
        shown = self._calls.shown(call)
        if call.kind == "switch_mode":
            plan = pe.TextDelta(text=self._calls.plan_of(call))
            return [shown, plan], requests.permission(PlanReview(), options)
        # A title such as "Bash" would make one "always" cover every command.
        unnamed = not (call.arguments.get("command") or self._titles_are_commands)
        once = call.kind == "execute" and unnamed
        approval = Approval(call=shown, reason=call.text, by_rule=by_rule, once=once)
        if not by_rule:
            approval = approval.but(parts=self._calls.parts(call))
        return [shown], requests.permission(approval, options)

    def _chunk(self, update: Frame, delta: pe.ProviderEvent) -> list[pe.ProviderEvent]:
        previous, self._message_id = self._message_id, update.get("messageId")
        return [delta] if previous in (None, self._message_id) else [pe.MessageBreak(), delta]


def _todo(entry: Frame) -> Todo:
    return Todo(text=entry["content"], state=_TODO_STATES.get(entry["status"], "pending"))
