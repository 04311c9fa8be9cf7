"""Runs each stored loop in one process, which proves that by a lock that dies with it."""

from __future__ import annotations

import asyncio
import contextlib
import fcntl
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from peon_tui.domain.events import Commit
from peon_tui.domain.state import Thread
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.services.dispatcher import acting_as_peon
from peon_tui.services.due_work import WALL_CLOCK_SECONDS
from peon_tui.store.database import StoreError
from peon_tui.store.store import Store
from peon_tui.tasks import Tasks

if TYPE_CHECKING:
    from peon_tui.services.looping.steps import LoopSteps

TAKE_OVER_SECONDS = 1.0


class LoopRunner:
    def __init__(
        self, engine: OrchestrationEngine, store: Store, steps: Callable[[], LoopSteps]
    ) -> None:
        """`steps` is called only once there is a loop, so that nobody else loads them."""
        self._engine, self._store, self._steps = engine, store, steps
        self._known: set[str] = set()
        self._held: dict[str, asyncio.Future[None]] = {}
        self._changed: dict[str, asyncio.Event] = {}
        """By the id of a looping thread or its reviewer, what a commit there sets."""
        self._loading: asyncio.Task[None] | None = None
        self._tasks, self._closing = Tasks(), contextlib.ExitStack()

    @property
    def running(self) -> list[str]:
        """The ids of the threads whose loops this process runs."""
        return list(self._held)

    def start(self) -> None:
        """Take up each loop that has no process, now and from now on."""
        if self._loading is None:
            self._closing.callback(self._engine.subscribe(self._hear))
            self._loading = self._tasks.spawn(self._load())

    async def wait_for_next(self) -> bool:
        """Wait until one of this process's loops has ended, and say whether it had any."""
        if self._loading:
            await asyncio.wait([self._loading])
        await asyncio.sleep(0)  # a loop that was just found tries its lock
        if held := list(self._held.values()):
            await asyncio.wait(held, return_when=asyncio.FIRST_COMPLETED)
        return bool(held)

    async def close(self) -> None:
        """Leave the loops to the next process."""
        self._closing.close()
        await self._tasks.cancel()

    async def _load(self) -> None:
        for thread_id in await self._store.threads_with_time("loop_ends_at"):
            self._adopt(thread_id, at_once=True)

    def _hear(self, commit: Commit) -> None:
        if changed := self._changed.get(commit.thread_id):
            changed.set()
        if (thread := commit.thread) and thread.looping and thread.id not in self._known:
            # The process that runs its turn goes first: it has the environment that it began in.
            self._adopt(thread.id, at_once=not thread.busy or thread in self._engine.working)

    def _adopt(self, thread_id: str, *, at_once: bool) -> None:
        if thread_id not in self._known:
            self._known.add(thread_id)
            with acting_as_peon():
                self._tasks.spawn(self._run_when_free(thread_id, at_once))

    async def _run_when_free(self, thread_id: str, at_once: bool) -> None:
        (folder := self._store.folder / "loops").mkdir(mode=0o700, exist_ok=True)
        file = folder / thread_id
        try:
            if not at_once:
                await asyncio.sleep(TAKE_OVER_SECONDS)
            while True:
                with contextlib.suppress(BlockingIOError, StoreError), file.open("w") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    await self._run(thread_id)
                    file.unlink(missing_ok=True)
                if not ((thread := await self._engine.thread(thread_id)) and thread.looping):
                    return
                await asyncio.sleep(TAKE_OVER_SECONDS)
        finally:
            self._known.remove(thread_id)

    async def _run(self, thread_id: str) -> None:
        self._held[thread_id] = asyncio.get_running_loop().create_future()
        changed, reviewer_id = self._changed.setdefault(thread_id, asyncio.Event()), ""
        try:
            while True:
                changed.clear()
                thread = await self._engine.thread(thread_id)
                loop = thread.loop if thread else None
                reviewing = loop and not loop.end and loop.stage == "reviewing"
                if reviewer_id and not (loop and reviewing and loop.reviewer_id == reviewer_id):
                    self._changed.pop(reviewer_id)
                    await self._steps().dismiss_reviewer(reviewer_id)
                    reviewer_id = ""
                    continue
                if not (thread and loop and thread.looping):
                    return
                if reviewing:
                    self._changed[reviewer_id := loop.reviewer_id] = changed
                if not await self._take_step(thread):
                    left = (loop.loop_ends_at or 0) - time.time()
                    with contextlib.suppress(TimeoutError):
                        async with asyncio.timeout(min(left, WALL_CLOCK_SECONDS)):
                            await changed.wait()
        finally:
            self._changed.pop(thread_id)
            self._changed.pop(reviewer_id, None)
            self._held.pop(thread_id).set_result(None)

    async def _take_step(self, thread: Thread) -> bool:
        """Take the next step, if there is one. It is abandoned once the loop has moved on."""
        steps, tasks, loop = self._steps(), Tasks(), thread.loop
        if loop is None or (chosen := await steps.choose(thread, loop)) is None:
            return False
        try:
            work = tasks.spawn(steps.prepare(*chosen))
            outdated = tasks.spawn(self._engine.wait_until(thread.id, lambda now: now.loop != loop))
            left = (loop.loop_ends_at or 0) - time.time()
            await asyncio.wait(
                [work, outdated],
                timeout=left if left > 0 else None,
                return_when=asyncio.FIRST_COMPLETED,
            )
        finally:
            await tasks.cancel()
        if not work.cancelled() and (command := work.result()):
            await steps.store(command)
        return True
