"""Who changed each file in a racer's worktree: its turns, its check, or the user by hand.

Turns have checkpoints, and a note says how the checks left the files that they wrote. Any other
difference is taken for the user's, so a doubt errs toward keeping a file.
"""

import contextlib
import os
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from peon_tui.domain.diff import Change, Delta, combined, delta_of
from peon_tui.domain.race import Race
from peon_tui.domain.state import Thread
from peon_tui.git.checkpoints.large_files import changed_large_files, store_large_files
from peon_tui.git.checkpoints.manager import Checkpoints
from peon_tui.git.checkpoints.snapshots import Checkpoint, changes_between
from peon_tui.git.errors import FolderError
from peon_tui.git.worktrees.worktree_setup import edited_ignored_files, unchanged_in_source
from peon_tui.orchestration.checkouts import Checkouts
from peon_tui.store.notes import Note
from peon_tui.store.store import Store

_LEFT_BY_CHECKS = Note("files as the checks left them", dict[str, str])


@dataclass(frozen=True)
class RacerChanges:
    """A racer's changes since the files that it started with: by its turns, and in all."""

    turns: Delta
    present: Delta
    left_by_checks: dict[str, str] = field(default_factory=dict)
    now: Checkpoint | None = None
    """The worktree's files as they were surveyed, unless it has gone."""
    changes: Sequence[Change] = ()
    """`present`, with its renames found and its lines counted, unless the worktree has gone."""

    def version(self, path: str) -> str:
        """Names what the file holds now."""
        if path not in self.present:
            return "unchanged"
        return new.blob if (new := self.present[path][1]) else "deleted"

    @property
    def strays(self) -> set[str]:
        """The files that are not as the turns left them."""
        turns, present = (
            {(p, new) for p, (_, new) in d.items()} for d in (self.turns, self.present)
        )
        return {path for path, _ in turns ^ present}

    @property
    def by_check(self) -> set[str]:
        return {path for path in self.strays if self.left_by_checks.get(path) == self.version(path)}

    @property
    def by_hand(self) -> set[str]:
        return self.strays - self.by_check

    @property
    def work(self) -> Delta:
        """The present files, less what the checks wrote."""
        by_check = self.by_check
        restored = {path: self.turns[path] for path in by_check & self.turns.keys()}
        # A turn may have found the file edited, so its old version is not always the first.
        for path in restored.keys() & self.present.keys():
            restored[path] = (self.present[path][0], restored[path][1])
        return {p: pair for p, pair in self.present.items() if p not in by_check} | restored


