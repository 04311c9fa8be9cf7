"""Codex's requests to the user, and the answers in the form that it expects. Pure."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from peon_tui.domain.basics import new_id
from peon_tui.domain.messages import ToolCall
from peon_tui.domain.requests import Answer, Approval, Choice, Question, Questions
from peon_tui.providers.codex.shell import may_force_removal, only_reads, script_of
from peon_tui.providers.command_line import arguments_text, command_line
from peon_tui.providers.conversation import Frame
from peon_tui.providers.forms import Elicitation
from peon_tui.providers.request_parts import command_parts, fetch_parts, mcp_parts, only_edits_files

_FORCED_REMOVAL = "Codex never runs `rm -f` unasked, even with full access."


@dataclass(frozen=True)
class CodexRequest:
    request: Approval | Questions
    result: Callable[[Answer], Frame]
    harmless: bool = False
    """Whether Codex asks only because an administrator's policy has it ask about everything."""


def read_request(
    method: str, params: Frame, calls: Mapping[str, ToolCall], cwd: str
) -> CodexRequest | None:
    """Translate a request, or return None if peon cannot ask it. `calls` are those under way."""
    call_id, reason = params.get("itemId") or new_id(), params.get("reason") or ""
    match method:
        case "item/commandExecution/requestApproval":
            call = _command(call_id, params, cwd)
            approval = Approval(call=call, reason=reason, by_rule=_may_be_by_rule(params))
            if may_force_removal(call.text):
                approval = approval.but(reason=reason or _FORCED_REMOVAL, by_rule=True)
            if call.kind == "fetch":
                approval = approval.but(parts=fetch_parts(call.text))
            elif not approval.by_rule and params.get("kind", "command") == "command":
                parts = command_parts(call.text, cwd)
                approval = approval.but(parts=parts, routine_edit=only_edits_files(parts, cwd))
            return CodexRequest(approval, _decision, _is_plain_read(params))
        case "item/fileChange/requestApproval":
            call = calls.get(call_id) or ToolCall(call_id=call_id, name="Edit", kind="edit")
            return CodexRequest(Approval(call=call, reason=reason), _decision)
        case "item/permissions/requestApproval":
            wanted = _present(params["permissions"])
            call = ToolCall(call_id=call_id, name="Permissions", text=arguments_text(wanted))
            return CodexRequest(
                Approval(call=call, reason=reason),
                lambda answer: {"permissions": wanted if answer.allowed else {}, "scope": "turn"},
            )
        case "item/tool/requestUserInput":
            return _questions(params["questions"])
        case "mcpServer/elicitation/request":
            return _elicitation(call_id, params)
    return None


def questions_in(message: Frame) -> Questions | None:
    """Find the questions in a message. Some models ask so, and work on until a prompt replies."""
    questions = tuple(
        Question(
            text=question["title"],
            choices=tuple(Choice(label=label) for label in question.get("options") or ()),
        )
        for question in message.get("questions") or ()
    )
    return Questions(questions=questions) if questions else None


def replies_as_text(asked: Questions, answer: Answer) -> str:
    pairs = zip(asked.questions, answer.replies, strict=True)
    return "\n\n".join(f"> {question.text}\n{', '.join(reply)}" for question, reply in pairs)


def _command(call_id: str, params: Frame, cwd: str) -> ToolCall:
    if network := params.get("networkApprovalContext"):
        address = f"{network['protocol']}://{network['host']}"
        return ToolCall(call_id=call_id, name="Connect", kind="fetch", text=address)
    text = command_line(script_of(params["command"]), params.get("cwd"), cwd)
    if extra := params.get("additionalPermissions"):
        text += f"\n# with permissions: {shlex.quote(arguments_text(_present(extra)))}"
    return ToolCall(call_id=call_id, name="Run", kind="execute", text=text)


def _may_be_by_rule(params: Frame) -> bool:
    """Whether a rule may be asking: Codex then gives a reason, and proposes no rule to allow it.

    A request to leave the sandbox has a reason too, but comes with a proposed rule. The reason's
    words decide nothing: they may change, and the model writes some of them.
    """
    return bool(params.get("reason")) and not params.get("proposedExecpolicyAmendment")


def _is_plain_read(params: Frame) -> bool:
    # A reason means that one of the user's rules, or the sandbox, wants this one looked at.
    special = ("reason", "networkApprovalContext", "additionalPermissions")
    return (
        params.get("kind", "command") == "command"
        and not any(map(params.get, special))
        and only_reads(script_of(params["command"]))
    )


def _decision(answer: Answer) -> Frame:
    return {"decision": "accept" if answer.allowed else "decline"}


def _present(fields: Frame) -> Frame:
    return {name: value for name, value in fields.items() if value is not None}


def _questions(asked: list[Frame]) -> CodexRequest:
    keys = [question["id"] for question in asked]
    questions = tuple(
        Question(
            text=question["question"],
            header=question.get("header") or "",
            choices=tuple(
                Choice(label=option["label"], description=option.get("description") or "")
                for option in question.get("options") or ()
            ),
            free_text=question.get("isOther") or not question.get("options"),
            secret=bool(question.get("isSecret")),
        )
        for question in asked
    )

    def result(answer: Answer) -> Frame:
        pairs = zip(keys, answer.replies, strict=False)
        return {"answers": {key: {"answers": list(reply)} for key, reply in pairs}}

    return CodexRequest(Questions(questions=questions), result)


def _elicitation(call_id: str, params: Frame) -> CodexRequest | None:
    server, message, mode = params["serverName"], params["message"], params["mode"]
    if mode == "url":
        message += f"\nOpen {params['url']}"
    elif mode != "form":
        return None
    form = Elicitation(message, params.get("requestedSchema"), server)
    # This is also how Codex asks whether it may call an MCP tool.
    if (meta := params.get("_meta") or {}).get("codex_approval_kind") == "mcp_tool_call":
        name = f"{server}.{meta['tool_name']}" if "tool_name" in meta else message
        call = ToolCall(call_id=call_id, name=name, text=arguments_text(meta.get("tool_params")))
        parts = mcp_parts(server, meta["tool_name"]) if "tool_name" in meta else ()
        return CodexRequest(Approval(call=call, reason=message, parts=parts), form.response)
    return CodexRequest(Questions(questions=form.questions()), form.response)
