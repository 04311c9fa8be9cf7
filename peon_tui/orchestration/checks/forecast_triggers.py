"""Tells which commits call for a new forecast, without loading the code that makes one."""

from peon_tui.domain import events as ev


def outdates_forecast(commit: ev.Commit) -> bool:
    for event in commit.events:
        shelved = isinstance(event, ev.ThreadUpdated) and event.settings.archived is not None
        left = isinstance(event, ev.ThreadMoved) and not event.worktree
        if shelved or left or isinstance(event, ev.TurnSettled):
            return True
    return False
