"""Taking an agent's plan further than yes or no: edited, in a worktree, or by another agent."""

from typing import Protocol

from peon_tui.api.threads import Choices
from peon_tui.domain.value import Value


class Plan(Value):
    turn: int
    """The turn that proposed it."""
    text: str


class PlansApi(Protocol):
    async def latest(self, thread_id: str) -> Plan:
        """Return the plan that waits for an answer, or else the last reply given in plan mode."""

    async def carry_out(self, thread_id: str, plan: Plan, choices: Choices) -> None:
        """End the planning turn, apply the choices, and send the plan's text as the next prompt.

        The mode is `ask` unless one is chosen. It is refused if the thread has gone on meanwhile.
        """

    async def can_have_worktree(self, thread_id: str) -> bool:
        """Say whether the plan can be carried out in a new worktree: in git, and not in one."""
