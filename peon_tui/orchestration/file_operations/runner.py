"""Holds checkouts, runs operations in them, and finishes those that a crash left halfway."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
import time
from collections.abc import AsyncIterator, Callable, Collection, Coroutine, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from peon_tui.domain.basics import AlreadyFinished, PeonError
from peon_tui.domain.previews import undeleted_text
from peon_tui.domain.state import Thread
from peon_tui.git.errors import FolderError
from peon_tui.git.programs import started_in
from peon_tui.git.worktrees.trash import delete_folder
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.file_operations.journal import FileOperation, Journal, JournalRecord
from peon_tui.orchestration.file_operations.locks import LockBusy, Locks, end_programs
from peon_tui.orchestration.file_operations.steps.base import OperationAbandoned, StepContext
from peon_tui.orchestration.listeners import Listeners
from peon_tui.orchestration.ports import Ports
from peon_tui.processes.watchdog import ProcessTree
from peon_tui.store.attachments import Attachments
from peon_tui.store.store import Store

if TYPE_CHECKING:
    from peon_tui.git.checkpoints.manager import Checkpoints
    from peon_tui.orchestration.checkouts import Checkouts
    from peon_tui.orchestration.file_operations.steps.union import OperationStep
    from peon_tui.orchestration.sandboxes import Sandboxes

log = logging.getLogger(__name__)

SLOW_WAIT_SECONDS = 0.5
UNREPORTED_SECONDS = 7 * 24 * 60 * 60


@dataclass
class CheckoutHold:
    """A lock on threads and checkouts. While it lasts, turns and other operations there wait."""

    names: frozenset[str]
    tree: ProcessTree
    records: list[JournalRecord] = field(default_factory=list)
    undeleted: list[str] = field(default_factory=list)
    """Once the hold has ended, the folders that its operations could not delete."""
    began: float = field(default_factory=time.time)

    async def end_programs(self) -> None:
        await end_programs(self.tree.environment, self.names, self.began)


class FileOperations:
    def __init__(
        self,
        engine: OrchestrationEngine,
        store: Store,
        checkpoints: Checkpoints,
        checkouts: Checkouts,
        attachments: Attachments,
        sandboxes: Sandboxes,
        home: Path,
    ) -> None:
        self._engine, self._checkouts = engine, checkouts
        self.ports = Ports(engine, store, self.hold)
        self._new_context = partial(
            StepContext, engine, store, checkpoints, checkouts, attachments, sandboxes, self.ports
        )
        self._locks, self._journal = Locks(home / "holds"), Journal(home)
        self._finishing: set[asyncio.Task[None]] = set()
        self._on_release: dict[str, list[Callable[[], object]]] = {}
        self.waits: Listeners[[]] = Listeners()
        """Listeners that are told when a hold has waited a while for another."""
        self.changes: Listeners[[str]] = Listeners()
        """Listeners that are given the thread's id after each operation."""

    @contextlib.asynccontextmanager
    async def hold(
        self, *names: str | Path, within: CheckoutHold | None = None
    ) -> AsyncIterator[CheckoutHold]:
        """Hold threads by their ids and checkouts by their roots, with nothing left halfway there.

        A hold `within` another adds to it for a while.
        """
        wanted = frozenset(map(str, names)) - (within.names if within else frozenset())
        while True:
            async with self._locked(wanted, self._slow_wait_notifier(), within) as hold:
                unfinished = self._unfinished(wanted)
                if not unfinished:
                    yield hold
                    break
            await self._resume(unfinished[0].operation, self._slow_wait_notifier())
        for record in hold.records:
            hold.undeleted += await self._empty_trash(record)
        # Last of all: until its caller has the result, a repeated command must find the record.
        for record in hold.records:
            record.remove()

    @contextlib.asynccontextmanager
    async def hold_resting(
        self, thread_id: str, action: str, *also: str | Path
    ) -> AsyncIterator[tuple[CheckoutHold, Thread]]:
        """Hold a thread and its checkout, and refuse while a turn runs there."""
        await self._engine.wait_until(thread_id, lambda thread: not thread.clearing_check)
        while True:
            root = await self._checkouts.root_of(await self._engine.existing_thread(thread_id))
            async with self.hold(thread_id, root, *also) as hold:
                thread = await self._engine.existing_thread(thread_id)
                if await self._checkouts.root_of(thread) == root:
                    await self._checkouts.require_rest(root, action)
                    yield hold, thread
                    return

    def when_not_held(self, thread_id: str, action: Callable[[], object]) -> None:
        """Call `action` now or, if this process holds the thread, as soon as that hold ends."""
        if thread_id in self._on_release:
            self._on_release[thread_id].append(action)
        else:
            action()

    async def run(
        self,
        hold: CheckoutHold,
        command: str,
        thread_id: str,
        steps: Sequence[OperationStep],
        turns: Sequence[int] = (),
    ) -> None:
        self._forget_unreported(thread_id)
        trash = [folder for step in steps for folder in step.folders_to_delete()]
        operation = FileOperation(command, thread_id, sorted(hold.names), len(steps), turns, trash)
        record = self._journal.begin(operation, steps)
        context = self._context(record)
        if (first := steps[0]).rolls_back:
            try:
                await first.apply(context)
            except BaseException:
                await self._uninterrupted(self._roll_back_or_finish(record, steps, hold))
                raise
            record.advance()
        try:
            await self._uninterrupted(self._complete(record, steps, context))
        except OperationAbandoned:
            raise
        except PeonError as error:
            raise FolderError(
                f"The {command} stopped halfway. {_sentence(error)} "
                "Mend that and ask again: peon will finish it."
            ) from error
        hold.records.append(record)

    async def finish_repeated(self, command: str, thread_id: str, turn: int | None = None) -> None:
        """If this command was interrupted before, finish that and raise `AlreadyFinished`.

        `thread_id` may be the start of an id, whose thread the operation has deleted.
        """

        def earlier() -> list[JournalRecord]:
            return [
                record
                for record in self._journal.records()
                if record.operation.command == command
                if thread_id and record.operation.thread_id.startswith(thread_id)
                if turn is None or turn in record.operation.turns
            ]

        for record in earlier():
            await self._resume(record.operation, self._slow_wait_notifier())
        for record in earlier():
            if record.finished:
                await self._empty_trash(record)
                self.changes.notify(record.operation.thread_id)
                text = f"An earlier {command} was interrupted. It is finished now."
                news = AlreadyFinished(" ".join([text, *record.warnings()]))
                record.remove()
                raise news

    async def recover(self) -> None:
        """Finish whatever dead processes left. What fails is said when its folder is touched."""
        try:
            records = self._journal.records()
        except PeonError:
            log.exception("The journal could not be read")
            return
        for record in records:
            try:
                if not record.finished:
                    await self._resume(record.operation, None)
                    continue
                self._empty_trash_meanwhile(record)
                if record.operation.began < time.time() - UNREPORTED_SECONDS:
                    record.remove()
            except LockBusy:
                continue
            except PeonError:
                log.exception("An operation could not be finished")

    async def is_clear_for(self, thread: Thread) -> bool:
        """Whether nothing is changing the files in which this thread is about to work.

        Its turn is already in the log, so an operation that comes later sees it and refuses.
        """
        names = await self._names_around(thread)
        if clear := self._locks.are_free(names) and not self._unfinished(names):
            self._forget_unreported(thread.id)
        return clear

    async def wait_for(self, thread: Thread) -> None:
        async with self.hold(*await self._names_around(thread)):
            pass

    async def close(self) -> None:
        if self._finishing:
            await asyncio.wait(self._finishing)

    @contextlib.asynccontextmanager
    async def _locked(
        self,
        names: frozenset[str],
        waiting: Callable[[], object] | None,
        within: CheckoutHold | None,
    ) -> AsyncIterator[CheckoutHold]:
        tree = within.tree if within else ProcessTree()
        try:
            async with self._locks.holding(names, tree, waiting):
                # The holder before this one may have been another process.
                await self._engine.flush()
                with self._noting_held(names), started_in(tree):
                    hold = CheckoutHold(names | (within.names if within else frozenset()), tree)
                    try:
                        yield hold
                    except asyncio.CancelledError:
                        await hold.end_programs()
                        raise
        finally:
            if not within:
                tree.release()

    @contextlib.contextmanager
    def _noting_held(self, names: frozenset[str]) -> Iterator[None]:
        actions: list[Callable[[], object]] = []
        self._on_release |= dict.fromkeys(names, actions)
        try:
            yield
        finally:
            for name in names:
                self._on_release.pop(name, None)
            for action in actions:
                action()

    async def _names_around(self, thread: Thread) -> set[str]:
        names = {thread.id, str(await self._checkouts.root_of(thread))}
        # A folder that has been moved aside no longer leads to its checkout's root.
        for record in self._journal.records():
            if not record.finished:
                names.update(filter(Path(thread.cwd).is_relative_to, record.operation.holds))
        return names

    def _unfinished(self, names: Collection[str]) -> list[JournalRecord]:
        records = (record for record in self._journal.records() if not record.finished)
        return [record for record in records if set(record.operation.holds).intersection(names)]

    async def _resume(self, operation: FileOperation, waiting: Callable[[], object] | None) -> None:
        """Finish an interrupted operation. Its record stays, to tell a user who repeats it."""
        async with self._locked(frozenset(operation.holds), waiting, None):
            records = [r for r in self._unfinished(operation.holds) if r.operation == operation]
            for record in records:
                context = replace(self._context(record), interrupted=True)
                try:
                    await self._uninterrupted(self._complete(record, record.steps(), context))
                except OperationAbandoned:
                    return
                except PeonError as error:
                    raise FolderError(
                        f"An earlier {operation.command} stopped halfway, and cannot be finished "
                        f"yet. {_sentence(error)} Mend that and try again. To leave the files as "
                        f"they are instead, delete {record.file}."
                    ) from error
        for record in records:
            await self._empty_trash(record)

    async def _complete(
        self, record: JournalRecord, steps: Sequence[OperationStep], context: StepContext
    ) -> None:
        try:
            for step in steps[record.done :]:
                at_step = replace(context, key=f"{record.operation.id}.{record.done}")
                await (step.recover(at_step) if step.rolls_back else step.apply(at_step))
                record.advance()
        except OperationAbandoned:
            record.remove()
            raise
        self.changes.notify(record.operation.thread_id)

    async def _roll_back_or_finish(
        self, record: JournalRecord, steps: Sequence[OperationStep], hold: CheckoutHold
    ) -> None:
        """Roll the first step back, or do the rest if it was done. The next hold retries."""
        await hold.end_programs()
        try:
            with contextlib.suppress(OperationAbandoned):
                await self._complete(record, steps, self._context(record))
        except PeonError:
            log.exception("A stopped operation could be neither rolled back nor finished")

    async def _uninterrupted(self, work: Coroutine[Any, Any, None]) -> None:
        """Run work to its end despite a cancellation, since its threads would outlive the hold."""
        self._finishing.add(task := asyncio.Task(work))
        task.add_done_callback(self._finishing.discard)
        cancellation = None
        while not task.done():
            try:
                await asyncio.wait([task])
            except asyncio.CancelledError as error:
                cancellation = error
        if cancellation:
            raise cancellation from (None if task.cancelled() else task.exception())
        task.result()

    async def _empty_trash(self, record: JournalRecord) -> list[str]:
        operation, left = record.operation, []
        for folder in operation.trash:
            left += await asyncio.to_thread(delete_folder, Path(folder))
        if left:
            context = replace(self._context(record), key=f"{operation.id}.trash")
            await context.warn(operation.thread_id, undeleted_text(left))
        return left

    def _empty_trash_meanwhile(self, record: JournalRecord) -> None:
        async def empty() -> None:
            with contextlib.suppress(PeonError):
                await self._empty_trash(record)

        if any(map(os.path.exists, record.operation.trash)):
            self._finishing.add(task := asyncio.Task(empty()))
            task.add_done_callback(self._finishing.discard)

    def _forget_unreported(self, thread_id: str) -> None:
        """Drop a thread's finished records, so that asking again starts a new operation."""
        for record in self._journal.records():
            if record.finished and record.operation.thread_id == thread_id:
                self._empty_trash_meanwhile(record)
                record.remove()

    def _context(self, record: JournalRecord) -> StepContext:
        key, began = f"{record.operation.id}.0", record.operation.began
        return self._new_context(key, began, record.warn)

    def _slow_wait_notifier(self) -> Callable[[], None]:
        due: float | None = time.monotonic() + SLOW_WAIT_SECONDS

        def waiting() -> None:
            nonlocal due
            if due and time.monotonic() > due:
                due = None
                self.waits.notify()

        return waiting


def _sentence(error: Exception) -> str:
    return f"{str(error).rstrip('.')}."
