"""The tool calls of a legacy rollout, as items. Pure.

Such a file has only what the model sent and was sent, so outcomes and diffs are read from that.
"""

import json
import os
import re
from contextlib import suppress

from peon_tui.domain.basics import new_id
from peon_tui.providers.conversation import Frame

_SHELL_TOOLS = ("exec_command", "shell", "shell_command", "container.exec")
_COMMAND_OUTPUT = re.compile(
    r"(?:.+\n)*?(?:Process exited with code|Exit code:) (-?\d+)\n(?:.+\n)*?Output:\n"
)
_NEVER_RAN = re.compile(
    r"execution error|failed (?:in sandbox|to parse)|exec command rejected|rejected by|aborted"
)
_PATCH_COMMAND = re.compile(
    r"""(?:cd (?P<folder>"[^"]*"|'[^']*'|\S+) && )?apply_?patch\s+(?:<<\s*(?P<tag>\S+)\s+)?"""
    r"(?P<patch>\*\*\* Begin Patch\n.*\n\*\*\* End Patch)\s*(?(tag)\w*\s*)",
    re.DOTALL,
)
_PATCHED_FILE = re.compile(r"^\*\*\* (Add|Delete|Update) File: (.+)\n?", re.MULTILINE)
_MOVE = "*** Move to: "


def new_item(kind: str, **fields: object) -> Frame:
    return {"type": kind, "id": new_id(), **fields}


def workdir_of(call: Frame) -> str | None:
    match _arguments(call):
        case {"workdir": str(folder)} | {"working_directory": str(folder)}:
            return folder
    return None


def call_item(call: Frame, output: str, cwd: str) -> Frame:
    name, arguments = call.get("name", "shell"), _arguments(call)
    match name, arguments, _parsed(output):
        case "apply_patch", str(patch) | {"input": str(patch)}, _ if _PATCHED_FILE.search(patch):
            return _patch(patch, output, cwd)
        case _, {"cmd": command} | {"command": command}, _ if name in _SHELL_TOOLS:
            folder = workdir_of(call) or ""
            return _command(command, output, os.path.normpath(os.path.join(cwd, folder)))
        case "update_plan", {"plan": list(steps)}, _ if output == "Plan updated":
            return new_item("planUpdate", plan=steps)
        case "view_image", {"path": str(path)}, _:
            return new_item("imageView", path=os.path.join(cwd, path))
        case "spawn_agent", {"message": prompt}, {"agent_id": thread}:
            spawn = new_item("collabAgentToolCall", tool="spawnAgent", prompt=prompt)
            return spawn | {"receiverThreadIds": [thread]}
    return new_item("dynamicToolCall", tool=name, arguments=arguments, **_outcome(output))


def _arguments(call: Frame) -> object:
    given = call.get("arguments")
    return _parsed(given) or call.get("input") or call.get("action") or given


def _outcome(output: str) -> Frame:
    match _parsed(output), _COMMAND_OUTPUT.match(output):
        case {"output": str(printed), "metadata": {"exit_code": int(code)}}, _:
            pass
        case _, re.Match() as ended:
            code, printed = int(ended[1]), output[ended.end() :]
        case _:
            status = "failed" if _NEVER_RAN.match(output) else "completed"
            return {"aggregatedOutput": output, "status": status}
    status = "failed" if code else "completed"
    return {"aggregatedOutput": printed, "status": status, "exitCode": code}


def _command(command: str | list[str], output: str, folder: str) -> Frame:
    match command:
        case ["bash" | "zsh" | "sh", "-lc" | "-c", str(script)]:
            command = script
    if patching := _PATCH_COMMAND.fullmatch(
        command if isinstance(command, str) else " ".join(command)
    ):
        inner = (patching["folder"] or "").strip("'\"")
        return _patch(patching["patch"], output, os.path.join(folder, inner))
    return new_item("commandExecution", command=command, cwd=folder, **_outcome(output))


def _patch(patch: str, output: str, folder: str) -> Frame:
    _, *parts = _PATCHED_FILE.split(patch)
    files = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    changes = [_change(kind.lower(), path, body, folder) for kind, path, body in files]
    outcome = _outcome(output)
    said = outcome["aggregatedOutput"]
    if outcome.get("exitCode") == 0 or said.startswith("Success"):
        return new_item("fileChange", changes=changes, status="completed")
    return new_item("fileChange", changes=changes, status="failed", aggregatedOutput=said)


def _change(kind: str, path: str, body: str, folder: str) -> Frame:
    """Convert one file of a patch, which has no line numbers, nor the text of a deleted file."""

    def absolute(name: str) -> str:
        return os.path.normpath(os.path.join(folder, name.strip()))

    lines = body.removesuffix("\n").split("\n")
    moved = absolute(lines[0].removeprefix(_MOVE)) if lines[0].startswith(_MOVE) else None
    lines = ["@@" if line[:2] == "@@" else line for line in lines if not line.startswith("***")]
    if kind == "update":
        # Several `@@` lines in a row name one place, and the first hunk needs none.
        diff = re.sub(r"(?m)^(@@\n)+", "@@\n", "\n".join(["@@", *lines, ""]))
    else:
        diff = "".join(f"{line[1:]}\n" for line in lines if line.startswith("+"))
    return {"path": absolute(path), "kind": {"type": kind, "move_path": moved}, "diff": diff}


def _parsed(text: str | None) -> object:
    with suppress(ValueError):
        return json.loads(text or "")
    return None
