"""`turns.run` on a host, made from parts that outlast a lost link, as a stream would not."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Awaitable, Callable

from peon_tui.api import Api
from peon_tui.api.turns import NotRecorded
from peon_tui.domain.basics import PeonError
from peon_tui.domain.events import Commit, Event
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
    news: asyncio.Queue[Commit | Exception] = asyncio.Queue()

    def committed(commit: Commit) -> None:
        if commit.thread_id == thread_id:
            news.put_nowait(commit)

    def failed(error: str, thread_ids: set[str]) -> None:
        if thread_id in thread_ids:
            news.put_nowait(NotRecorded(error))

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
            news.put_nowait(error)

    async def next_commit() -> Commit:
        if isinstance(item := await news.get(), Exception):
            raise item
        return item

    with contextlib.ExitStack() as stack:
        stack.callback(api.events.subscribe(committed))
        stack.callback(api.events.on_failure(failed))
        stack.callback((tasks := Tasks()).abandon)
        # Apart, so that commits are taken however long the host leaves the call unanswered.
        tasks.spawn(send_and_watch())
        async for event in events_of_prompt(prompt, next_commit):
            yield event
