"""Makes a thread's worktree, and plans its removal."""

from dataclasses import replace
from pathlib import Path

from peon_tui.domain.basics import PeonError
from peon_tui.domain.previews import ChosenFiles, RestorePlan
from peon_tui.domain.safe_text import pluralise, some_of
from peon_tui.domain.state import Thread, Worktree, WorktreeStart
from peon_tui.domain.worktree_losses import Discard, WorktreeLosses, WouldLoseWork
from peon_tui.git.checkpoints.snapshots import Checkpoint
from peon_tui.git.landing.own_work import OwnWork, own_work
from peon_tui.git.repository import Checkout
from peon_tui.git.worktrees.lifecycle import losses_in, plan_worktree, require_unlocked
from peon_tui.git.worktrees.relinking import owner_of_stranded
from peon_tui.git.worktrees.starting_point import starting_point
from peon_tui.git.worktrees.trash import trash_for
from peon_tui.orchestration.checkouts import Checkouts, ProjectGone, worktree_of
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.file_operations.runner import FileOperations
from peon_tui.orchestration.file_operations.steps.files import RehomeTurns
from peon_tui.orchestration.file_operations.steps.own_work import Recount, TakeOutOwnWork
from peon_tui.orchestration.file_operations.steps.threads import Dispatch
from peon_tui.orchestration.file_operations.steps.union import OperationStep
from peon_tui.orchestration.file_operations.steps.worktrees import (
    AddWorktree,
    GivePorts,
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

    async def create(
        self,
        thread_id: str,
        files: Checkpoint | None = None,
        *,
        start: WorktreeStart | None = None,
        chosen: ChosenFiles = (),
        at_rest: bool = False,
    ) -> None:
        """Move a thread into a new worktree that holds `files`, or else its own changes.

        With `at_rest`, refuse while any turn runs in the checkout that it leaves.
        """
        thread = await self._engine.existing_thread(thread_id)
        origin = Path(thread.cwd).resolve()
        source = await Checkout.containing(origin)
        # Racers share a title, and a number would not say whose branch is whose.
        title = f"{thread.agent} {thread.title}" if thread.race else thread.title
        start = start or thread.start or WorktreeStart()
        if files and start.base and not await source.tip_of(start.base):
            start = WorktreeStart()  # a fork outlives its original's base
        point = await starting_point(source, start)  # before the hold, since it may fetch
        if files:
            point = replace(point, commit=files.head or "")
        may_have_work = not files and thread.turns > bool(thread.turn)
        # Two projects may share a repository, and so its branches' names.
        names = [thread_id, worktree_list(thread), f"worktrees of {source.common_dir}"]
        if may_have_work:
            names.append(str(source.root))
        async with self._operations.hold(*names) as hold:
            if (thread := await self._engine.existing_thread(thread_id)).worktree:
                return  # an interrupted attempt got far enough
            if at_rest:
                if thread.busy:
                    raise PeonError("This thread is working. Stop it or let it finish first.")
                await self._checkouts.require_rest(source.root, "move these changes")
            worktree, commit = await plan_worktree(source, self._home, title, point)
            if await source.tip_of(worktree.branch):
                raise PeonError(f"The branch {worktree.branch} exists already.")
            worktree, work = worktree.but(origin=str(origin)), OwnWork({}, {}, {})
            if may_have_work:
                work = await self._own_work(thread, source, chosen)
            steps: list[OperationStep] = [
                AddWorktree(thread_id, source.root, worktree, commit, files, work.onto_head),
                GivePorts(thread_id),
            ]
            told = [_where(worktree, point.continues or start.source)]
            left = set() if files else set(await source.uncommitted())
            if work.onto_head:
                steps.append(RehomeTurns(thread_id, Path(worktree.path), source.root))
                told.append(f"This thread's changes to {some_of(work.onto_head)} came along.")
                # Under a running agent, files must not change.
                if any(t.id != thread_id for t in await self._checkouts.working_in(source.root)):
                    told.append(
                        "They are still in the checkout too, as another thread works there."
                    )
                else:
                    plan = RestorePlan(source.root, work.removal, {})
                    steps.append(TakeOutOwnWork(thread_id, plan, keep=origin))
                    left -= {
                        p for p, (old, _) in work.onto_head.items() if work.removal[p][1] == old
                    }
            if left:
                count = pluralise(len(left), "file")
                told.append(f"Uncommitted work in {count} stays behind in {source.root}.")
            notice = notice_for(
                thread_id,
                " ".join(told),
                detail=worktree.path,
                for_agent=bool(thread.sessions),
                shown=" ".join(told).replace(str(source.root), f"{source.root.name}/"),
            )
            steps.append(Dispatch([notice]))
            if not thread.race and (thread.turns > bool(thread.turn) or point.commit):
                steps.append(Recount(thread_id))
            await self._operations.run(hold, "new worktree", thread_id, steps)

    async def _own_work(self, thread: Thread, source: Checkout, chosen: ChosenFiles) -> OwnWork:
        history = await self._checkouts.history(thread)
        work = await own_work(history.objects, source, await history.steps(), chosen)
        for delta in filter(None, (work.onto_head, work.removal)):
            for tree in await history.objects.trees(delta):
                await history.note_shown(tree)
        return work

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


def _where(worktree: Worktree, source: str) -> str:
    text = f"Working in a new worktree, on the branch {worktree.branch}."
    if source:
        merges = f", and merges into {worktree.base}" if worktree.base not in ("", source) else ""
        text += f" It starts from {source}{merges}."
    return text


def _is_within(losses: WorktreeLosses, agreed: WorktreeLosses) -> bool:
    return (
        set(losses.uncommitted) <= set(agreed.uncommitted)
        and set(losses.written) <= set(agreed.written)
        and set(losses.commits) <= set(agreed.commits)
        and set(losses.ignored) <= set(agreed.ignored)
    )


def worktree_list(thread: Thread) -> str:
    """Name the lock that is held to add or remove a worktree: git fails on a half-made one."""
    return f"worktrees of {thread.project}"
