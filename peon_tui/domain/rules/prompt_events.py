"""Picks the events of one prompt's turn out of its thread's commits."""

from collections.abc import AsyncGenerator, Awaitable, Callable

from peon_tui.domain import events as ev
from peon_tui.domain.basics import PeonError
from peon_tui.domain.messages import Prompt
from peon_tui.domain.state import Thread


async def events_of_prompt(
    prompt: Prompt, next_commit: Callable[[], Awaitable[ev.Commit]]
) -> AsyncGenerator[ev.Event, None]:
    """Stream them until the turn has been closed. Raises if the prompt will not be sent."""
    turn = None
    while (commit := await next_commit()).thread:
        for event in commit.events:
            if isinstance(event, ev.TurnStarted):
                if turn:
                    return
                turn = event.turn if event.prompt and event.prompt.id == prompt.id else None
            if turn or _announces(event, prompt):
                yield event
            if isinstance(event, ev.TurnSettled) and event.turn == turn:
                return
        if not turn:
            _require_still_waiting(prompt, commit.thread, commit.events)
    raise PeonError("The thread was deleted.")


def _announces(event: ev.Event, prompt: Prompt) -> bool:
    queued = isinstance(event, ev.PromptQueued) and event.prompt.id == prompt.id
    return queued or isinstance(event, ev.ThreadCreated)


def _require_still_waiting(prompt: Prompt, thread: Thread, events: tuple[ev.Event, ...]) -> None:
    if thread.queue_paused and any(queued.id == prompt.id for queued in thread.queue):
        raise PeonError("Not sent: the turn ahead failed or was stopped. The app has it.")
    if any(isinstance(e, ev.PromptUnqueued) and e.prompt_id == prompt.id for e in events):
        raise PeonError("The prompt was taken off the queue.")
