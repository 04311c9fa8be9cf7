"""The interface through which peon has an agent log in. The agent keeps the credentials."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from peon_tui.providers.adapter import AgentError
from peon_tui.providers.presets import Agent


@dataclass(frozen=True)
class LoginMethod:
    """One of an agent's ways to log in."""

    id: str
    name: str
    description: str = ""
    command: tuple[str, ...] = ()
    """The command to run on the user's terminal. Without one, the agent does it by itself."""
    env: Mapping[str, str] = field(default_factory=dict)


class AgentLogin(Protocol):
    async def methods(self) -> list[LoginMethod]:
        """List the agent's ways to log in."""

    async def authenticate(self, method: LoginMethod, tell: Callable[[str], object]) -> None:
        """Log in by a method that has no command. `tell` gets the lines that the agent prints."""


class CommandLogin(AgentLogin):
    """The login of an agent that has one command for it."""

    def __init__(self, agent: Agent, *arguments: str) -> None:
        self._agent, self._arguments = agent, arguments

    async def methods(self) -> list[LoginMethod]:
        command = (*self._agent.command_line(), *self._arguments)
        name = f"Run `{' '.join((*self._agent.command, *self._arguments))}`"
        return [LoginMethod("terminal", name, command=command)]

    async def authenticate(self, method: LoginMethod, tell: Callable[[str], object]) -> None:
        raise AgentError(f"{self._agent.name} logs in only on a terminal.")
