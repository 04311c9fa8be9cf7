"""The agents that can be chosen, and what each says of itself."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from peon_tui.api.events import Unsubscribe
from peon_tui.domain.agents import AgentProfile
from peon_tui.domain.state import Setup


class InstalledAgent(NamedTuple):
    """An agent whose program was found."""

    name: str
    path: str


class AgentsApi(Protocol):
    async def installed(self) -> list[InstalledAgent]:
        """List the well-known and the configured agents that are installed."""

    async def choose(self, name: str | None = None) -> str:
        """Return that agent's name, or the default's. Raises `ConfigError` unless installed."""

    async def profile(self, agent: str, project: str) -> AgentProfile:
        """Return how the agent last described itself in this project, or else anywhere."""

    def on_profile(self, listener: Callable[[str, AgentProfile], object]) -> Unsubscribe:
        """Hear each agent's name and profile when it describes itself."""

    def warm_up(self, thread_id: str, setup: Setup) -> None:
        """Start a thread's agent ahead of its prompt. A failure is left for the turn to report."""

    async def restart(self, thread_id: str, setup: Setup) -> None:
        """Start an idle thread's agent afresh, so that it connects to its MCP servers again."""
