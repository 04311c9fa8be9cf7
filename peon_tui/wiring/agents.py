"""Picks the code that speaks each agent's protocol, and the code that reads its records."""

import os
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from functools import partial

from peon_tui.config import Config
from peon_tui.providers.adapter import AdapterListener, AgentError, ProviderAdapter
from peon_tui.providers.conversation import Conversation
from peon_tui.providers.history import AgentHistory, SessionLister
from peon_tui.providers.login import AgentLogin, CommandLogin
from peon_tui.providers.presets import Agent, installed_agents, known_agents
from peon_tui.providers.process_adapter import ProcessAdapter


def conversation_for(protocol: str) -> type[Conversation]:
    """Load a protocol's conversation. Each is imported only when an agent needs it."""
    match protocol:
        case "claude":
            from peon_tui.providers.claude.conversation import ClaudeConversation

            return ClaudeConversation
        case "codex":
            from peon_tui.providers.codex.conversation import CodexConversation

            return CodexConversation
        case _:
            from peon_tui.providers.acp.conversation import AcpConversation

            return AcpConversation


def history_for(protocol: str) -> type[AgentHistory] | None:
    """Load the reader of a protocol's session files, if it has one."""
    match protocol:
        case "claude":
            from peon_tui.providers.claude.history.reader import ClaudeHistory

            return ClaudeHistory
        case "codex":
            from peon_tui.providers.codex.history.reader import CodexHistory

            return CodexHistory
    return None


def histories(config: Config, only: str | None = None) -> dict[str, AgentHistory]:
    """Make a reader for each agent whose session files peon can read, or `only` for one."""
    return {
        name: reader({**os.environ, **agent.env})
        for name, agent in known_agents(config).items()
        if only in (None, name) and (reader := history_for(agent.protocol))
    }


def listers(config: Config) -> dict[str, Callable[[], AbstractAsyncContextManager[SessionLister]]]:
    """Give, for each installed ACP agent, the way to start it and ask for its sessions."""
    from peon_tui.providers.acp.history import AcpHistory

    agents = (agent for agent in installed_agents(config) if agent.protocol == "acp")
    return {agent.name: partial(AcpHistory.open, agent) for agent in agents}


def login_for(agent: Agent) -> AgentLogin:
    """Load the code that logs in to an agent."""
    match agent.protocol:
        case "claude":
            return CommandLogin(agent, "auth", "login")
        case "codex":
            return CommandLogin(agent, "login")
        case _:
            from peon_tui.providers.acp.login import AcpLogin

            return AcpLogin(agent)


def build_adapter(config: Config, name: str, listener: AdapterListener) -> ProviderAdapter:
    """Make the adapter that runs the agent of that name."""
    if (agent := known_agents(config).get(name)) is None:
        raise AgentError(
            f'There is no agent "{name}". Add it to {config.paths.config_file}, '
            "or choose another for this thread."
        )
    return ProcessAdapter(agent, conversation_for(agent.protocol), listener)
