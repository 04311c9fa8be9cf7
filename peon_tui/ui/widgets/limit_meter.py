"""Draws a plan's limits as small meters: `5h ▰▰▰▱▱ 62%`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.content import Content

from peon_tui.ui.widgets.bar import MUTED, styled

if TYPE_CHECKING:
    from peon_tui.domain.limits import LimitWindow, PlanLimits


def window_style(window: LimitWindow) -> str:
    return "$text-error" if window.used_up else "$text-warning" if window.near else MUTED


def limit_meter(limits: PlanLimits, *, narrow: bool = False) -> Content | None:
    """Draw the tightest window, or say that the user now pays by use. A click opens /usage."""
    if limits.overage:
        return styled("paying" if narrow else "paying by use", "bold $text-warning", "usage")
    if (window := limits.tightest) is None:
        return None
    bar = "" if narrow else window.meter()
    return styled(
        " ".join(filter(None, [window.name, bar, window.percent])), window_style(window), "usage"
    )
