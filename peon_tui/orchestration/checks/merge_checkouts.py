"""Makes and removes the temporary checkout in which the merge queue runs a check.

It is a new worktree of the merged result. So the verdict owes nothing to files that will not land,
and what the check writes reaches nobody's folder.
"""

import asyncio
from pathlib import Path

from peon_tui.domain.checks import MergeCandidate
from peon_tui.domain.state import Thread, Worktree
from peon_tui.git.errors import file_errors
from peon_tui.git.repository import Checkout
from peon_tui.git.worktrees import worktree_setup
from peon_tui.git.worktrees.lifecycle import add_worktree, unregister_worktree
from peon_tui.git.worktrees.trash import delete_folder
from peon_tui.orchestration.checkouts import Checkouts, worktree_of
from peon_tui.orchestration.file_operations.runner import FileOperations
from peon_tui.orchestration.worktree_lifecycle import worktree_list


class MergeCheckouts:
    """A thread has at most one. Its folder is made first and deleted last, to outlast a crash."""

    def __init__(self, checkouts: Checkouts, operations: FileOperations, home: Path) -> None:
        self._checkouts, self._operations, self._home = checkouts, operations, home

    def exists(self, thread: Thread) -> bool:
        return (self._home / thread.id).exists()

    def root(self, thread: Thread) -> Path:
        return Path(self._worktree(thread).path)

    async def make(self, thread: Thread, candidate: MergeCandidate) -> Path:
        """Check out the candidate, with the submodules and ignored files of a new worktree."""
        source = await self._checkouts.repository(thread, worktree_of(thread))
        worktree = self._worktree(thread)
        with file_errors():
            self._home.mkdir(mode=0o700, exist_ok=True)
            (self._home / thread.id).mkdir(mode=0o700, exist_ok=True)
        async with self._operations.hold(*_lists(thread, source)):
            await add_worktree(source, worktree, candidate.commit, hooks=thread.mode != "sandbox")
        await worktree_setup.clone_submodules(source.root, root := Path(worktree.path))
        await worktree_setup.copy_included(source, root)
        return root

    async def remove(self, thread: Thread) -> None:
        """Remove it, or whatever is left of it."""
        worktree = self._worktree(thread)
        await asyncio.to_thread(delete_folder, Path(worktree.path))
        if thread.worktree:
            source = await self._checkouts.repository(thread, thread.worktree)
            async with self._operations.hold(*_lists(thread, source)):
                await unregister_worktree(source, worktree)
        await asyncio.to_thread(delete_folder, self._home / thread.id)

    def _worktree(self, thread: Thread) -> Worktree:
        name = f"peon-check-{thread.id}"
        path = self._home.resolve() / thread.id / name
        return Worktree(path=str(path), branch=name, base="", origin=thread.project)


def _lists(thread: Thread, source: Checkout) -> tuple[str, str]:
    return worktree_list(thread), f"worktrees of {source.common_dir}"
