"""What follows a turn that met a rate limit, under the `on_limit` setting."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from peon_tui.domain.state import Error, Thread
from peon_tui.domain.turns import TurnSummary

PAUSES = (5, 20, 80, 320, 1280, 5120)
"""The seconds before each try in a row, where no reset is known. After the last, peon gives up."""
MARGIN_SECONDS = 1


class Continuation(NamedTuple):
    due: float
    agent: str


def after_limit(
    thread: Thread, turns: Sequence[TurnSummary], on_limit: str, now: float
) -> Continuation | None:
    """Say when the thread goes on, and with which agent. None leaves it to the user."""
    error = thread.status
    if on_limit == "stop" or not (isinstance(error, Error) and error.kind == "rate_limit"):
        return None
    # The agent that stands in has nobody to hand over to, and a review is to stay its maker's.
    reviewer = thread.looping.goal.reviewer if thread.looping else ""
    if on_limit not in ("wait", thread.agent, reviewer) and not (thread.reviews or thread.race):
        return Continuation(now, on_limit)
    refusals = len(list(takewhile(lambda turn: turn.failure == "rate_limit", reversed(turns))))
    if refusals > len(PAUSES):
        return None
    if error.retry_at and error.retry_at > now:
        return Continuation(error.retry_at + MARGIN_SECONDS, thread.agent)
    return Continuation(now + PAUSES[refusals - 1], thread.agent)
