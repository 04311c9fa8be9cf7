"""Where each of Claude Code's commands is about to run.

Its shell keeps the folder of an earlier `cd`, which a request for permission does not name.
A hook's input does, so peon registers a hook that decides nothing.
"""

from peon_tui.providers.claude.settings import COMMAND_TOOLS
from peon_tui.providers.conversation import Frame

HOOKS = {"PreToolUse": [{"matcher": "|".join(COMMAND_TOOLS), "hookCallbackIds": ["shell-folder"]}]}


def folder_of_call(hook_input: Frame) -> dict[str, str]:
    """The call's id with its folder, or nothing if the input lacks either."""
    match hook_input:
        case {"tool_use_id": str(call_id), "cwd": str(folder)}:
            return {call_id: folder}
    return {}
