"""Tokens, cost, and the limits of each login's plan."""

from collections.abc import Callable
from typing import Protocol

from peon_tui.api.events import Unsubscribe
from peon_tui.domain.limits import PlanLimits
from peon_tui.domain.query_results import DailyUsage


class UsageApi(Protocol):
    async def daily(self) -> list[DailyUsage]:
        """Sum tokens and cost by local day, agent and thread, oldest first."""

    async def limits(self) -> dict[str, PlanLimits]:
        """Return the limits of each agent that is on a subscription, as they stand now.

        They are what the agent last reported in a turn. `PlanLimits.as_of` ages them further.
        """

    def on_limits(self, listener: Callable[[str, PlanLimits], object]) -> Unsubscribe:
        """Hear an agent's name and limits whenever they change, in any process."""
