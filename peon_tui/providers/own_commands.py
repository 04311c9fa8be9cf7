"""Says what to use in peon in place of a command that only an agent's own app has."""

from collections.abc import Mapping

from peon_tui.domain.messages import Notice

_PERMISSIONS = "Use /mode for what the agent may do, and /allowed for what is always allowed."
_INSTEAD = {
    "status": "Use /usage for your plan and its limits, /mcp for MCP servers, and `peon doctor` "
    "for the version and login.",
    "permissions": _PERMISSIONS,
    "approvals": _PERMISSIONS,
    "plan": "Use /mode plan.",
    "resume": "Use /threads, or /import for conversations that you had in that app.",
    "ps": "Use /tasks.",
    "exit": "Use /quit.",
}


def use_instead(name: str, app: str, particular: Mapping[str, str]) -> Notice:
    """Make the reply to `/name`. `particular` has the advice that is this agent's alone."""
    advice = particular.get(name) or _INSTEAD.get(name) or "Use /own-app to open this thread there."
    return Notice(text=f"/{name} works only in {app}'s own app. {advice}")
