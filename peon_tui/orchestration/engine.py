"""The engine: commands go in, are decided and committed, and only then are published.

One writer task serves every thread. Catching up with other processes, deciding and writing
are one call on the database's thread.
"""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable
from functools import partial
from typing import TypeVar

from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import Command
from peon_tui.domain.events import CheckChanged, Commit, Event, TurnStarted
from peon_tui.domain.rules.decider import decide
from peon_tui.domain.rules.permissions import needs_project_rules
from peon_tui.domain.state import Thread
from peon_tui.orchestration.command_queue import CommandQueue, QueuedCommand
from peon_tui.orchestration.listeners import Listeners
from peon_tui.orchestration.reactor import Reactor
from peon_tui.orchestration.recovery import recover
from peon_tui.store.commit_notifier import CommitNotifier
from peon_tui.store.database import StoreError, as_store_errors
from peon_tui.store.log import EventLog
from peon_tui.store.ownership import Ownership
from peon_tui.store.store import Store
from peon_tui.tasks import Tasks

log = logging.getLogger(__name__)
T = TypeVar("T")

RECOVERY_SECONDS = 1.0


class EngineClosed(PeonError):
    def __init__(self) -> None:
        super().__init__("peon is shutting down, so that was not done.")


class OrchestrationEngine:
    def __init__(self, store: Store) -> None:
        self.read_model: dict[str, Thread] = {}
        """The latest state of each thread that has changed since the engine started."""
        self._store = store
        self._ownership = Ownership(store.folder)
        self._queue = CommandQueue()
        self._reactors: list[Reactor] = []
        self._reactions: Listeners[[Commit]] = Listeners()
        self._subscribers: Listeners[[Commit]] = Listeners()
        self._failures: Listeners[[StoreError, set[str]]] = Listeners()
        self._closing: Listeners[[]] = Listeners()
        self._flushes: list[asyncio.Event] = []
        self._last_flush: asyncio.Event | None = None
        """The flush with which it closes. From then on it takes no commands."""
        self._transaction_lock = asyncio.Lock()
        self._tasks = Tasks()

    def add_reactor(self, reactor: Reactor) -> None:
        self._reactors.append(reactor)
        self._reactions.add(reactor.react)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with as_store_errors(self._store.folder):
            self._notifier = CommitNotifier(self._store.folder / "listeners", self._queue.wake)
        try:
            self._tasks.spawn(self._write_forever())
            await self._recover()
            self._tasks.spawn(self._recover_periodically())
            yield
        finally:
            # A turn that is handed over from now on would start an agent that nothing closes.
            self._reactions = Listeners()
            for reactor in self._reactors:
                await reactor.close()
            self._last_flush = self._request_flush()
            await self._last_flush.wait()
            self._closing.notify()
            with contextlib.suppress(StoreError):
                await self.release(*self._ownership.threads)
            await self._tasks.cancel()
            async with self._transaction_lock:
                self._ownership.abandon()
                self._notifier.close()

    async def dispatch(self, command: Command, *, command_id: str = "") -> list[Event]:
        """Return the command's events once they are committed and published.

        Sent again with the same `command_id`, it does nothing. Raises `EngineClosed`.
        """
        self._require_open()
        done: asyncio.Future[list[Event]] = asyncio.get_running_loop().create_future()
        self._queue.put(QueuedCommand(command, done, command_id))
        return await done

    def post(self, command: Command) -> None:
        """Queue a command, and wait for nothing. Once the engine has closed, it is dropped."""
        if not self._last_flush:
            self._queue.put(QueuedCommand(command))

    async def submit(self, command: Command) -> None:
        """Queue one of a stream of commands, once there is room in the thread's queue."""
        await self._queue.room_for(command.thread_id)
        self._require_open()
        self.post(command)

    async def flush(self) -> None:
        """Wait until all that has been submitted is committed, or has failed."""
        await (self._last_flush or self._request_flush()).wait()

    def subscribe(self, callback: Callable[[Commit], object]) -> Callable[[], None]:
        """Call back on every commit, from any process. Returns the function that unsubscribes."""
        return self._subscribers.add(callback)

    def on_failure(self, callback: Callable[[StoreError, set[str]], object]) -> Callable[[], None]:
        """Call back when the store fails, with the threads whose output it could not record."""
        return self._failures.add(callback)

    async def thread(self, thread_id: str) -> Thread | None:
        if thread := self.read_model.get(thread_id):
            return thread
        stored = await self._store.thread(thread_id)
        return self.read_model.get(thread_id, stored)

    async def existing_thread(self, thread_id: str) -> Thread:
        """Return the thread's latest state, or refuse an id that no thread has."""
        if (thread := await self.thread(thread_id)) is None:
            raise PeonError(f"There is no thread {thread_id}. It may have been deleted.")
        return thread

    async def wait_until(self, thread_id: str, done: Callable[[Thread], object]) -> Thread | None:
        """The first state of the thread that satisfies `done`, or None once it is deleted.

        Raises `EngineClosed` if the engine closes first.
        """
        states: asyncio.Queue[Thread | EngineClosed | None] = asyncio.Queue()

        def on_commit(commit: Commit) -> None:
            if commit.thread_id == thread_id:
                states.put_nowait(commit.thread)

        stop = self.subscribe(on_commit)
        stop_closing = self._closing.add(lambda: states.put_nowait(EngineClosed()))
        if self._last_flush and self._last_flush.is_set():
            states.put_nowait(EngineClosed())
        try:
            thread = await self.thread(thread_id)
            while thread and not done(thread):
                if isinstance(state := await states.get(), EngineClosed):
                    raise state
                thread = state
            return thread
        finally:
            stop()
            stop_closing()

    @property
    def owned(self) -> list[Thread]:
        return [self.read_model[id] for id in self._ownership.threads if id in self.read_model]

    @property
    def working(self) -> list[Thread]:
        """The threads whose turns this process is running."""
        return [thread for thread in self.owned if thread.busy]

    async def claim(self, thread_id: str) -> bool:
        """Take ownership of an idle thread, stored or not, ahead of its next turn."""

        def claim(log: EventLog) -> bool:
            thread = log.thread(thread_id)
            if thread and (thread.busy or thread.background):
                return thread_id in self._ownership
            return self._ownership.claim(thread_id)

        return await self._transact(claim)

    async def release(self, *thread_ids: str) -> bool:
        """Give up ownership of the threads that are idle, and say whether all of them were."""

        def release(log: EventLog) -> bool:
            idle = [id for id in thread_ids if not ((thread := log.thread(id)) and thread.busy)]
            for thread_id in idle:
                self._ownership.release(thread_id)
            return len(idle) == len(thread_ids)

        return not thread_ids or await self._transact(release)

    def _require_open(self) -> None:
        if self._last_flush:
            raise EngineClosed

    def _request_flush(self) -> asyncio.Event:
        self._flushes.append(flushed := asyncio.Event())
        self._queue.wake()
        return flushed

    async def _write_forever(self) -> None:
        while True:
            queued_commands = await self._queue.take()
            flushes, self._flushes = self._flushes, []
            await self._write(queued_commands)
            for flushed in flushes:
                flushed.set()

    async def _write(self, queued_commands: list[QueuedCommand]) -> None:
        try:
            # The writer needs no shield: it is cancelled only after its last command.
            results = await self._commit_then_publish(
                partial(self._decide_all, queued_commands),
                write=bool(queued_commands),
                sync=any(queued.needs_fsync for queued in queued_commands),
            )
        except StoreError as error:
            self._fail(queued_commands, error)
        except Exception as error:
            if len(queued_commands) > 1:
                # The store is sound, so one of these is at fault, and the others must not suffer.
                for queued in queued_commands:
                    await self._write([queued])
            else:
                self._fail(queued_commands, StoreError(f"That could not be stored: {error!r}"))
        else:
            for queued, result in zip(queued_commands, results, strict=True):
                _resolve(queued, result)

    def _fail(self, queued_commands: list[QueuedCommand], failure: StoreError) -> None:
        log.exception("A transaction failed")
        if unrecorded := {
            queued.command.thread_id for queued in queued_commands if not queued.done
        }:
            self._failures.notify(failure, unrecorded)
        for queued in queued_commands:
            _resolve(queued, failure)

    def _decide_all(
        self, queued_commands: list[QueuedCommand], log: EventLog
    ) -> list[list[Event] | Exception]:
        results: list[list[Event] | Exception] = []
        for queued in queued_commands:
            thread_id = queued.command.thread_id
            thread = log.thread(thread_id)
            rules: tuple[str, ...] = ()
            if thread and needs_project_rules(thread, queued.command):
                rules = log.project_rules(thread.project)
            repeated = queued.id and log.has_command(thread_id, queued.id)
            try:
                events = [] if repeated else decide(thread, queued.command, rules)
            except Exception as error:
                results.append(error)
                continue
            if events:
                if queued.id:
                    log.record_command(thread_id, queued.id)
                log.append(thread_id, events)
            if any(isinstance(event, TurnStarted | CheckChanged) for event in events):
                # If another process holds the lock, it will on_commit of the turn and run it.
                self._ownership.claim(thread_id)
            results.append(events)
        return results

    async def _recover_periodically(self) -> None:
        while True:
            await asyncio.sleep(RECOVERY_SECONDS)
            with contextlib.suppress(StoreError):
                await self._recover()

    async def _recover(self) -> None:
        def may_be_abandoned(log: EventLog) -> bool:
            return any(
                id not in self._ownership or ((thread := log.thread(id)) and thread.shell_runs)
                for id in log.live_threads()
            )

        if await self._transact(may_be_abandoned, write=False):
            await self._transact(partial(recover, ownership=self._ownership))

    async def _transact(self, work: Callable[[EventLog], T], *, write: bool = True) -> T:
        # What is committed must be published, even if the caller has stopped waiting.
        return await asyncio.shield(self._commit_then_publish(work, write=write))

    async def _commit_then_publish(
        self, work: Callable[[EventLog], T], *, write: bool, sync: bool = False
    ) -> T:
        async with self._transaction_lock:
            owned = set(self._ownership.threads)
            try:
                result, commits = await self._store.transact(work, write=write, sync=sync)
            except BaseException:
                for thread_id in set(self._ownership.threads) - owned:
                    self._ownership.release(thread_id)
                raise
            if write and commits:
                self._notifier.notify_others()
            for commit in commits:
                self._publish(commit)
            return result

    def _publish(self, commit: Commit) -> None:
        if commit.thread:
            self.read_model[commit.thread_id] = commit.thread
        else:
            self.read_model.pop(commit.thread_id, None)
        if commit.thread_id in self._ownership:
            self._reactions.notify(commit)
        self._subscribers.notify(commit)


def _resolve(queued: QueuedCommand, result: list[Event] | Exception) -> None:
    if queued.done is None or queued.done.done():
        if isinstance(result, Exception):
            log.warning("%s was not carried out", queued.command.type, exc_info=result)
    elif isinstance(result, Exception):
        queued.done.set_exception(result)
    else:
        queued.done.set_result(result)
