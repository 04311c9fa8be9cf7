"""The records of a rollout, in the shapes that `codex app-server` sends. Pure."""

import json
import re
from contextlib import suppress
from urllib.parse import unquote

from peon_tui.domain.basics import new_id
from peon_tui.providers.conversation import Frame

_SHELL_TOOLS = ("exec_command", "shell", "shell_command")
_COMMAND_OUTPUT = re.compile(
    r"(?:.+\n)*?(?:Process exited with code|Exit code:) (-?\d+)\n(?:.+\n)*?Output:\n"
)


def camel_cased(record: Frame) -> Frame:
    return {_camel(name): value for name, value in record.items()}


class Items:
    """Finds the items in one thread's records, which it must see in order."""

    def __init__(self) -> None:
        self._calls: dict[str, Frame] = {}

    def item_in(self, payload: Frame) -> Frame | None:
        # All but the first case are the legacy format.
        match payload["type"]:
            case "item_completed":
                return _item(payload["item"])
            case "user_message":
                return _new("userMessage", content=[{"type": "text", "text": payload["message"]}])
            # The model's input has records of this name too, with `content`.
            case "agent_message" if "message" in payload:
                return _new("agentMessage", text=payload["message"])
            case "agent_reasoning":
                return _new("reasoning", summary=[payload["text"]])
            case "context_compacted":
                return _new("contextCompaction")
            case "entered_review_mode":
                return _new("enteredReviewMode", userFacingHint=payload.get("user_facing_hint"))
            case "web_search_end":
                return _new("webSearch", query=payload["query"], action=payload.get("action"))
            case "sub_agent_activity":
                self._calls.pop(payload["event_id"], None)
                return camel_cased(payload) | _new("subAgentActivity")
            case "patch_apply_end":
                self._calls.pop(payload["call_id"], None)
                status = "completed" if payload["success"] else "failed"
                return _new("fileChange", changes=_changes(payload["changes"]), status=status)
            case "function_call" | "custom_tool_call":
                self._calls[payload["call_id"]] = payload
            case "function_call_output" | "custom_tool_call_output":
                if call := self._calls.pop(payload["call_id"], None):
                    return _legacy_call(call, _text(payload["output"]))
        return None


def _item(recorded: Frame) -> Frame:
    item: Frame = camel_cased(recorded) | {"type": _camel(recorded["type"])}
    match item["type"]:
        case "agentMessage":
            item["text"] = _text(item["content"])
        case "reasoning":
            item |= {"summary": item["summaryText"], "content": item.get("rawContent")}
        case "commandExecution":
            actions = [action | {"type": _camel(action["type"])} for action in item["parsedCmd"]]
            item |= {"cwd": _path(item["cwd"]), "commandActions": actions}
        case "fileChange":
            item["changes"] = _changes(item["changes"])
        case "collabAgentToolCall":
            item["tool"] = _camel(item["tool"])
        case "imageView":
            item["path"] = _path(item["path"])
    return item


def _legacy_call(call: Frame, output: str) -> Frame:
    arguments = _parsed(call.get("arguments")) or call.get("input") or call.get("arguments")
    match call["name"], arguments, _parsed(output):
        case name, {"cmd": command} | {"command": command}, _ if name in _SHELL_TOOLS:
            item = _new("commandExecution", command=command, aggregatedOutput=output)
            if ended := _COMMAND_OUTPUT.match(output):
                code, printed = int(ended[1]), output[ended.end() :]
                status = "failed" if code else "completed"
                item |= {"exitCode": code, "status": status, "aggregatedOutput": printed}
            return item
        case "spawn_agent", {"message": prompt}, {"agent_id": thread}:
            spawn = _new("collabAgentToolCall", tool="spawnAgent", prompt=prompt)
            return spawn | {"receiverThreadIds": [thread]}
    return _new("dynamicToolCall", tool=call["name"], arguments=arguments, aggregatedOutput=output)


def _changes(changes: dict[str, Frame]) -> list[Frame]:
    return [
        {"path": path, "kind": change, "diff": change.get("unified_diff", change.get("content"))}
        for path, change in changes.items()
    ]


def _new(kind: str, **fields: object) -> Frame:
    return {"type": kind, "id": new_id(), **fields}


def _text(content: str | list[Frame]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content if "text" in block)


def _parsed(text: str | None) -> object:
    with suppress(ValueError):
        return json.loads(text or "")
    return None


def _path(location: str) -> str:
    return unquote(location.removeprefix("file://")) if location.startswith("file:") else location


def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first[:1].lower() + first[1:] + "".join(word.title() for word in rest)
