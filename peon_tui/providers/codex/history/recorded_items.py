"""The records of a rollout, in the shapes that `codex app-server` sends. Pure."""

from urllib.parse import unquote

from peon_tui.providers.codex.history.legacy_calls import call_item, new_item
from peon_tui.providers.conversation import Frame

_ADDED_CONTEXT = ("<environment_context>", "<user_instructions>", "# AGENTS.md instructions for ")
"""Some versions record what they tell the model as if the user had said it."""


def camel_cased(record: Frame) -> Frame:
    return {camel(name): value for name, value in record.items()}


class RecordedItems:
    """Finds the items in one thread's records, which it must see in order."""

    def __init__(self, cwd: str) -> None:
        self._cwd = cwd
        self._calls: dict[str, Frame] = {}

    def item_in(self, payload: Frame) -> Frame | None:
        # All but the first case are the legacy format.
        match payload["type"]:
            case "item_completed":
                return _item(payload["item"])
            case "user_message" if not payload["message"].startswith(_ADDED_CONTEXT):
                return new_item(
                    "userMessage", content=[{"type": "text", "text": payload["message"]}]
                )
            # The model's input has records of this name too, with `content`.
            case "agent_message" if "message" in payload:
                return new_item("agentMessage", text=payload["message"])
            case "agent_reasoning":
                return new_item("reasoning", summary=[payload["text"]])
            case "context_compacted":
                return new_item("contextCompaction")
            case "entered_review_mode":
                return new_item("enteredReviewMode", userFacingHint=payload.get("user_facing_hint"))
            case "web_search_end":
                return new_item("webSearch", query=payload["query"], action=payload.get("action"))
            case "sub_agent_activity":
                self._calls.pop(payload["event_id"], None)
                return camel_cased(payload) | new_item("subAgentActivity")
            case "patch_apply_end":
                self._calls.pop(payload["call_id"], None)
                status = "completed" if payload["success"] else "failed"
                return new_item("fileChange", changes=_changes(payload["changes"]), status=status)
            case "function_call" | "custom_tool_call" | "local_shell_call":
                self._calls[payload["call_id"]] = payload
            case "function_call_output" | "custom_tool_call_output":
                if call := self._calls.pop(payload["call_id"], None):
                    return call_item(call, _text(payload["output"]), self._cwd)
        return None


def _item(recorded: Frame) -> Frame:
    item: Frame = camel_cased(recorded) | {"type": camel(recorded["type"])}
    match item["type"]:
        case "agentMessage":
            item["text"] = _text(item["content"])
        case "reasoning":
            item |= {"summary": item["summaryText"], "content": item.get("rawContent")}
        case "commandExecution":
            actions = [action | {"type": camel(action["type"])} for action in item["parsedCmd"]]
            item |= {"cwd": _path(item["cwd"]), "commandActions": actions}
        case "fileChange":
            item["changes"] = _changes(item["changes"])
        case "collabAgentToolCall":
            item["tool"] = camel(item["tool"])
        case "imageView":
            item["path"] = _path(item["path"])
    return item


def _changes(changes: dict[str, Frame]) -> list[Frame]:
    return [
        {"path": path, "kind": change, "diff": change.get("unified_diff", change.get("content"))}
        for path, change in changes.items()
    ]


def _text(content: str | Frame | list[Frame]) -> str:
    if isinstance(content, str):
        return content
    if isinstance(content, dict):
        return _text(content["content"])
    return "\n".join(block["text"] for block in content if "text" in block)


def _path(location: str) -> str:
    return unquote(location.removeprefix("file://")) if location.startswith("file:") else location


def camel(name: str) -> str:
    first, *rest = name.split("_")
    return first[:1].lower() + first[1:] + "".join(word.title() for word in rest)
