"""Tells when a forecast is due, without loading the code that makes one."""

from peon_tui.domain import events as ev
from peon_tui.store.listing import UNFINISHED_FORECAST
from peon_tui.store.notes import Note

UNFINISHED = Note(UNFINISHED_FORECAST, bool)
"""Set for a project whose forecast a process left as it ended."""


def outdates_forecast(commit: ev.Commit) -> bool:
    for event in commit.events:
        shelved = isinstance(event, ev.ThreadUpdated) and event.settings.archived is not None
        left = isinstance(event, ev.ThreadMoved) and not event.worktree
        if shelved or left or isinstance(event, ev.TurnSettled):
            return True
    return False
