"""The marks, colours and counts of the board, which the first screen shares."""

from collections.abc import Iterable, Mapping, Sequence

from textual.content import Content

from peon_tui.domain.board import Group, ThreadSummary
from peon_tui.ui.text.board_labels import Fact, Tone
from peon_tui.ui.widgets.bar import MUTED, dotted, styled
from peon_tui.ui.widgets.status_badge import StatusBadge

GROUP_STYLES: dict[Group, str] = {
    "needs_you": "$text-warning",
    "ready": "$text-success",
    "in_review": "$text-primary",
    "working": "$text-primary",
    "done": MUTED,
    "leftover": MUTED,
}
_TONES: dict[Tone, str] = {
    "plain": MUTED,
    "good": "$text-success",
    "warning": "$text-warning",
    "bad": "$text-error",
}
_COUNTED: dict[Group, str] = {
    "needs_you": "to fix",
    "ready": "to land",
    "in_review": "in review",
    "working": "working",
    "done": "done",
    "leftover": "left over",
}
_SHAPES: dict[Group, str] = {"ready": "▲", "in_review": "◇", "working": "◌", "leftover": "·"}


def mark_of(thread: ThreadSummary, group: Group, now: float) -> Content:
    """Give the shape before a title. It tells the group even without colour."""
    if group == "needs_you":
        return (StatusBadge.ASKING if thread.requests else StatusBadge.FAILED).mark()
    if thread.working:
        return StatusBadge.WORKING.mark(now)
    if group == "done":
        return (StatusBadge.UNREAD if thread.unread else StatusBadge.IDLE).mark()
    return Content.styled(_SHAPES[group], GROUP_STYLES[group])


def fact_line(facts: Iterable[Fact]) -> Content:
    return dotted(styled(text, _TONES[tone]) for text, tone in facts)


def group_counts(groups: Mapping[Group, Sequence[ThreadSummary]], width: int) -> Content:
    """Count each group, leaving out the last ones if they do not fit: "2 to answer · 1 to land"."""
    asking = sum(bool(thread.requests) for thread in groups.get("needs_you", ()))
    counts = [styled(f"{asking} to answer", GROUP_STYLES["needs_you"])] * bool(asking)
    for group, members in groups.items():
        stuck = group == "needs_you"
        if count := len(members) - asking * stuck:
            style = _TONES["bad"] if stuck else GROUP_STYLES[group]
            counts.append(styled(f"{count} {_COUNTED[group]}", style))
    while len(counts) > 1 and dotted(counts).cell_length > width:
        counts.pop()
    return dotted(counts)


def cell(content: Content, width: int) -> Content:
    """Cut or pad to a column's width."""
    return content.truncate(width, ellipsis=True, pad=True) if width > 0 else Content("")
