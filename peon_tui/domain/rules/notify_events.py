"""Decides when a thread's work has ended in a way that the user's `notify` command hears of."""

from typing import Literal

from peon_tui.domain import events as ev
from peon_tui.domain.loops import BUDGETS, LoopEnd
from peon_tui.domain.state import Error, Thread

NotifyEvent = Literal["needs_you", "finished", "failed", "limit"]


class TurnEndings:
    """Finds the end of each thread's last queued turn. A loop's turns do not count."""

    def __init__(self) -> None:
        self._closing: set[str] = set()
        """The threads whose turn has ended, and is still being closed."""

    def hear(self, thread: Thread, events: tuple[ev.Event, ...]) -> NotifyEvent | None:
        """Take a commit, and say how the work has ended if it now has."""
        for event in events:
            if isinstance(event, ev.TurnCompleted | ev.TurnFailed) and not thread.looping:
                self._closing.add(thread.id)
            elif isinstance(event, ev.TurnStarted):
                self._closing.discard(thread.id)
        if thread.id not in self._closing or thread.busy:
            return None
        self._closing.remove(thread.id)
        return turn_ending(thread)


def turn_ending(thread: Thread) -> NotifyEvent | None:
    """Say how a thread's last turn has ended, unless more follows or somebody stopped it."""
    if thread.at_work or thread.loop:
        return None
    if isinstance(thread.status, Error):
        return "limit" if thread.status.kind == "rate_limit" else "failed"
    return None if thread.outcome == "interrupted" else "finished"


def loop_ending(end: LoopEnd | None) -> NotifyEvent | None:
    """Say how a loop has ended, unless it goes on or the user stopped it."""
    if end is None or end.reason == "stopped":
        return None
    if end.succeeded:
        return "finished"
    if end.reason in BUDGETS:
        return "limit"
    return "failed" if end.reason == "failed" else "needs_you"
