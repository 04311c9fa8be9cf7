"""Where particular agents depart from the protocol. The protocol's own modules name none."""

import contextlib
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath

from peon_tui.domain.agents import Capabilities
from peon_tui.domain.basics import Mode
from peon_tui.domain.provider_events import ProviderEvent
from peon_tui.providers.acp import cursor_requests, gemini_settings, opencode_settings
from peon_tui.providers.acp.failures import error_text
from peon_tui.providers.acp.launch import AcpLaunch
from peon_tui.providers.acp.requests import AcpRequest
from peon_tui.providers.conversation import Frame
from peon_tui.providers.presets import Agent

PROTOCOL_CAPABILITIES = Capabilities(
    images=True, questions=True, plans=True, todos=True, live_output=True, tokens=True, cost=True
)
"""The features of the protocol. An agent's handshake settles its images, modes and resuming."""


@dataclass(frozen=True)
class Dialect:
    capabilities: Capabilities = PROTOCOL_CAPABILITIES
    environment: Callable[[AcpLaunch], Mapping[str, str]] = lambda launch: {}
    arguments: Callable[[AcpLaunch], tuple[str, ...]] = lambda launch: ()
    withheld_modes: Callable[[AcpLaunch], set[Mode]] = lambda launch: set()
    withheld_reason: str = ""
    """Says what it does unasked, if that is why those modes are withheld."""
    may_ask_by_rule: Callable[[AcpLaunch, Frame], bool] = lambda launch, call: False
    """Whether one of the user's own rules may be why it asks about that call."""
    plan_mode: str = "plan"
    """Its name for the mode that changes nothing."""
    explain: Callable[[str], str] = lambda message: ""
    """Gives the real cause of an error that a new login of the same kind would not mend."""
    refuses_with_login_code: bool = False
    """Whether the code that its login page asks for comes in its refusal to open a session."""
    titles_are_commands: bool = False
    """Whether a command that it asks about is whole in the call's title."""
    own_request: Callable[[str, Frame], tuple[list[ProviderEvent], AcpRequest] | None] = (
        lambda method, params: None
    )
    """Translates a request that is not in the protocol."""
    checks_login: bool = False
    """Whether it opens no session until the user has logged in."""
    swallows_slashes: bool = False
    """Whether it ignores a prompt that starts with a slash and is none of its commands."""
    drops_unfinished_turns: bool = False
    broken_commands: tuple[str, ...] = ()
    """Commands that it lists but cannot finish over ACP."""
    rewrite: Callable[[Frame], Frame | None] = lambda update: update
    """Puts an update in standard form, or drops it. `_activity` and `_patch` are peon's own."""


def _rewrite_gemini(update: Frame) -> Frame | None:
    match update:
        case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
            if mode := re.fullmatch(r"\[MODE_UPDATE\] (\w+)", text):
                return {"sessionUpdate": "current_mode_update", "currentModeId": mode[1]}
        case {"sessionUpdate": "agent_thought_chunk", "content": {"text": str(text)}}:
            if retry := re.fullmatch(
                r"\[Retry (\d+/\d+)\] (.*)\. Retrying in (\d+s)\.+", text, re.S
            ):
                reason = f"Retry {retry[1]} in {retry[3]}: {error_text(retry[2])}"
                return {"sessionUpdate": "_activity", "text": reason}
            # Each chunk is a whole thought, under a heading that may be empty.
            thought = text.removeprefix("****\n") + "\n\n"
            return update | {"content": {"type": "text", "text": thought}}
        case {"toolCallId": str(call_id)} if call_id.startswith("exit_plan_mode"):
            return update | {"kind": "switch_mode"}
        case {"toolCallId": str(call_id), "title": why} if call_id.startswith("enter_plan_mode"):
            return update | {"title": "Enter plan mode", "rawInput": {"reason": why}}
        case {
            "kind": "execute",
            "status": "pending",
            "content": [{"content": {"text": str(text)}}],
        }:
            # Its title is the whole command.
            command = {"command": update.get("title")}
            if place := re.match(r"\[in (.*?)\]($| \(| \[)", text, re.S):
                return update | {"rawInput": {**command, "cwd": place[1]}}
            if text.startswith("[current working directory "):
                return update | {"rawInput": command}
    return update


