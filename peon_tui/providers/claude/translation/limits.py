"""Reads the limits of a Claude subscription from Claude Code's frames. Pure."""

from peon_tui.domain.limits import LimitWindow, PlanLimits
from peon_tui.providers.conversation import Frame

_NAMES = {"five_hour": "5h", "seven_day": "week", "overage": "extra usage"}


def plan_of(account: Frame, now: float) -> PlanLimits:
    """Read the plan from the handshake. A token from `claude setup-token` does not name it."""
    plan = account.get("subscriptionType") or ""
    has_token = str(account.get("tokenSource")).startswith("CLAUDE_CODE_OAUTH_TOKEN")
    return PlanLimits(at=now, subscribed=bool(plan) or has_token, plan=plan)


def limits_of(info: Frame, now: float) -> PlanLimits:
    """Read a `rate_limit_event`. Its status is that of the one window that it names."""
    unified = info.get("unifiedWindows") or {}
    windows = {
        kind: _window(kind, row, near=row.get("surpassedThreshold") is not None)
        for kind, row in unified.items()
        if row.get("utilization") is not None
    }
    kind, status = info.get("rateLimitType"), info["status"]
    if kind and status == "rejected":
        windows[kind] = _window(kind, {**info, "utilization": 1}, near=True)
    elif kind and info.get("utilization") is not None:
        windows[kind] = _window(kind, info, near=status == "allowed_warning")
    overage = bool(info.get("isUsingOverage") or info.get("overageInUse"))
    return PlanLimits(at=now, windows=tuple(windows.values()), overage=overage)


def _window(kind: str, row: Frame, *, near: bool) -> LimitWindow:
    return LimitWindow(
        name=_NAMES.get(kind) or kind.replace("seven_day", "week").replace("_", " "),
        used_percent=round(row["utilization"] * 100, 1),
        resets_at=row.get("resetsAt"),
        near=near,
    )
