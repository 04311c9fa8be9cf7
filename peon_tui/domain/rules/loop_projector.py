"""Applies a thread's other events to its loop. Each change outdates the steps chosen before it."""

from peon_tui.domain import events as ev
from peon_tui.domain.loops import Loop


def evolve_loop(loop: Loop, event: ev.Event) -> Loop | None:
    """Return the same object if the event does not concern the loop."""
    if loop.end:
        return None if _outdates_ending(event) else loop
    before = loop
    if isinstance(event, ev.TurnStarted):
        loop = loop.but(stage="working", since=event.index, tree="", changed_at=event.at)
    if isinstance(event, ev.TurnStarted | ev.PromptQueued | ev.TurnSteered) and event.actor:
        # What the user asks for need not change a file, and may go back to earlier ones.
        loop = loop.but(failed=(), refused=(), retries=0)
    if isinstance(event, ev.ContinuationScheduled) and event.due and loop.loop_ends_at:
        loop = loop.but(loop_ends_at=loop.loop_ends_at + max(0, event.due - event.at))
    return before if loop is before else loop.but(step=loop.step + 1)


def _outdates_ending(event: ev.Event) -> bool:
    match event:
        case ev.CheckChanged(check=check):
            return check.verdict is None
        case ev.LandingChanged(landing=landing):
            return landing in ("merged", "pr")
    return isinstance(event, ev.TurnStarted | ev.ThreadRewound)