def _rewrite_opencode(update: Frame) -> Frame | None:
    match update:
        case {"rawOutput": {"metadata": {"todos": list(todos)}}}:
            return {"sessionUpdate": "plan", "entries": todos}
        case {"title": "todowrite", "kind": "other", "status": "pending" | "in_progress"}:
            return None
        case {"kind": "edit", "rawInput": {"files": list(files)}}:
            return _with_patches(
                update, {f.get("movePath") or f["filePath"]: f.get("patch") for f in files}
            )
        case {"kind": "edit", "rawInput": {"filepath": str(path), "diff": str(patch)}}:
            return _with_patches(update, {path: patch})
    return update


def _with_patches(update: Frame, patches: Mapping[str, str | None]) -> Frame:
    """Add the diffs that OpenCode leaves out when its unindented patch no longer applies."""
    content = update.get("content") or []
    shown = {item.get("path") for item in content}
    missing = [
        {"type": "diff", "path": path, "_patch": patch[patch.find("\n@@ ") + 1 :]}
        for path, patch in patches.items()
        if patch and path not in shown
    ]
    return update | {"content": content + missing}


def _explain_gemini(message: str) -> str:
    if "no longer supported for Gemini Code Assist for individuals" not in message:
        return ""
    return (
        "Google no longer serves Gemini CLI to personal accounts, so signing in again will not "
        "help. Set GEMINI_API_KEY and run `peon login gemini --method gemini-api-key`, or use "
        f"Vertex AI or a Code Assist licence.\n{message}"
    )


def _rewrite_cline(update: Frame) -> Frame | None:
    match update:
        case {"kind": "execute", "rawInput": {"commands": [*commands]}}:
            lines = (each if isinstance(each, str) else json.dumps(each) for each in commands)
            return update | {"rawInput": {"command": "\n".join(lines)}}
        case {"rawOutput": [{"query": _}, *_] as results}:
            output = "\n".join(str(each.get("error") or each.get("result", "")) for each in results)
            failed = any(each.get("success") is False for each in results)
            return update | {"rawOutput": output} | ({"status": "failed"} if failed else {})
    return update


def _rewrite_kimi(update: Frame) -> Frame | None:
    """Until a call runs, its arguments come only as JSON in its text, under the tool's name."""
    match update:
        case {"status": "pending" | "in_progress", "content": [{"content": {"text": str(text)}}]}:
            with contextlib.suppress(ValueError):
                if isinstance(arguments := json.loads(text), dict):
                    return {"rawInput": arguments} | update | {"content": []}
            if text.startswith("{"):
                return update | {"content": []}  # the arguments are still arriving
    return update


_OPENCODE = Dialect(
    Capabilities(todos=True, live_output=True, tokens=True, cost=True, compaction=True),
    environment=opencode_settings.environment,
    may_ask_by_rule=opencode_settings.may_ask_by_rule,
    swallows_slashes=True,
    broken_commands=("review",),  # it runs in a subagent
    rewrite=_rewrite_opencode,
)

DIALECTS = {
    "gemini": Dialect(
        Capabilities(plans=True, tokens=True),
        # peon starts agents only in trusted folders. Gemini cannot ask over ACP, and would leave
        # out the user's MCP servers and the project's instructions.
        environment=lambda launch: {"GEMINI_CLI_TRUST_WORKSPACE": "true"},
        arguments=gemini_settings.arguments,
        withheld_modes=gemini_settings.withheld_modes,
        may_ask_by_rule=gemini_settings.may_ask_by_rule,
        explain=_explain_gemini,
        titles_are_commands=True,
        checks_login=True,
        drops_unfinished_turns=True,
        rewrite=_rewrite_gemini,
    ),
    "opencode": _OPENCODE,
    "kilo": replace(  # a fork of OpenCode
        _OPENCODE,
        environment=partial(opencode_settings.environment, app="kilo"),
        may_ask_by_rule=partial(opencode_settings.may_ask_by_rule, app="kilo"),
    ),
    "cline": Dialect(rewrite=_rewrite_cline),
    **dict.fromkeys(("cursor", "cursor-agent"), Dialect(own_request=cursor_requests.translate)),
    "droid": Dialect(plan_mode="spec", refuses_with_login_code=True),
    "kimi": Dialect(
        withheld_modes=lambda launch: {"ask", "edits"},
        withheld_reason=(
            "In a git repository it edits files without asking, hidden ones too, "
            "as it would in full mode."
        ),
        rewrite=_rewrite_kimi,
    ),
    # By default goose asks for nothing.
    "goose": Dialect(environment=lambda launch: {"GOOSE_MODE": "approve"}),
}


def dialect_of(agent: Agent) -> Dialect:
    """Find an agent's dialect by its name or its program's, so that a second table is as safe."""
    return DIALECTS.get(agent.name) or DIALECTS.get(PurePath(agent.command[0]).name) or Dialect()
