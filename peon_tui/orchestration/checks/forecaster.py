"""Keeps each thread's conflicts, landing state and stale verdict true to its files.

It works in the background, after a turn has been closed or an operation has changed files, so no
turn waits for it. What it has worked out is stored, so no process repeats that for the same trees.
A process that is ending looks only at the threads that it changed. It leaves a note, and an open
window or the next `peon status` compares the others.
"""

# Only worktrees need this, so Python 3.15 and later load it at its first use.
__lazy_modules__ = ["peon_tui.git.landing.merging"]

import asyncio
import contextlib
import itertools
import logging
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from peon_tui.config import ConfigError
from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import CompareCheck, RecordForecast
from peon_tui.domain.landing import ConflictForecast, Landing
from peon_tui.domain.state import Thread
from peon_tui.git.checkpoints.manager import Checkpoints
from peon_tui.git.errors import FolderError
from peon_tui.git.landing import forecasts
from peon_tui.git.landing.merging import base_of
from peon_tui.git.repository import Checkout
from peon_tui.orchestration.checkouts import Checkouts, worktree_of
from peon_tui.orchestration.checks.forecast_triggers import UNFINISHED
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.file_operations.locks import Locks
from peon_tui.orchestration.projects import Projects
from peon_tui.processes.watchdog import ProcessTree
from peon_tui.store.notes import Note
from peon_tui.store.store import Store
from peon_tui.tasks import Tasks

log = logging.getLogger(__name__)

CLOSING_SECONDS = 3
"""The most that a process waits, as it ends, for a look at the threads that it changed."""
MOST_PATHS = 20


@dataclass(frozen=True)
class _Work:
    """What was last worked out about a worktree."""

    folder: str
    snapshot: forecasts.WorkSnapshot
    base: forecasts.BaseComparison
    landing: Landing | None


_WORK = Note("forecast", _Work)
_PAIRS = Note("conflicts between commits", dict[str, list[str]])


