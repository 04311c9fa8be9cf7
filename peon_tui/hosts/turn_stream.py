"""`turns.run` on a host, made from parts that outlast a lost link, as a stream would not."""

import contextlib
from collections.abc import AsyncGenerator, Awaitable, Callable

from peon_tui.api import Api
from peon_tui.api.commit_feed import commits_of
from peon_tui.domain.basics import PeonError
from peon_tui.domain.events import Event
from peon_tui.domain.messages import Prompt
from peon_tui.domain.rules.prompt_events import events_of_prompt
from peon_tui.domain.state import Setup
from peon_tui.tasks import Tasks


async def run_turn(
    api: Api,
    next_reconnection: Callable[[], Awaitable[object]],
    thread_id: str,
    prompt: Prompt,
    setup: Setup | None = None,
) -> AsyncGenerator[Event, None]:
    """Send the prompt, and stream its turn from the host's log."""

    async def send_and_watch() -> None:
        try:
            if setup:
                await api.turns.start(thread_id, setup, prompt)
            else:
                await api.turns.send(thread_id, prompt)
            while True:
                await next_reconnection()
                # A container that was made anew has another store, and will never send more.
                if not await api.threads.get(thread_id):
                    raise PeonError("The thread was deleted.")
        except Exception as error:
            commits.put(error)

    with commits_of(api.events, thread_id) as commits, contextlib.ExitStack() as stack:
        stack.callback((tasks := Tasks()).abandon)
        # Apart, so that commits are taken however long the host leaves the call unanswered.
        tasks.spawn(send_and_watch())
        async for event in events_of_prompt(prompt, commits.next):
            yield event
