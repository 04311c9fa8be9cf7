"""The window's last line: how many threads work or wait, and the keys that matter now."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.content import Content

from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.state.thread_cache import ThreadCache
from peon_tui.ui.widgets.bar import GAP, MUTED, Bar, dotted, hint, styled

if TYPE_CHECKING:
    from peon_tui.domain.state import Thread


def need_you(count: int) -> str:
    return f"{count} need{'s' * (count == 1)} you"


class WindowFooter(Bar):
    DEFAULT_CSS = "WindowFooter { background: $surface; }"

    def __init__(self, cache: ThreadCache, keymap: Keymap) -> None:
        super().__init__("footer", GAP)
        self._cache, self._keymap = cache, keymap
        self.update(None)

    def update(self, visible: Thread | None) -> None:
        working, (needed, unread) = len(self._cache.working), self._cache.attention
        elsewhere = any(thread is not visible for thread in self._cache.waiting)
        counts = [
            styled(f"{working} working", MUTED, "switch_thread") if working else None,
            styled(need_you(needed), "$text-warning", "next_waiting") if needed else None,
            styled(f"{unread} unread", "$text-success", "next_waiting") if unread else None,
            styled(self._cache.import_progress, MUTED),
        ]
        # In the order that they give way on a narrow screen.
        hints = {
            "new_thread": "new",
            "switch_thread": "threads",
            "palette": "commands",
            "board": "board" if len(self._cache.listed) > 1 else "",
            "next_waiting": "next" if elsewhere else "",
            "interrupt": "stop" if visible and visible.stoppable else "",
            "scoreboard": "scoreboard" if visible and visible.race else "",
            "help": "help",
        }
        self.show(dotted(counts), [self._hint(a, words) for a, words in hints.items() if words])

    def _hint(self, action_id: str, words: str) -> Content:
        """Draw an action's key and words. A slash command needs no words."""
        label = self._keymap.label(action_id)
        if label.startswith("/"):
            return styled(label, "$foreground", action_id)
        return hint(label, words, action_id)