class Forecaster:
    """Looks at a thread after each operation, and each commit that `outdates_forecast`."""

    def __init__(
        self,
        engine: OrchestrationEngine,
        store: Store,
        projects: Projects,
        checkpoints: Checkpoints,
        checkouts: Checkouts,
    ) -> None:
        self._engine, self._store, self._projects = engine, store, projects
        self._checkpoints, self._checkouts = checkpoints, checkouts
        self._locks, self._tasks = Locks(store.folder / "forecasts"), Tasks()
        self._due: set[str] = set()
        self._working = self._closed = False

    def look_at(self, thread_id: str) -> None:
        """Update, in the background, all that follows from this thread's files having changed."""
        self._due.add(thread_id)
        if not (self._working or self._closed):
            self._working = True
            self._tasks.spawn(self._work())

    async def update(self, project: str, changed: Collection[str] | None = None) -> None:
        """Update a project's threads now. Only the `changed` worktrees are read, or else all."""
        wanted = await self._store.threads_to_forecast(project)
        # A repository's own git configuration can run commands.
        if not (wanted and await self._projects.is_trusted(project)):
            await self._note_unfinished(project, False)
            return
        tree = ProcessTree()
        try:
            async with self._locks.holding([project], tree, lambda: None):
                await self._note_unfinished(project, not await self._update(project, changed))
        finally:
            tree.release()

    async def catch_up(self) -> None:
        """Finish the forecasts that a process left as it ended. They stay as they are on error."""
        for project in await UNFINISHED.scopes(self._store):
            with contextlib.suppress(PeonError, ConfigError):
                await self.update(project, ())

    async def close(self) -> None:
        """Finish with the threads that changed, as this may be a command that ends with a turn."""
        self._closed = True
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._tasks.finish(), CLOSING_SECONDS)
        await self._tasks.cancel()

    async def _note_unfinished(self, project: str, unfinished: bool) -> None:
        if unfinished != bool(await UNFINISHED.read(self._store, project)):
            await UNFINISHED.write(self._store, project, unfinished or None)

    async def _work(self) -> None:
        try:
            while due := self._due:
                self._due = set()
                threads = [await self._engine.thread(thread_id) for thread_id in due]
                for project in {thread.project for thread in threads if thread}:
                    try:
                        await self.update(project, due)
                    except (PeonError, ConfigError) as error:
                        log.info("No forecast for %s: %s", project, error)
        finally:
            self._working = False

    async def _update(self, project: str, changed: Collection[str] | None) -> bool:
        """Return whether all was compared, which it may not be if the process is ending."""
        whole = True
        ids = await self._store.threads_to_forecast(project)
        threads = [thread for id in ids if (thread := await self._store.thread(id))]
        trees: dict[str, str] = {}
        bases: dict[tuple[str, str], tuple[Checkout, str]] = {}
        groups: dict[tuple[Checkout, str], list[tuple[Thread, _Work]]] = defaultdict(list)
        for thread in threads:
            look = (changed is None or thread.id in changed) and not thread.turn
            tree = ""
            if self._closed and thread.worktree and not look:
                whole = False
                continue
            try:
                if worktree := thread.worktree:
                    if (key := (worktree.origin, worktree.base)) not in bases:
                        source = await self._checkouts.repository(thread, worktree)
                        bases[key] = source, (await base_of(source, worktree))[1]
                    if work := await self._work_of(thread, *bases[key], look=look):
                        groups[bases[key][0], worktree.base].append((thread, work))
                        tree = work.snapshot.tree
                elif look or (thread.check and not thread.check.stale):
                    # Threads share such a folder, and merges change it.
                    if thread.cwd not in trees:
                        trees[thread.cwd] = (await self._checkpoints.take(Path(thread.cwd))).tree
                    tree, look = trees[thread.cwd], True
            except (FolderError, OSError) as error:
                log.info("No forecast for thread %s: %s", thread.id, error)
                await _WORK.write(self._store, thread.id, None)
                await self._record(thread, thread.landing, [])
            if look and (check := thread.check) and check.tree:
                await self._engine.dispatch(
                    CompareCheck(
                        thread_id=thread.id, index=check.index, turn=thread.turns, tree=tree
                    )
                )
        known, pairs = await _PAIRS.read(self._store, project) or {}, dict[str, list[str]]()
        for (source, _), group in groups.items():
            whole &= await self._forecast(source, group, known, pairs, whole=whole)
        if (pairs := pairs if whole else known | pairs) != known:
            await _PAIRS.write(self._store, project, pairs or None)
        return whole

    async def _work_of(
        self, thread: Thread, source: Checkout, tip: str, *, look: bool
    ) -> _Work | None:
        folder, last = worktree_of(thread).path, await _WORK.read(self._store, thread.id)
        last = last if last and last.folder == folder else None
        snapshot = last.snapshot if last else None
        if look or not (last or thread.turn):
            checkout = await self._checkpoints.checkout(Path(folder))
            snapshot = await forecasts.snapshot_work(checkout, snapshot)
        if snapshot is None:
            return None
        if last and (last.base.commit, last.base.tip) == (snapshot.commit, tip):
            work = _Work(folder, snapshot, last.base, last.landing)
        else:
            base = await forecasts.compare_with_base(source, snapshot.commit, tip)
            work = _Work(folder, snapshot, base, _landing(snapshot, base, last))
        if work != last:
            await _WORK.write(self._store, thread.id, work)
        return work

    async def _forecast(
        self,
        source: Checkout,
        group: Sequence[tuple[Thread, _Work]],
        known: dict[str, list[str]],
        pairs: dict[str, list[str]],
        *,
        whole: bool,
    ) -> bool:
        """Record the conflicts among threads of one base. `pairs` gets each merge that is tried.

        Unless the group is `whole`, and all its merges get tried, those between threads stay as
        they were, and it returns False.
        """
        found: dict[str, list[ConflictForecast]] = defaultdict(list)
        for thread, work in group:
            if paths := sorted({*work.base.conflicts, *work.snapshot.unresolved}):
                found[thread.id].append(ConflictForecast(paths=tuple(paths[:MOST_PATHS])))
        for (one, ours), (other, theirs) in await asyncio.to_thread(_may_conflict, group):
            commits = sorted([ours.snapshot.commit, theirs.snapshot.commit])
            if (key := " ".join(commits)) not in known:
                if self._closed:
                    whole = False
                    break
                try:
                    pairs[key] = await forecasts.conflicts_between(source, *commits)
                except FolderError:
                    # git has pruned one of the commits, so the next forecast makes both anew.
                    for thread in (one, other):
                        await _WORK.write(self._store, thread.id, None)
                    continue
            paths = pairs.setdefault(key, known.get(key, []))
            if ours.base.fork != theirs.base.fork:
                # The later one holds commits of the base, whose conflicts are not its own.
                paths = sorted(set(paths) - {*ours.base.conflicts, *theirs.base.conflicts})
            if shown := tuple(paths[:MOST_PATHS]):
                found[one.id].append(ConflictForecast(paths=shown, thread_id=other.id))
                found[other.id].append(ConflictForecast(paths=shown, thread_id=one.id))
        if not whole:
            for thread, _ in group:
                found[thread.id] = [each for each in found[thread.id] if not each.thread_id]
                found[thread.id] += [each for each in thread.conflicts if each.thread_id]
        await asyncio.gather(*(self._record(t, work.landing, found[t.id]) for t, work in group))
        return whole

    async def _record(
        self, thread: Thread, landing: Landing | None, conflicts: Sequence[ConflictForecast]
    ) -> None:
        if landing is None and thread.landing == "merged":
            landing = "merged"
        if (landing, tuple(conflicts)) != (thread.landing, thread.conflicts):
            forecast = RecordForecast(
                thread_id=thread.id, conflicts=tuple(conflicts), landing=landing, was=thread.landing
            )
            await self._engine.dispatch(forecast)


def _landing(
    snapshot: forecasts.WorkSnapshot, base: forecasts.BaseComparison, last: _Work | None
) -> Landing | None:
    """Tell work that the base has taken, by whatever means, from work that was undone."""
    if not base.adds_nothing:
        return "unmerged"
    taken = last and last.landing and last.snapshot.tree == snapshot.tree
    return "merged" if base.paths or taken else None


def _may_conflict(
    group: Sequence[tuple[Thread, _Work]],
) -> list[tuple[tuple[Thread, _Work], tuple[Thread, _Work]]]:
    """Pair the unmerged threads that changed the same files. Of a race, only one will be kept."""
    live = [(thread, work) for thread, work in group if work.landing == "unmerged"]
    return [
        ((one, ours), (other, theirs))
        for (one, ours), (other, theirs) in itertools.combinations(live, 2)
        if not (one.race and one.race == other.race) and forecasts.overlap(ours.base, theirs.base)
    ]
