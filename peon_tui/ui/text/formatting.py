"""Formats times, amounts and paths in few characters."""

from __future__ import annotations

from datetime import date, datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from peon_tui.domain.host_paths import split_host
from peon_tui.domain.safe_text import one_line, pluralise

if TYPE_CHECKING:
    from peon_tui.domain.agents import McpServer, Subagent
    from peon_tui.domain.turns import Usage

_MOST_LISTED = 5
_WIDEST_LINE = 400


def stopwatch(seconds: float) -> str:
    minutes, seconds = divmod(max(0, int(seconds)), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def day(when: date) -> str:
    return f"{when.day} {when:%b}"


def past(at: float, now: float) -> str:
    """Format an earlier time.

    It never says "5 minutes ago", which would need a timer to stay true.
    """
    then, today = datetime.fromtimestamp(at), date.fromtimestamp(now)
    match (today - then.date()).days:
        case 0:
            return f"{then:%H:%M}"
        case 1:
            return "yesterday"
        case days:
            return day(then) if days < 300 else f"{then:%b %Y}"


def future(at: float, now: float) -> str:
    then = datetime.fromtimestamp(at)
    return f"{then:%H:%M}" if then.date() == date.fromtimestamp(now) else f"{then:%a %H:%M}"


def amount(number: int) -> str:
    """Abbreviate a number: 999, 1.2k, 48k, 3.5M."""
    for size, suffix in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if (scaled := number / size) >= 0.9995:
            return f"{scaled:.{int(scaled < 9.95)}f}{suffix}"
    return str(number)


def dollars(cost: float) -> str:
    return "<$0.01" if 0 < cost < 0.005 else f"${cost:,.2f}"


def cost(usage: Usage) -> str:
    """Format a cost, with ~ before one that a subscription covers."""
    if usage.cost is None:
        return "–"
    text = dollars(usage.cost)
    return f"~{text}" if usage.estimated and text.startswith("$") else text


def progress(subagent: Subagent | None) -> str:
    """Say how far a subagent has got: "3 steps, 12k tokens"."""
    if subagent is None:
        return ""
    steps = pluralise(subagent.steps, "step") if subagent.steps else ""
    tokens = f"{amount(subagent.tokens)} tokens" if subagent.tokens else ""
    return ", ".join(filter(None, [steps, tokens]))


def server_state(server: McpServer) -> str:
    if server.state == "connected" and server.tools is not None:
        return f"connected, {pluralise(server.tools, 'tool')}"
    return "needs a login" if server.state == "needs_login" else server.state


def first_line(text: str) -> str:
    """Make one clean line from the start of any text."""
    return one_line(text[:_WIDEST_LINE])


@lru_cache
def folder_name(path: str) -> str:
    host, path = split_host(path)
    return one_line((Path(path).name or path) + (f"@{host}" if host else ""))


@lru_cache
def short_path(path: str) -> str:
    folder, home = Path(path), Path.home()
    return one_line(str("~" / folder.relative_to(home) if folder.is_relative_to(home) else folder))


def bulleted(heading: str, items: list[str]) -> list[str]:
    """List the first few items under a heading. With no items, there are no lines."""
    lines = [f"• {item}" for item in items[:_MOST_LISTED]]
    if more := items[_MOST_LISTED:]:
        lines.append(f"  and {len(more)} more")
    return [heading, *lines] if items else []
