"""Words the shell command with which the user signs in to one of an agent's MCP servers."""

import shlex

from peon_tui.providers.presets import Agent

_HOMES = ("CLAUDE_CONFIG_DIR", "CODEX_HOME")
"""The variables that choose a login. An agent's other variables may hold keys, so none is shown."""


def mcp_sign_in(agent: Agent, server: str) -> str:
    homes = [f"{name}={shlex.quote(agent.env[name])}" for name in _HOMES if name in agent.env]
    # The name can come from a project's settings, and must not pass for a flag.
    name = ["--", server] if server.startswith("-") else [server]
    return " ".join([*homes, shlex.join([*agent.command, "mcp", "login", *name])])
