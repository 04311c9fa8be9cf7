"""Logging in to an agent, in one of the ways that it offers. peon never sees the credentials."""

from collections.abc import AsyncGenerator
from typing import NamedTuple, Protocol


class LoginChoice(NamedTuple):
    """One of an agent's ways to log in."""

    id: str
    name: str
    description: str
    needs_terminal: bool


class LoginsApi(Protocol):
    async def choices(self, agent: str) -> list[LoginChoice]:
        """Ask the agent for its ways to log in. There is at least one, or this raises."""

    def log_in(self, agent: str, method: str) -> AsyncGenerator[str, None]:
        """Log in, and stream what the agent tells the user meanwhile, such as a page to open.

        A method that needs the terminal runs on this process's own, so `peon serve` refuses it.
        """
