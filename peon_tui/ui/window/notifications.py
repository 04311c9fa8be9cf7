"""Gets the user's attention by a desktop notification, the bell and the window's title."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from peon_tui.ui.state.thread_cache import Attention
from peon_tui.ui.widgets.status_badge import StatusBadge, title_of
from peon_tui.ui.window.footer import need_you
from peon_tui.ui.window.toasts import ToastLimit

if TYPE_CHECKING:
    from peon_tui.domain.events import Commit
    from peon_tui.domain.state import Thread

BELL = "\a"
SAVE_TITLE, RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"
MOST_TITLE_CHARACTERS = 200
"""What is written here waits for the terminal, and a host may send a title of any length."""


class Notifier:
    def __init__(self, write: Callable[[str], None], *, notifications: bool) -> None:
        self._write, self._notifications = write, notifications
        self._title, self._limit = "", ToastLimit()
        self.focused: bool | None = None
        """None until the terminal says. Some never do."""

    def hear(self, commit: Commit, *, visible: bool) -> None:
        if not self._notifications or (visible and self.focused):
            return
        news = commit.thread and _notification_text(commit.thread, commit)
        if commit.thread and news and self._limit.admit():
            # The prefix keeps a title that starts with "4;" from being read as another command.
            self._write(
                _through_tmux(f"\x1b]9;peon: {_short_title(commit.thread)} {news}{BELL}") + BELL
            )

    def set_title(self, visible: Thread | None, attention: Attention) -> None:
        needed, unread = attention
        parts = [
            f"{StatusBadge.ASKING.shape} {need_you(needed)}" if needed else "",
            f"{StatusBadge.UNREAD.shape} {unread} unread" if unread else "",
            _short_title(visible) if visible else "",
            "peon",
        ]
        if (title := " · ".join(filter(None, parts))) != self._title:
            self._write(f"{'' if self._title else SAVE_TITLE}\x1b]2;{title}\x1b\\")
            self._title = title

    def restore_title(self) -> None:
        if self._title:
            self._write(RESTORE_TITLE)
            self._title = ""


def _short_title(thread: Thread) -> str:
    return title_of(thread)[:MOST_TITLE_CHARACTERS]


def _notification_text(thread: Thread, commit: Commit) -> str:
    happened = {event.type for event in commit.events}
    if thread.for_loop:
        return ""
    if "RequestOpened" in happened and thread.requests:
        return "needs you"
    if "LoopChanged" in happened and (end := thread.loop_end) and end.reason != "stopped":
        return "has finished" if end.succeeded else "needs you"
    if thread.looping:
        return ""
    if "TurnFailed" in happened:
        return "failed"
    return "has finished" if "TurnCompleted" in happened and not thread.queue else ""


def _through_tmux(sequence: str) -> str:
    """Wrap a sequence for tmux, which passes it on if `allow-passthrough` is on."""
    if "TMUX" not in os.environ:
        return sequence
    return "\x1bPtmux;" + sequence.replace("\x1b", "\x1b\x1b") + "\x1b\\"
