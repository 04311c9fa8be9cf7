"""Words a plan's limits, alike for the screen and the command line."""

from __future__ import annotations

from datetime import date, datetime
from typing import TYPE_CHECKING

from peon_tui.ui.text import formatting

if TYPE_CHECKING:
    from peon_tui.domain.limits import LimitWindow, PlanLimits

OVERAGE = "The plan is used up: you now pay by use."
ESTIMATE = "~ marks an estimate at API prices."


def reset(window: LimitWindow, now: float) -> str:
    if window.resets_at is None:
        return ""
    then = datetime.fromtimestamp(window.resets_at)
    # A weekday's name would be today's again, or nearly.
    far = (then.date() - date.fromtimestamp(now)).days >= 6
    when = (
        f"{formatting.day(then)} {then:%H:%M}" if far else formatting.future(window.resets_at, now)
    )
    return f"resets {when}"


def freshness(limits: PlanLimits, now: float) -> str:
    return f"as of {formatting.past(limits.at, now)}" if limits.windows else "no limits reported"
