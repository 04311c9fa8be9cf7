"""The slash commands that Claude Code keeps for its own screen, and what serves in peon."""

import re

from peon_tui.domain.messages import Notice, Prompt
from peon_tui.providers.own_commands import use_instead

_INSTEAD = {
    "add-dir": "To reach another folder, add it to permissions.additionalDirectories in "
    ".claude/settings.local.json.",
}


def unavailable(output: str) -> Notice:
    """Word Claude Code's refusal of one of its commands as advice."""
    if named := re.match(r"/([\w:-]+)", output):
        return use_instead(named[1], "Claude Code", _INSTEAD)
    return Notice(text=output)


def fast_mode_wanted(prompt: Prompt, is_on: bool) -> bool | None:
    """Return whether a `/fast` prompt turns fast mode on, or None for any other prompt."""
    match prompt.text.lower().split():
        case ["/fast"]:
            return not is_on
        case ["/fast", "on" | "off" as choice]:
            return choice == "on"
    return None
