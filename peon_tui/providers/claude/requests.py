"""Claude Code's requests to the user, and the answers in the form that it expects."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from peon_tui.domain import provider_events as pe
from peon_tui.domain.messages import ToolCall
from peon_tui.domain.patterns import Part
from peon_tui.domain.requests import Answer, Approval, Choice, PlanReview, Question, Questions
from peon_tui.providers.claude.settings import permission_mode
from peon_tui.providers.claude.translation import tools
from peon_tui.providers.claude.translation.messages import MessageTranslator, reply
from peon_tui.providers.command_line import command_line
from peon_tui.providers.conversation import Frame
from peon_tui.providers.forms import Elicitation
from peon_tui.providers.request_parts import command_parts, fetch_parts, mcp_parts, only_edits_files


@dataclass(frozen=True)
class ClaudeRequest:
    request: Approval | Questions | PlanReview
    respond: Callable[[Answer], Frame]
    preface: tuple[pe.ProviderEvent, ...] = ()
    """The events to show the user before the request."""

    def events(self) -> Iterator[pe.ProviderEvent]:
        yield from self.preface
        yield pe.AwaitingApproval(request=self.request)


def read_request(
    request_id: str,
    request: Frame,
    messages: MessageTranslator,
    read: tools.ReadFile,
    has_ask_rules: bool,
) -> ClaudeRequest | None:
    """Translate a control request, or return None for a kind that peon does not know."""
    match request:
        case {"subtype": "can_use_tool", "tool_name": "AskUserQuestion", "input": arguments}:
            return _questions(request_id, arguments)
        case {"subtype": "can_use_tool", "tool_name": "ExitPlanMode", "input": arguments}:
            plan = tuple(reply(arguments.get("plan") or ""))
            return ClaudeRequest(PlanReview(id=request_id), _plan_verdict, plan)
        case {"subtype": "can_use_tool", "tool_name": tool, "input": arguments}:
            call_id = request["tool_use_id"]
            parent = messages.parent_of(call_id)
            call = tools.tool_call(call_id, tool, arguments, messages.cwd, parent)
            call = call.but(diffs=tools.proposed_diffs(call, arguments, read))
            folder = messages.folders.get(call_id)
            call = call.but(text=command_line(call.text, folder, messages.cwd))
            if arguments.get("dangerouslyDisableSandbox"):
                call = call.but(text=f"{call.text}\n# outside the sandbox")
            by_rule = _is_by_rule(request, has_ask_rules)
            guarded = _needs_a_person(request)
            placeless = call.kind == "execute" and folder is None
            approval = Approval(
                id=request_id,
                call=call,
                reason=_reason(request, by_rule),
                by_rule=by_rule or guarded,
                once=guarded or placeless or bool(request.get("suppress_always_allow_rule")),
            )
            if not (approval.by_rule or approval.once):
                parts = _parts(tool, call, messages.cwd)
                # Its own mode for edits also runs `mkdir`, `mv` and the like unasked.
                routine = only_edits_files(parts, messages.cwd)
                approval = approval.but(parts=parts, routine_edit=routine)
            return ClaudeRequest(approval, _verdict, (call,))
        case {"subtype": "elicitation", "mcp_server_name": server, "message": message}:
            text = "\n".join(filter(None, [message, request.get("url")]))
            form = Elicitation(text, request.get("requested_schema"), server)
            return ClaudeRequest(
                Questions(id=request_id, questions=form.questions()), form.response
            )
    return None


def _parts(tool: str, call: ToolCall, cwd: str) -> tuple[Part, ...]:
    match tool.split("__", 2):
        case ["Bash" | "Monitor"]:
            return command_parts(call.text, cwd)
        case ["WebFetch"]:
            return fetch_parts(call.text)
        case ["mcp", server, name]:
            return mcp_parts(server, name)
    return ()


def _needs_a_person(request: Frame) -> bool:
    """Whether Claude Code's own bypass mode would stop for it.

    Of its safety checks, that mode passes those that a classifier may approve, such as an edit
    under `.vscode`. The field is set for a check inside a compound command too.
    """
    is_safety_check = request.get("decision_reason_type") == "safetyCheck"
    return bool(
        not request.get("classifier_approvable", not is_safety_check)
        or request.get("requires_user_interaction")
        or request.get("default_to_no")
    )


def _is_by_rule(request: Frame, has_ask_rules: bool) -> bool:
    match request:
        case {"decision_reason_type": "rule" | "hook"} | {"matched_ask_rule": dict()}:
            return True
        case {"decision_reason_type": "subcommandResults"}:
            # For a compound command it names no rule, but then offers none that would allow it.
            return has_ask_rules and not request.get("permission_suggestions")
    return False


def _reason(request: Frame, by_rule: bool) -> str:
    reasons = [
        request["input"].get("description") if request["tool_name"] == "Bash" else None,
        request.get("decision_reason"),
        "A rule or hook in your Claude Code settings asks about this." if by_rule else None,
    ]
    return "\n".join(filter(None, reasons))


def _verdict(answer: Answer) -> Frame:
    # The agent's suggested rules are never echoed: it would write them to its settings.
    return {"behavior": "allow"} if answer.allowed else _denial("The user denied this.", answer)


def _plan_verdict(answer: Answer) -> Frame:
    if not answer.allowed:
        return _denial("The user did not accept the plan. Stay in plan mode.", answer)
    change = {"type": "setMode", "mode": permission_mode(answer.mode), "destination": "session"}
    return {"behavior": "allow", "updatedPermissions": [change]}


def _questions(request_id: str, arguments: Frame) -> ClaudeRequest:
    questions = tuple(map(_question, arguments["questions"]))

    def respond(answer: Answer) -> Frame:
        if not answer.allowed:
            return _denial("The user chose not to answer.", answer)
        pairs = zip(questions, answer.replies, strict=True)
        answers = {question.text: ", ".join(replies) for question, replies in pairs}
        return {"behavior": "allow", "updatedInput": {**arguments, "answers": answers}}

    return ClaudeRequest(Questions(id=request_id, questions=questions), respond)


def _question(question: Frame) -> Question:
    options = question.get("options", ())
    return Question(
        text=question["question"],
        header=question.get("header", ""),
        choices=tuple(Choice.model_validate(option, extra="ignore") for option in options),
        multiple=question.get("multiSelect", False),
    )


def _denial(what: str, answer: Answer) -> Frame:
    told = f" They say: {answer.message}" if answer.message else ""
    return {"behavior": "deny", "message": what + told}
