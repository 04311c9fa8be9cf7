"""Names the tree that a check judges, and finds the thread's edits to its tests."""

from pathlib import Path

from peon_tui.domain.checks import CheckEdit
from peon_tui.domain.diff import Change, combined
from peon_tui.domain.safe_text import storable
from peon_tui.domain.state import Thread
from peon_tui.git.checkpoints.manager import Checkpoints
from peon_tui.git.landing import merging
from peon_tui.git.landing.committing import as_if_committed
from peon_tui.git.landing.landing_tree import changes_between
from peon_tui.orchestration.checkouts import Checkouts
from peon_tui.store.notes import Note
from peon_tui.store.store import Store

_MADE_BY_CHECKS = Note("files that checks made", list[str])


class CheckedFiles:
    """A worktree's tree is the one that would land. Any other folder's is a checkpoint."""

    def __init__(self, store: Store, checkpoints: Checkpoints, checkouts: Checkouts) -> None:
        self._store, self._checkpoints, self._checkouts = store, checkpoints, checkouts

    async def tree(self, thread: Thread) -> str:
        """Name the thread's present files. Raises `FolderError` where git cannot."""
        if not thread.worktree:
            return (await self._checkpoints.take(Path(thread.cwd))).tree
        checkout = await self._checkpoints.checkout(Path(thread.worktree.path))
        return await checkout.git.text("rev-parse", f"{await as_if_committed(checkout)}^{{tree}}")

    async def is_only_output(self, thread: Thread, before: str, after: str) -> bool:
        """Say whether all that changed during a check is files that checks made, like reports."""
        changes = await self._changes(thread, before, after)
        made = set(await _MADE_BY_CHECKS.read(self._store, thread.id) or ())
        made |= {storable(change.path) for change in changes if change.kind == "added"}
        await _MADE_BY_CHECKS.write(self._store, thread.id, sorted(made))
        return all(storable(change.old_path) in made for change in changes)

    async def edits(self, thread: Thread, command: str) -> tuple[CheckEdit, ...]:
        """List what the thread has done to the tests and to the check."""
        from peon_tui.git.landing.check_edits import check_edits_in

        # A racer's worktree began with the user's uncommitted work, which is not its own.
        if thread.worktree and not thread.race:
            project = await self._checkouts.repository(thread, thread.worktree)
            checkout = await self._checkpoints.checkout(Path(thread.worktree.path))
            _, tip = await merging.base_of(project, thread.worktree)
            fork = await checkout.git.text(
                "merge-base", tip, work := await as_if_committed(checkout)
            )
            changes = await changes_between(checkout, fork, work)
            return await check_edits_in(checkout.git, changes, command)
        history = await self._checkouts.history(thread)
        delta = combined(step.delta for step in await history.steps())
        changes = await history.objects.changes_of(delta)
        return await check_edits_in(history.objects.git, changes, command)

    async def _changes(self, thread: Thread, old: str, new: str) -> list[Change]:
        if not thread.worktree:
            return await (await self._checkpoints.objects(Path(thread.cwd))).changes(old, new)
        checkout = await self._checkpoints.checkout(Path(thread.worktree.path))
        return await changes_between(checkout, old, new)
