"""The marks and words for a thread's status, which all lists of threads share."""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING

from textual.content import Content

from peon_tui.domain.safe_text import one_line
from peon_tui.ui.text import formatting
from peon_tui.ui.widgets.bar import MUTED, styled

if TYPE_CHECKING:
    from peon_tui.domain.state import Thread

SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
FRAME_SECONDS = 0.125


class StatusBadge(Enum):
    """A thread's status as lists show it, with a shape as well as a colour."""

    ASKING = "◆", "$text-warning", "needs you"
    FAILED = "✗", "$text-error", "failed"
    WORKING = SPINNER[0], "$text-primary", "working"
    UNREAD = "●", "$text-success", "finished, unread"
    IDLE = "○", MUTED, "idle"

    def __init__(self, shape: str, colour: str, meaning: str) -> None:
        self.shape, self.colour, self.meaning = shape, colour, meaning

    @classmethod
    def of(cls, thread: Thread) -> StatusBadge:
        if thread.requests:
            return cls.ASKING
        if thread.stoppable:
            return cls.WORKING
        if thread.status.type == "error":
            return cls.FAILED
        return cls.UNREAD if thread.unread else cls.IDLE

    def mark(self, now: float = 0) -> Content:
        frame = SPINNER[int(now / FRAME_SECONDS) % len(SPINNER)]
        return Content.styled(frame if self is StatusBadge.WORKING else self.shape, self.colour)


def has_news(thread: Thread) -> bool:
    """Say whether it asks for something, or has stopped and is unread."""
    return bool(thread.requests) or (thread.unread and not thread.stoppable)


def title_of(thread: Thread) -> str:
    return one_line(thread.title) or "Untitled"


def changed_lines(thread: Thread) -> Content | None:
    return line_counts(thread.added, thread.removed) if thread.added or thread.removed else None


def line_counts(added: int, removed: int) -> Content:
    plus, minus = f"+{formatting.amount(added)}", f"−{formatting.amount(removed)}"
    return Content.assemble((plus, "$text-success"), " ", (minus, "$text-error"))


def verdict_of(thread: Thread) -> Content | None:
    """Describe the result of a thread's check, or say that it is running."""
    if not (check := thread.check):
        return None
    words, style = VERDICTS[check.state or check.verdict]
    if check.merge and check.state == "failed":
        words = "✗ fails once merged"
    return styled(words, style, "scoreboard" if thread.race else "")


def status_detail(thread: Thread, now: float) -> Content:
    """Give the one fact that is shown after a thread's title."""
    badge = StatusBadge.of(thread)
    if badge is StatusBadge.ASKING:
        return styled(badge.meaning, badge.colour)
    if thread.turn:
        return styled(formatting.stopwatch(now - thread.turn.started_at), MUTED)
    if thread.status.type == "error":
        return styled(FAILURES[thread.status.kind].lower(), badge.colour)
    when = styled(formatting.past(thread.updated_at, now), MUTED)
    check = thread.check
    tells = thread.race or thread.checking or (check and check.state in ("passed", "failed"))
    return (verdict_of(thread) if tells else None) or changed_lines(thread) or when


VERDICTS = {
    None: ("checking", MUTED),
    "passed": ("✓ check passed", "$text-success"),
    "failed": ("✗ check failed", "$text-error"),
    "stale": ("◌ check stale", MUTED),
    "stopped": ("■ check stopped", MUTED),
}
FAILURES = {
    "error": "Failed",
    "login": "Not logged in",
    "rate_limit": "Rate limit",
    "folder": "Folder gone",
    "cut_short": "Cut short",
}
