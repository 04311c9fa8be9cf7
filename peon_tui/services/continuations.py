"""Continues threads at the times that the log holds for them, as when a rate limit resets.

Every window and `peon serve` keeps the timers, and the decider lets only the first one through.
"""

import asyncio
import contextlib
import fcntl
import time

from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import ScheduleContinuation
from peon_tui.domain.events import Commit
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.notices import notice_for
from peon_tui.services.prompt_sender import PromptSender
from peon_tui.store.store import Store
from peon_tui.tasks import Tasks

WALL_CLOCK_SECONDS = 30.0
"""How often a long wait looks at the time. Timers stand still while a laptop sleeps."""
MOST_HOURS_LATE = 12


class Continuations:
    """This process's timers, one for each thread that has a `continue_at`."""

    def __init__(self, engine: OrchestrationEngine, store: Store, sender: PromptSender) -> None:
        self._engine, self._store, self._sender = engine, store, sender
        self._timers: dict[str, tuple[float, asyncio.Task[None]]] = {}
        self._loading: asyncio.Task[None] | None = None
        self._tasks = Tasks()
        self._closing = contextlib.ExitStack()

    def start(self) -> None:
        """Take up what is scheduled, and what any process schedules from now on."""
        if self._loading is None:
            self._closing.callback(self._engine.subscribe(self._hear))
            self._loading = self._tasks.spawn(self._load())

    async def wait_for_next(self) -> bool:
        """Wait until a thread is continued or called off, and say whether there was one.

        Only one process stays behind to wait, so for any other there is none.
        """
        if self._loading:
            await asyncio.wait([self._loading])
        if not self._timers:
            return False
        with (self._store.folder / "continuations.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            timers = [timer for _, timer in self._timers.values()]
            await asyncio.wait(timers, return_when=asyncio.FIRST_COMPLETED)
        return True

    async def close(self) -> None:
        """Drop the timers. What is scheduled stays in the log, for the next process."""
        self._closing.close()
        await self._tasks.cancel()

    async def _load(self) -> None:
        for thread_id in await self._store.threads_to_continue():
            self._hear(Commit(thread_id, await self._engine.thread(thread_id), ()))

    def _hear(self, commit: Commit) -> None:
        thread_id, due = commit.thread_id, commit.thread.continue_at if commit.thread else None
        if thread_id in self._timers and self._timers[thread_id][0] != due:
            self._timers.pop(thread_id)[1].cancel()
        if due is not None and thread_id not in self._timers:
            self._timers[thread_id] = due, self._tasks.spawn(self._continue(thread_id, due))

    async def _continue(self, thread_id: str, due: float) -> None:
        """Go on until the commit that ends the schedule cancels this, whatever fails meanwhile."""
        while True:
            if (wait := due - time.time()) <= 0:
                with contextlib.suppress(PeonError):
                    if -wait < MOST_HOURS_LATE * 3600:
                        await self._sender.continue_turn(thread_id, due)
                    else:
                        await self._call_off(thread_id, due)
            await asyncio.sleep(wait if 0 < wait < WALL_CLOCK_SECONDS else WALL_CLOCK_SECONDS)

    async def _call_off(self, thread_id: str, due: float) -> None:
        text = f"Not continued: peon was not running for {MOST_HOURS_LATE} hours from the set time."
        await self._engine.dispatch(notice_for(thread_id, text), command_id=f"too late for {due}")
        await self._engine.dispatch(ScheduleContinuation(thread_id=thread_id, due=None))
