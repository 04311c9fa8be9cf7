"""Words a loop for the activity line: its round, what it waits for, or why it stopped."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.content import Content

from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.widgets.bar import MUTED, dotted, hint, styled
from peon_tui.ui.widgets.status_badge import StatusBadge

if TYPE_CHECKING:
    from peon_tui.domain.state import Thread


def with_loop(line: Content, thread: Thread | None, keymap: Keymap, now: float) -> Content:
    """Add the thread's loop, if it has one, to what the line would otherwise say."""
    if not (thread and (loop := thread.loop)) or thread.requests:
        return line
    if end := loop.end:
        if line or end.passed or end.reason == "stopped":
            return line
        key = keymap.label("until_pass")
        return dotted([styled("Stopped", "$text-warning"), hint(key, "to go on", "until_pass")])
    if loop.stage in ("following", "watching"):
        return dotted([line, styled("following", "$text-primary")])
    doing = {"reviewing": f"{loop.goal.reviewer} is reviewing", "landing": "Landing"}
    if not (thread.turn or thread.checking or thread.continue_at):
        line = StatusBadge.WORKING.mark(now) + " " + styled(doing.get(loop.stage, "Working"), MUTED)
    return dotted([line, styled(loop.label, "$text-primary")])
