"""Lending a thread's session to the agent's own app, and bringing in what was said there."""

from typing import NamedTuple, Protocol


class AgentAppResult(NamedTuple):
    """How the agent's own app exited, and how many turns the thread gained from it."""

    status: int
    turns: int


class AgentAppsApi(Protocol):
    async def check(self, thread_id: str) -> None:
        """Raise what `open` is sure to refuse, before a screen releases the terminal for it."""

    async def open(self, thread_id: str) -> AgentAppResult:
        """Run the agent's own app on the terminal until it exits. `peon serve` refuses this."""
