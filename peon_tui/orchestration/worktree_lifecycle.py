"""Makes a thread's worktree, and plans its removal."""

from pathlib import Path

from peon_tui.domain.basics import PeonError
from peon_tui.domain.previews import (
    Discard,
    WorktreeLosses,
    WouldLoseWork,
)
from peon_tui.domain.safe_text import pluralise
from peon_tui.domain.state import Thread, Worktree
from peon_tui.git.checkpoints.snapshots import Checkpoint
from peon_tui.git.repository import Checkout
from peon_tui.git.worktrees.lifecycle import losses_in, plan_worktree, require_unlocked
from peon_tui.git.worktrees.relinking import owner_of_stranded
from peon_tui.git.worktrees.trash import trash_for
from peon_tui.orchestration.checkouts import Checkouts, ProjectGone
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.file_operations.runner import FileOperations
from peon_tui.orchestration.file_operations.steps.threads import Dispatch
from peon_tui.orchestration.file_operations.steps.worktrees import (
    AddWorktree,
    RemoveWorktree,
)
from peon_tui.orchestration.notices import notice_for


class WorktreeLifecycle:
    """The part of a worktree's life that turns, forks, races and deletions share."""

    def __init__(
        self,
        engine: OrchestrationEngine,
        checkouts: Checkouts,
        operations: FileOperations,
        home: Path,
    ) -> None:
        self._engine, self._checkouts = engine, checkouts
        self._operations, self._home = operations, home

    async def create(self, thread_id: str, files: Checkpoint | None = None) -> None:
        """Move a thread into a new worktree that holds `files`, or else what HEAD does."""
        thread = await self._engine.existing_thread(thread_id)
        origin = Path(thread.cwd).resolve()
        source = await Checkout.containing(origin)
        # Racers share a title, and a number would not say whose branch is whose.
        title = f"{thread.agent} {thread.title}" if thread.race else thread.title
        # Two projects may share a repository, and so its branches' names.
        lists = (worktree_list(thread), f"worktrees of {source.common_dir}")
        async with self._operations.hold(thread_id, *lists) as hold:
            if (await self._engine.existing_thread(thread_id)).worktree:
                return  # an interrupted attempt got far enough
            start = files.head if files else None
            worktree, commit = await plan_worktree(source, self._home, title, start)
            text = f"Working in a new worktree, on the branch {worktree.branch}."
            if not files and (left := len(await source.uncommitted())):
                text += (
                    f" Uncommitted work in {pluralise(left, 'file')} stays behind in {source.root}."
                )
            notice = notice_for(
                thread_id, text, detail=worktree.path, for_agent=bool(thread.sessions)
            )
            adding = AddWorktree(
                thread_id, source.root, worktree.but(origin=str(origin)), commit, files
            )
            await self._operations.run(
                hold, "new worktree", thread_id, [adding, Dispatch([notice])]
            )

    def names_to_hold(self, thread: Thread) -> list[str]:
        """List what an operation must hold to carry out this thread's `removal`."""
        worktree = thread.worktree
        return [thread.id, *([worktree.path, worktree_list(thread)] if worktree else [])]

    async def removal(self, thread: Thread, *, discard: Discard) -> RemoveWorktree:
        """Plan the step that removes the worktree. Raises `WouldLoseWork` beyond `discard`."""
        worktree = worktree_of(thread)
        home, project = worktree.origin, None
        try:
            project = await self._checkouts.repository(thread, worktree)
        except ProjectGone as gone:
            if not discard and Path(worktree.path).exists():
                raise WouldLoseWork(worktree, WorktreeLosses(unknown=gone.cause)) from gone
            project = await owner_of_stranded(worktree)
        else:
            if discard is not True:
                losses = await losses_in(project, worktree)
                if not _is_within(losses, discard or WorktreeLosses()):
                    raise WouldLoseWork(worktree, losses)
            require_unlocked(project, worktree)
            home = home if Path(home).is_dir() else str(project.root)
        trash = str(trash_for(Path(worktree.path)))
        return RemoveWorktree(thread.id, worktree, project.root if project else None, home, trash)


def _is_within(losses: WorktreeLosses, agreed: WorktreeLosses) -> bool:
    return (
        set(losses.uncommitted) <= set(agreed.uncommitted)
        and set(losses.commits) <= set(agreed.commits)
        and set(losses.ignored) <= set(agreed.ignored)
    )


def worktree_of(thread: Thread) -> Worktree:
    """Return the thread's worktree, or refuse a thread that has none."""
    if thread.worktree is None:
        raise PeonError(f"This thread has no worktree: its changes are already in {thread.cwd}.")
    return thread.worktree


def worktree_list(thread: Thread) -> str:
    """Name the lock that is held to add or remove a worktree: git fails on a half-made one."""
    return f"worktrees of {thread.project}"
