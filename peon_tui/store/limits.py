"""Reads the latest limits of an agent's login, which outlive the threads that reported them."""

from peon_tui.domain.limits import PlanLimits
from peon_tui.store.notes import Note
from peon_tui.store.projections import LIMITS
from peon_tui.store.store import Store

_NOTE = Note(LIMITS, PlanLimits)


async def read_limits(store: Store, agent: str) -> PlanLimits | None:
    return await _NOTE.read(store, f"agent {agent}")
