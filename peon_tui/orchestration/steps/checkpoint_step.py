"""The checkpoints around every turn. When one cannot be taken, the turn runs all the same."""

import asyncio
import contextlib
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from peon_tui.config import ConfigError
from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import IngestProviderEvent, RecordChanges
from peon_tui.domain.diff import Change
from peon_tui.domain.messages import TurnEnd
from peon_tui.domain.provider_events import Activity
from peon_tui.domain.safe_text import storable
from peon_tui.domain.state import Thread
from peon_tui.domain.turns import FileChange
from peon_tui.git.checkpoints.gc import collect_garbage_if_due
from peon_tui.git.checkpoints.manager import Checkpoints
from peon_tui.git.errors import FolderError, NotARepository
from peon_tui.orchestration.checkouts import Checkouts
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.notices import Level, notice_for
from peon_tui.orchestration.projects import Projects
from peon_tui.orchestration.steps.turn_records import record_of_turn
from peon_tui.store.notes import Note
from peon_tui.store.store import Store
from peon_tui.tasks import Tasks

log = logging.getLogger(__name__)

SLOW_SECONDS = 0.5
_UNAVAILABLE = Note("undo unavailable", str)


class CheckpointStep:
    """The `TurnStep` that takes a checkpoint before and after each turn."""

    def __init__(
        self,
        engine: OrchestrationEngine,
        store: Store,
        checkpoints: Checkpoints,
        checkouts: Checkouts,
        projects: Projects,
    ) -> None:
        self._engine, self._store, self._projects = engine, store, projects
        self._checkpoints, self._checkouts = checkpoints, checkouts
        self._prepared: set[str] = set()
        self._collecting: set[Path] = set()
        self._failed: dict[str, int] = {}  # each thread's latest turn to begin with no checkpoint
        self._tasks = Tasks()

    def prepare(self, project: str, cwd: str) -> asyncio.Task[None]:
        """Start a folder's slow first checkpoint while the user is still typing."""
        return self._tasks.spawn(self._prepare(project, cwd))

    async def close(self) -> None:
        await self._tasks.cancel()

    async def before(self, thread: Thread, turn: int) -> None:
        try:
            with self._shown_if_slow(thread.id, turn):
                await self._checkpoints.begin_turn(Path(thread.cwd), thread.id, turn)
        except FolderError as error:
            self._failed[thread.id] = turn
            await self._say_unavailable(thread, error)
        else:
            self._tasks.spawn(self._note_available(thread))
            self._tasks.spawn(self._collect_garbage(Path(thread.cwd)))
        if turn == 1 and thread.mode != "plan":
            await self._mention_neighbours(thread)

    async def after(self, thread: Thread, turn: int) -> None:
        end = thread.unsettled[turn]
        [last] = await self._store.entries(thread.id, end, end + 1)
        if not isinstance(last.message, TurnEnd):
            return  # only a check is being run
        if last.message.summary.changes:
            return  # peon ended during a later step
        if self._failed.pop(thread.id, None) == turn:
            return  # the thread has said so
        try:
            record = await record_of_turn(self._store, self._checkouts, thread, last)
            step = await self._checkpoints.end_turn(Path(thread.cwd), thread.id, turn, record)
        except NotARepository as error:
            if not (thread.wants_worktree or await self._checkouts.is_lost(thread)):
                await self._say_unavailable(thread, error)
            return
        except Exception as error:
            log.exception("A turn's closing checkpoint failed")
            if not (thread.wants_worktree or await self._checkouts.is_lost(thread)):  # it never ran
                await self._say_no_undo(thread, turn, str(error) or type(error).__name__)
            return
        if step is None and last.message.summary.session:
            await self._say_no_undo(thread, turn, "It has no checkpoint from before it began.")
        if step and step.changes:
            changes = await asyncio.to_thread(_line_counts, step.changes)
            command = RecordChanges(thread_id=thread.id, turn=turn, changes=changes)
            await self._engine.dispatch(command)

    async def _prepare(self, project: str, cwd: str) -> None:
        # A repository's own git configuration can run commands.
        with contextlib.suppress(PeonError, ConfigError):
            if cwd not in self._prepared and await self._projects.is_trusted(project):
                self._prepared.add(cwd)
                await self._projects.require_root(project, cwd)
                await self._checkpoints.take(Path(cwd))

    async def _collect_garbage(self, folder: Path) -> None:
        objects = await self._checkpoints.objects(folder)
        if objects.directory not in self._collecting:
            self._collecting.add(objects.directory)
            try:
                await collect_garbage_if_due(objects)
            finally:
                self._collecting.discard(objects.directory)

    @contextlib.contextmanager
    def _shown_if_slow(self, thread_id: str, turn: int) -> Iterator[None]:
        def show(text: str) -> None:
            command = IngestProviderEvent(thread_id=thread_id, turn=turn, event=Activity(text=text))
            self._engine.post(command)

        loop = asyncio.get_running_loop()
        timer = loop.call_later(SLOW_SECONDS, show, "Taking a checkpoint")
        try:
            yield
        finally:
            timer.cancel()
            if loop.time() >= timer.when():
                show("")

    async def _say_no_undo(self, thread: Thread, turn: int, cause: str) -> None:
        await self._engine.dispatch(
            notice_for(thread.id, f"Turn {turn} has no diff or undo. {cause}", "warning")
        )

    async def _note_available(self, thread: Thread) -> None:
        """Forget that undo was unavailable, so that a later failure is reported again."""
        if await _UNAVAILABLE.read(self._store, thread.id):
            await _UNAVAILABLE.write(self._store, thread.id, "")

    async def _say_unavailable(self, thread: Thread, error: FolderError) -> None:
        """Say that undo is unavailable, once for each cause and not at every turn."""
        if await _UNAVAILABLE.read(self._store, thread.id) != str(error):
            await _UNAVAILABLE.write(self._store, thread.id, str(error))
            level: Level = "info" if isinstance(error, NotARepository) else "warning"
            await self._engine.dispatch(
                notice_for(thread.id, f"Undo is unavailable: {error}", level)
            )

    async def _mention_neighbours(self, thread: Thread) -> None:
        if others := [t for t in await self._checkouts.working_in(thread.cwd) if t.id != thread.id]:
            await self._engine.dispatch(
                notice_for(
                    thread.id,
                    f'"{others[0].title}" is working in this folder too, so your edits may '
                    "collide. A worktree gives a thread files of its own.",
                    "warning",
                )
            )


def _line_counts(changes: Sequence[Change]) -> tuple[FileChange, ...]:
    return tuple(
        FileChange(path=storable(c.path), added=c.added, removed=c.removed) for c in changes
    )
