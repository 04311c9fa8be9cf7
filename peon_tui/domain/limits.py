"""The usage limits of a subscription, and the rules for when the user is warned of them.

They belong to a login, which is an agent's name in peon, and not to a thread.
"""

import math
from collections.abc import Iterator

from peon_tui.domain.messages import Notice
from peon_tui.domain.value import Value

SHOWN_PERCENT = 50
"""From here on, a window is shown beside the composer."""
NEAR_PERCENT = 90
SAME_RESET_SECONDS = 600
"""Reports of one window differ a little in when they say that it resets."""
LONGEST_LIMIT_SECONDS = 366 * 24 * 3600
"""A rate limit that resets later has its time in another unit, which no calendar may hold."""


class LimitWindow(Value):
    """How much of one period's allowance has been used."""

    name: str
    """A short name, such as `5h`, `week` or `week opus`."""
    used_percent: float
    resets_at: float | None = None
    near: bool = False
    """Whether its end is near. The agent may say so early, if use is fast."""

    @property
    def used_up(self) -> bool:
        return self.used_percent >= 100

    @property
    def percent(self) -> str:
        """Its use in whole percent. It says 100% only once it is used up."""
        return f"{min(100, math.floor(self.used_percent))}%"

    def meter(self, cells: int = 5) -> str:
        """Draw its use as a bar: ▰▰▰▱▱. Any use shows, and only one that is used up is full."""
        share = min(round(self.used_percent * cells / 100), cells - 1)
        filled = cells if self.used_up else max(int(self.used_percent > 0), share)
        return "▰" * filled + "▱" * (cells - filled)

    def has_reset(self, now: float) -> bool:
        return self.resets_at is not None and self.resets_at <= now


class PlanLimits(Value):
    """What an agent said of its login's plan. A report may leave out what it does not know."""

    at: float
    """When the agent said it."""
    subscribed: bool = True
    """False for a login that pays by use, such as an API key. That has no windows."""
    plan: str = ""
    windows: tuple[LimitWindow, ...] = ()
    overage: bool | None = None
    """Whether the allowance is spent, and the user now pays for what more they use."""

    def as_of(self, now: float) -> "PlanLimits":
        """Return these limits with the windows that have since reset emptied."""
        windows = tuple(
            LimitWindow(name=window.name, used_percent=0) if window.has_reset(now) else window
            for window in self.windows
        )
        freed = any(w.used_up for w in self.windows) and not any(w.used_up for w in windows)
        return self.but(windows=windows, overage=False if freed else self.overage)

    @property
    def tightest(self) -> LimitWindow | None:
        """The window that will stop the work first, or that has stopped it for longest."""
        return max(self.windows, key=_tightness, default=None)

    @property
    def matters(self) -> bool:
        """Whether the user would want to see it without asking."""
        window = self.tightest
        return bool(self.overage or (window and (window.near or _is_shown(window))))

    @property
    def blocked_until(self) -> float | None:
        """When every window that is used up will have reset, or None if none is known to be."""
        return max((w.resets_at for w in self.windows if w.used_up and w.resets_at), default=None)


def merge_limits(known: PlanLimits | None, report: PlanLimits) -> PlanLimits:
    """Return what is known after a report. One that is older than the last changes nothing."""
    if known and report.at < known.at:
        return known
    if not report.subscribed:
        return PlanLimits(at=report.at, subscribed=False)
    # Another plan is another login, or has other allowances.
    if known is None or (known.plan and report.plan not in ("", known.plan)):
        known = PlanLimits(at=report.at)
    # A report of the plan's name alone makes the windows no fresher.
    at = report.at if report.windows or not known.windows else known.at
    known = known.as_of(report.at)
    windows = {window.name: window for window in known.windows}
    for window in report.windows:
        windows[window.name] = _updated(windows.get(window.name), window, report.at)
    return PlanLimits(
        at=at,
        plan=report.plan or known.plan,
        windows=tuple(windows.values()),
        overage=known.overage if report.overage is None else report.overage,
    )


def limit_warnings(agent: str, before: PlanLimits | None, after: PlanLimits) -> Iterator[Notice]:
    """Give a warning for each window that has come near its end, and for the start of overage."""
    before = (before or PlanLimits(at=after.at)).as_of(after.at)
    if after.overage and not before.overage:
        wait = f" for the next {_wait(until, after.at)}" if (until := after.blocked_until) else ""
        text = f"{agent} has used up its plan. You now pay for what it uses{wait}."
        yield Notice(text=text, level="warning")
    warned = {window.name for window in before.windows if window.near}
    for window in after.windows:
        if window.near and window.name not in warned and not after.overage:
            text = f"{agent} has used {window.percent} of its {window.name} limit."
            if window.resets_at:
                text += f" It resets in {_wait(window.resets_at, after.at)}."
            yield Notice(text=text, level="warning")


def _updated(old: LimitWindow | None, new: LimitWindow, now: float) -> LimitWindow:
    resets_at = new.resets_at
    if resets_at and not now < resets_at < now + LONGEST_LIMIT_SECONDS:
        resets_at = None
    # It stays near until it resets, since the reports of several threads come out of order.
    same_period = old and abs((old.resets_at or 0) - (resets_at or math.inf)) < SAME_RESET_SECONDS
    near = new.near or new.used_percent >= NEAR_PERCENT or bool(same_period and old and old.near)
    return new.but(resets_at=resets_at, near=near)


def _is_shown(window: LimitWindow) -> bool:
    return window.used_percent >= SHOWN_PERCENT


def _tightness(window: LimitWindow) -> tuple[float, bool, float]:
    return (window.resets_at or 1) if window.used_up else 0, window.near, window.used_percent


def _wait(until: float, now: float) -> str:
    hours, minutes = divmod(max(1, round((until - now) / 60)), 60)
    days, hours = divmod(hours, 24)
    parts = [(days, "d"), (hours, "h")] if days else [(hours, "h"), (minutes, "min")]
    return " ".join(f"{number} {unit}" for number, unit in parts if number)
