"""Translates Claude Code's tool calls and results."""

import os
import re
from collections.abc import Callable

from peon_tui.domain.messages import FileDiff, ToolCall, ToolKind, ToolResult
from peon_tui.providers.command_line import arguments_text
from peon_tui.providers.conversation import Frame
from peon_tui.providers.diffs import file_diff

ReadFile = Callable[[str], str | None]

# Each tool's label, its kind, and the arguments that say what it acts on.
_TOOLS: dict[str, tuple[str, ToolKind, tuple[str, ...]]] = {
    "Bash": ("Run", "execute", ("command",)),
    "PowerShell": ("Run", "execute", ("command",)),
    "Monitor": ("Watch", "execute", ("command",)),
    "Read": ("Read", "read", ("file_path",)),
    "Edit": ("Edit", "edit", ("file_path",)),
    "MultiEdit": ("Edit", "edit", ("file_path",)),
    "Write": ("Write", "edit", ("file_path",)),
    "NotebookEdit": ("Edit", "edit", ("notebook_path", "edit_mode", "cell_id")),
    "Glob": ("Find", "search", ("pattern", "path")),
    "Grep": ("Search", "search", ("pattern", "path", "glob")),
    "ToolSearch": ("Find tools", "search", ("query",)),
    "WebSearch": ("Search the web", "fetch", ("query",)),
    "WebFetch": ("Fetch", "fetch", ("url",)),
    "Agent": ("Agent", "agent", ("description",)),
    "Task": ("Agent", "agent", ("description",)),
    "Workflow": ("Workflow", "agent", ()),
    "Skill": ("Skill", "other", ("skill", "args")),
    "EnterPlanMode": ("Start planning", "other", ()),
}
_EXIT_STATUS = re.compile(r"Exit code (\d+)\n?")
_ERROR_TAG = re.compile(r"</?tool_use_error>")


def tool_call(call_id: str, tool: str, arguments: Frame, cwd: str, parent: str | None) -> ToolCall:
    label = tool.removeprefix("mcp__").replace("__", ".", 1)
    name, kind, keys = _TOOLS.get(tool, (label, "other", ()))
    words = [str(arguments[key]) for key in keys if arguments.get(key)]
    paths: tuple[str, ...] = ()
    if words and kind in ("read", "edit"):
        path = os.path.normpath(os.path.join(cwd, os.path.expanduser(words[0])))
        paths, words[0] = (path,), path.removeprefix(os.path.join(cwd, ""))
    text = " ".join(words) or arguments_text(arguments)
    return ToolCall(call_id=call_id, name=name, kind=kind, text=text, paths=paths, parent=parent)


def proposed_diffs(call: ToolCall, arguments: Frame, read: ReadFile) -> tuple[FileDiff, ...]:
    """Preview an edit: in its place in the file, if it can be found there."""
    if call.kind != "edit" or not call.paths:
        return ()
    path = call.paths[0]
    match arguments:
        case {"old_string": str(old), "new_string": str(new)}:
            if old and (text := read(path)) and old in text:
                count = -1 if arguments.get("replace_all") else 1
                return (file_diff(path, text, text.replace(old, new, count)),)
            return (file_diff(path, old and f"{old}\n", new and f"{new}\n"),)
        case {"content": str(new)}:
            return (file_diff(path, read(path) or "", new),)
        case {"new_source": str(new)} if arguments.get("edit_mode") != "delete":
            return (file_diff(path, "", f"{new}\n"),)
    return ()


def tool_result(call: ToolCall, arguments: Frame, block: Frame, details: object) -> ToolResult:
    """Translate a result. `details` is the tool's own record, and the block what the model got."""
    result = ToolResult(call_id=call.call_id, text=text_of(block.get("content")))
    if block.get("is_error"):
        text = _ERROR_TAG.sub("", result.text)
        if call.kind == "execute" and (status := _EXIT_STATUS.match(text)):
            return result.but(text=text[status.end() :], failed=True, exit_code=int(status[1]))
        return result.but(text=text, failed=True)

    match call.kind, details:
        case ("execute", {"backgroundTaskId": _}) | ("agent", {"status": "async_launched"}):
            return result.but(text="Started in the background.")
        case "execute", {"returnCodeInterpretation": str(meaning), "stdout": str(output)}:
            # Such as grep finding nothing: no error, and a status that is not given.
            return result.but(text=output or meaning)
        case "execute", {"stdout": str(output), "stderr": str(errors)}:
            return result.but(text="\n".join(filter(None, [output, errors])), exit_code=0)
        case "read", {"file": {"content": str(content)}}:
            return result.but(text=content)
        case "edit", {"type": "create", "content": str(content)} if call.paths:
            return result.but(text="", diffs=(file_diff(call.paths[0], "", content),))
        case "edit", {"structuredPatch": [_, *_] as hunks} if call.paths:
            patch = "".join(map(_hunk, hunks))
            return result.but(text="", diffs=(FileDiff(path=call.paths[0], patch=patch),))
        case "edit", _:
            return result.but(diffs=proposed_diffs(call, arguments, lambda path: None))
        case "agent", {"content": report} | {"result": report}:
            return result.but(text=text_of(report))
    return result


def blocks_of(content: object) -> list[Frame]:
    """A message's content, which is either a string or a list of blocks."""
    if isinstance(content, list):
        return [block for block in content if isinstance(block, dict)]
    return [{"type": "text", "text": content}] if isinstance(content, str) else []


def text_of(content: object) -> str:
    return "\n".join(str(b.get("text", f"[{b.get('type')}]")) for b in blocks_of(content))


def _hunk(hunk: Frame) -> str:
    head = "@@ -{oldStart},{oldLines} +{newStart},{newLines} @@".format_map(hunk)
    return "\n".join([head, *hunk["lines"], ""])