class RacerFiles:
    def __init__(self, store: Store, checkpoints: Checkpoints, checkouts: Checkouts) -> None:
        self._store, self._checkpoints, self._checkouts = store, checkpoints, checkouts

    async def survey(self, racer: Thread) -> RacerChanges:
        """Work out a racer's changes. If its worktree has gone, the checkpoints have its turns'."""
        history = await self._checkouts.history(racer)
        steps = await history.steps()
        if steps and racer.busy and steps[-1].kind == "turn" and not steps[-1].after:
            steps[-1] = await self._checkpoints.so_far(history, steps[-1])
        turns = combined(step.delta for step in steps)
        if not (racer.race and (root := _root(racer))):
            return RacerChanges(turns, turns)
        # The first turn's checkpoint follows the set-up, but a turn stopped during that has none.
        began = next((s.before for s in steps if s.name == "turn-1"), None)
        began = began or await starting_files(self._checkpoints, racer.race, root)
        now = await self._checkpoints.take(root)
        changes = await changes_between(await self._checkpoints.objects(root), began, now)
        left_by_checks = await _LEFT_BY_CHECKS.read(self._store, racer.id) or {}
        return RacerChanges(turns, delta_of(changes), left_by_checks, now, changes)

    async def losses(self, racer: Thread, *, kept: bool) -> set[str]:
        """List the changed files that no turn's checkpoint holds, which would go with the worktree.

        That is its ignored and large files and edits by hand, less those that come along if it is
        `kept`, and the history of any repository that was made there.
        """
        if not (racer.race and (root := _root(racer))):
            return set()
        project = await self._checkpoints.checkout(Path(racer.project))
        checkout = await self._checkpoints.checkout(root)
        survey = RacerChanges({}, {}) if kept else await self.survey(racer)
        large = await self._large_paths(racer.race, root, survey)
        ignored = set(await edited_ignored_files(project, checkout))
        if kept:
            large = {p for p in large if (root / p).exists() and not os.access(root / p, os.R_OK)}
            ignored -= await self._ignored_to_keep(racer) if ignored else set()
        nested = (f"{path}.git" for path in await checkout.uncommitted() if path.endswith("/"))
        return {*large, *ignored, *nested, *survey.by_hand}

    async def _ignored_changes(self, racer: Thread) -> Delta:
        """The agent's own edits to ignored files, such as `.env`. This stores their contents."""
        if not (racer.worktree and (paths := await self._ignored_to_keep(racer))):
            return {}
        source = await self._checkouts.repository(racer, racer.worktree)
        objects = await self._checkpoints.objects(source.root)
        existing = [path for path in paths if os.path.lexists(source.root / path)]
        old = await objects.store_files(source.root, existing)
        new = await objects.store_files(Path(racer.worktree.path), paths)
        return {path: (old.get(path), new[path]) for path in paths}

    async def _ignored_to_keep(self, racer: Thread) -> set[str]:
        """List the ignored files to keep, without those that commands and checks wrote."""
        if not (racer.worktree and (root := _root(racer))):
            return set()
        source = await self._checkouts.repository(racer, racer.worktree)
        checkout = await self._checkpoints.checkout(root)
        if not (edited := set(await edited_ignored_files(source, checkout))):
            return set()
        steps = await (await self._checkouts.history(racer)).steps()
        edited &= {path for step in steps for path in step.edited}
        return unchanged_in_source(source, checkout, edited)

    async def changes_beyond_checkpoints(self, racer: Thread, survey: RacerChanges) -> Delta:
        """The changes to keep that `survey` cannot see, to large and ignored files. Stores them."""
        if not (racer.race and (root := _root(racer))):
            return {}
        objects, checkout = (
            await self._checkpoints.objects(root),
            await self._checkpoints.checkout(root),
        )
        paths = await self._large_paths(racer.race, root, survey)
        history = await self._checkouts.history(racer)
        began = await starting_files(self._checkpoints, racer.race, root)
        if paths and (first := await history.turn(1)):
            began = replace(began, tree=first.before.tree)  # 0.1.0 pinned no starting tree
        ignored = await self._ignored_changes(racer)
        changes = {**ignored, **await store_large_files(objects, checkout, began, paths)}
        if changes:
            for tree in await objects.trees(changes):
                await history.note_shown(tree)
        return changes

    async def _large_paths(self, race: Race, root: Path, survey: RacerChanges) -> set[str]:
        checkout = await self._checkpoints.checkout(root)
        now = survey.now or await self._checkpoints.take(root)
        began = await starting_files(self._checkpoints, race, root)
        return await changed_large_files(checkout, began, now)

    @contextlib.asynccontextmanager
    async def checking(self, racer: Thread) -> AsyncIterator[None]:
        """Note what is written meanwhile as the check's. The check runs even if that fails."""
        before = None
        with contextlib.suppress(FolderError):
            before = await self.survey(racer)
        yield
        with contextlib.suppress(FolderError):
            if before:
                after = await self.survey(racer)
                left = {path: after.version(path) for path in after.strays - before.by_hand}
                await _LEFT_BY_CHECKS.write(self._store, racer.id, left)


async def starting_files(checkpoints: Checkpoints, race: Race, folder: Path) -> Checkpoint:
    """Return the files that a race began with. Where 0.1.0 recorded none, they are the commit's."""
    recorded = Checkpoint(race.files.tree, race.files.head, skipped=frozenset(race.files.skipped))
    return await checkpoints.or_its_commit(recorded, folder)


def _root(racer: Thread) -> Path | None:
    root = Path(racer.worktree.path) if racer.worktree else None
    return root if root and root.is_dir() else None
