"""Does the work that the log says is due later, such as continuing a turn after a rate limit.

Every window and `peon serve` keeps the timers. So each kind of work begins with a command that
names the time it was due at, and the decider lets only the first such command through.
"""

import asyncio
import contextlib
import fcntl
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from peon_tui.domain.basics import PeonError
from peon_tui.domain.events import Commit
from peon_tui.domain.state import Thread
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.store.store import Store
from peon_tui.tasks import Tasks

WALL_CLOCK_SECONDS = 30.0
"""How often a long wait looks at the time. Timers stand still while a laptop sleeps."""


@dataclass(frozen=True)
class WorkKind:
    """One kind of work that can be due in a thread."""

    field: str
    """The name under which a thread's state holds the time, at any depth."""
    due: Callable[[Thread], float | None]
    run: Callable[[str, float], Awaitable[None]]
    """Does the work, given the thread's id and the time. It is repeated until that time changes."""
    outlives_window: Callable[[Thread], bool] = lambda thread: True
    """Whether a process stays in the background for it. Otherwise it waits for the next window."""


@dataclass
class _Timer:
    due: float
    task: asyncio.Task[None]
    outlives_window: bool = False


class DueWork:
    """This process's timers, one for each thread and kind of work that is scheduled."""

    def __init__(
        self, engine: OrchestrationEngine, store: Store, kinds: Sequence[WorkKind]
    ) -> None:
        self._engine, self._store, self._kinds = engine, store, kinds
        self._timers: dict[tuple[str, str], _Timer] = {}
        self._running: set[asyncio.Task[None]] = set()
        self._loading: asyncio.Task[None] | None = None
        self._tasks = Tasks()
        self._closing = contextlib.ExitStack()

    def start(self) -> None:
        """Take up what is scheduled, and what any process schedules from now on."""
        if self._loading is None:
            self._closing.callback(self._engine.subscribe(self._hear))
            self._loading = self._tasks.spawn(self._load())

    async def wait_for_next(self) -> bool:
        """Wait until some work is done or called off, and say whether there was any.

        Only one process stays behind to wait, so for any other there is none.
        """
        if self._loading:
            await asyncio.wait([self._loading])
        if not (timers := [timer.task for timer in self._timers.values() if timer.outlives_window]):
            return False
        with (self._store.folder / "due-work.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            await asyncio.wait(timers, return_when=asyncio.FIRST_COMPLETED)
            if self._running:
                await asyncio.wait(self._running)
        return True

    async def close(self) -> None:
        """Drop the timers. What is scheduled stays in the log, for the next process."""
        self._closing.close()
        await self._tasks.cancel()

    async def _load(self) -> None:
        for kind in self._kinds:
            for thread_id in await self._store.threads_with_time(kind.field):
                self._hear(Commit(thread_id, await self._engine.thread(thread_id), ()))

    def _hear(self, commit: Commit) -> None:
        thread = commit.thread
        for kind in self._kinds:
            key = commit.thread_id, kind.field
            due = kind.due(thread) if thread and not thread.archived else None
            if key in self._timers and self._timers[key].due != due:
                self._timers.pop(key).task.cancel()
            if thread and due is not None:
                if key not in self._timers:
                    self._timers[key] = _Timer(
                        due, self._tasks.spawn(self._wait(kind, key[0], due))
                    )
                self._timers[key].outlives_window = kind.outlives_window(thread)

    async def _wait(self, kind: WorkKind, thread_id: str, due: float) -> None:
        """Go on until the commit that changes the time cancels this, whatever fails meanwhile."""
        while True:
            if (wait := due - time.time()) <= 0:
                # A task of its own, since the work's first command cancels this one.
                self._running.add(work := self._tasks.spawn(_attempt(kind, thread_id, due)))
                work.add_done_callback(self._running.discard)
                await asyncio.wait([work])
            await asyncio.sleep(wait if 0 < wait < WALL_CLOCK_SECONDS else WALL_CLOCK_SECONDS)


async def _attempt(kind: WorkKind, thread_id: str, due: float) -> None:
    with contextlib.suppress(PeonError):
        await kind.run(thread_id, due)
