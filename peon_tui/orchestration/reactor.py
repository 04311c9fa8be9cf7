"""The two interfaces that add behaviour to the engine: `Reactor` and `TurnStep`."""

from typing import Protocol

from peon_tui.domain.events import Commit
from peon_tui.domain.state import Thread


class Reactor(Protocol):
    def react(self, commit: Commit) -> None:
        """Handle a commit to a thread that this process owns. Slow work belongs in a task."""

    async def close(self) -> None: ...


class TurnStep(Protocol):
    """Work that is part of every turn. Steps run in order, before the agent and after it."""

    async def before(self, thread: Thread, turn: int) -> None:
        """Prepare the turn. An exception fails the turn, and an interrupt cancels the step."""

    async def after(self, thread: Thread, turn: int) -> None:
        """Close the turn, however it ended. It runs even if `before` did not, and after a crash."""
