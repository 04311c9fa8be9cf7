"""Reads the limits of a ChatGPT plan from Codex's frames. Pure."""

from collections.abc import Iterator

from peon_tui.domain.limits import LimitWindow, PlanLimits
from peon_tui.providers.conversation import Frame

_MAIN_BUCKET = "codex"
_HOUR, _DAY = 60, 24 * 60
_PERIODS = {_DAY: "day", 7 * _DAY: "week", 30 * _DAY: "month"}


def pays_by_use(account: Frame) -> bool:
    """Whether the reply to `account/read`, which is empty if that failed, rules out a plan."""
    return bool(account) and (account.get("account") or {}).get("type") != "chatgpt"


def limits_of(snapshot: Frame, now: float) -> PlanLimits | None:
    """Read one bucket's limits. Codex also sends an empty one for a login that has none."""
    if not (windows := tuple(_windows(snapshot))):
        return None
    plan = _plan_name(snapshot.get("planType"))
    return PlanLimits(at=now, plan=plan, windows=windows, overage=_overage(snapshot, windows))


def _windows(snapshot: Frame) -> Iterator[LimitWindow]:
    bucket = "" if _is_main(snapshot) else snapshot.get("limitName") or snapshot["limitId"]
    for rank in ("primary", "secondary"):
        if window := snapshot.get(rank):
            yield LimitWindow(
                name=f"{_period(window.get('windowDurationMins')) or rank} {bucket}".strip(),
                used_percent=window["usedPercent"],
                resets_at=window.get("resetsAt"),
            )
    if (cap := snapshot.get("individualLimit")) and cap["limit"] != "unlimited":
        used = 100 - cap["remainingPercent"]
        yield LimitWindow(name="spending", used_percent=used, resets_at=cap["resetsAt"])


def _overage(snapshot: Frame, windows: tuple[LimitWindow, ...]) -> bool | None:
    """Codex has no word for overage. It goes on past a limit for as long as there are credits."""
    if not _is_main(snapshot):
        return None
    if snapshot.get("rateLimitReachedType") or not any(window.used_up for window in windows):
        return False
    credits = snapshot.get("credits")
    return bool(credits["hasCredits"] or credits["unlimited"]) if credits else None


def _is_main(snapshot: Frame) -> bool:
    return snapshot.get("limitId") in (None, _MAIN_BUCKET)


def _period(minutes: int | None) -> str:
    if not minutes:
        return ""
    # The server's windows can be a minute short.
    hours = round(minutes / _HOUR)
    if hours == 0:
        return f"{minutes}min"
    return _PERIODS.get(hours * _HOUR) or (f"{hours}h" if hours % 24 else f"{hours // 24}d")


def _plan_name(kind: str | None) -> str:
    return f"ChatGPT {kind.replace('_', ' ').title()}" if kind and kind != "unknown" else ""
