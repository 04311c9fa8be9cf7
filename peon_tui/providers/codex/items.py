"""Codex's items, as the calls, results, texts and notices of a thread. Pure.

Each function gives None for an item of another kind, and so for a kind that is unknown.
"""

import os

from peon_tui.domain.messages import FileDiff, Notice, ToolCall, ToolKind, ToolResult
from peon_tui.domain.provider_events import Activity, TextDelta, ThinkingDelta
from peon_tui.providers.codex.shell import only_reads, script_of
from peon_tui.providers.command_line import arguments_text, command_line
from peon_tui.providers.conversation import Frame
from peon_tui.providers.diffs import file_diff

_COLLABORATION = {
    "spawnAgent": "Agent",
    "wait": "Wait for agents",
    "closeAgent": "Close agent",
    "interruptAgent": "Stop agent",
    "listAgents": "List agents",
}
_SUBAGENT_ACTIVITY = {"started": "Agent", "interacted": "Message agent"}


def call_of(item: Frame, cwd: str) -> ToolCall | None:
    def call(name: str, kind: ToolKind, text: str | None) -> ToolCall:
        return ToolCall(call_id=item["id"], name=name, kind=kind, text=text or "")

    match item["type"]:
        case "commandExecution":
            return _command(item, cwd)
        case "fileChange":
            return _patch(item, cwd)
        case "mcpToolCall":
            return call(
                f"{item['server']}.{item['tool']}", "other", arguments_text(item.get("arguments"))
            )
        case "dynamicToolCall":
            return call(item["tool"], "other", arguments_text(item.get("arguments")))
        case "webSearch":
            url = (item.get("action") or {}).get("url")
            return call("Fetch" if url else "Web search", "fetch", url or item.get("query"))
        case "imageView":
            return call("Read", "read", _shown(item["path"], cwd)).but(paths=(item["path"],))
        case "imageGeneration":
            return call("Generate image", "other", item.get("revisedPrompt"))
        case "collabAgentToolCall":
            name = _COLLABORATION.get(item["tool"], "Message agent")
            return call(name, "agent" if _gives_work(item) else "other", item.get("prompt"))
        case "subAgentActivity" if item["kind"] in _SUBAGENT_ACTIVITY:
            task = item["agentPath"].removeprefix("/root/")
            return call(_SUBAGENT_ACTIVITY[item["kind"]], "agent", task)
    return None


def result_of(item: Frame) -> ToolResult:
    """Return the result of a completed item that is a call."""
    error = item.get("error") or {}
    blocks = (item.get("result") or {}).get("content") if item["type"] == "mcpToolCall" else ()
    returned = "\n".join(block.get("text") or f"({block['type']})" for block in blocks or ())
    # The deltas of a command's output miss its first lines, so the whole replaces them.
    text = item.get("aggregatedOutput") or error.get("message") or item.get("savedPath") or returned
    return ToolResult(
        call_id=item["id"],
        text=text,
        failed=item.get("status") in ("failed", "declined"),
        exit_code=item.get("exitCode"),
    )


def text_of(item: Frame) -> TextDelta | ThinkingDelta | None:
    match item["type"]:
        case "agentMessage" | "plan":
            return TextDelta(text=item["text"])
        case "reasoning":
            return ThinkingDelta(text="\n\n".join(item.get("summary") or item.get("content") or ()))
    return None


def activity_of(item: Frame) -> Activity | None:
    match item["type"]:
        case "contextCompaction":
            return Activity(text="Compacting the conversation")
        case "enteredReviewMode":
            return Activity(text=f"Reviewing {item['review']}")
        case "sleep":
            return Activity(text=f"Sleeping for {item['durationMs'] / 1000:g} s")
    return None


def notice_of(item: Frame) -> Notice | None:
    if item["type"] == "contextCompaction":
        return Notice(text="The conversation was compacted.")
    return None


def subagents_of(item: Frame) -> list[str]:
    """The threads that a call sets to work."""
    match item["type"]:
        case "collabAgentToolCall" if _gives_work(item):
            return list(item["receiverThreadIds"])
        case "subAgentActivity":
            return [item["agentThreadId"]]
    return []


def _gives_work(item: Frame) -> bool:
    return item["tool"] == "spawnAgent" or item["tool"] not in _COLLABORATION


def _command(item: Frame, cwd: str) -> ToolCall:
    script, folder = script_of(item["command"]), item.get("cwd") or cwd
    text = command_line(script, folder, cwd)
    call = ToolCall(call_id=item["id"], name="Run", kind="execute", text=text)
    actions = item.get("commandActions") or ()
    kinds = {action["type"] for action in actions}
    if not kinds or kinds - {"read", "search", "listFiles"} or not only_reads(script):
        return call
    if kinds != {"read"}:
        return call.but(name="Search" if "search" in kinds else "List", kind="search")
    paths = tuple(dict.fromkeys(os.path.join(folder, action["path"]) for action in actions))
    shown = ", ".join(_shown(path, cwd) for path in paths)
    return call.but(name="Read", kind="read", text=shown, paths=paths)


def _patch(item: Frame, cwd: str) -> ToolCall:
    paths, names, diffs = [], [], []
    for change in item["changes"]:
        ends = list(filter(None, [change["path"], change["kind"].get("move_path")]))
        paths += ends
        names.append(" → ".join(_shown(path, cwd) for path in ends))
        diffs.append(_diff(ends[-1], change["kind"]["type"], change["diff"]))
    kinds = {change["kind"]["type"] for change in item["changes"]}
    return ToolCall(
        call_id=item["id"],
        name="Write" if kinds == {"add"} else "Delete" if kinds == {"delete"} else "Edit",
        kind="edit",
        text=", ".join(names),
        paths=tuple(paths),
        diffs=tuple(diffs),
    )


def _diff(path: str, kind: str, text: str) -> FileDiff:
    # For a file that is added or deleted, Codex's "diff" is the file's content.
    match kind:
        case "add":
            return file_diff(path, "", text)
        case "delete":
            return file_diff(path, text, "")
    return FileDiff(path=path, patch=text.removesuffix(f"\n\nMoved to: {path}"))


def _shown(path: str, cwd: str) -> str:
    return path.removeprefix(os.path.join(cwd, ""))
