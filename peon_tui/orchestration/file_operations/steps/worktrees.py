"""The steps that make, merge and remove a worktree."""

import asyncio
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Literal

from peon_tui.domain import commands as cmd
from peon_tui.domain.diff import Delta, inverse
from peon_tui.domain.state import Thread, Worktree
from peon_tui.git.checkpoints.snapshots import Checkpoint
from peon_tui.git.errors import file_errors
from peon_tui.git.landing import merging
from peon_tui.git.repository import Checkout
from peon_tui.git.restore import Conflict, plan_changes, write_files
from peon_tui.git.worktrees.file_times import backdate_newest_files
from peon_tui.git.worktrees.lifecycle import add_worktree, drop_unlinked_record, unregister_worktree
from peon_tui.git.worktrees.trash import changed_since, delete_folder
from peon_tui.git.worktrees.worktree_setup import clone_submodules
from peon_tui.orchestration.file_operations.steps.base import (
    BaseStep,
    OperationAbandoned,
    StepContext,
)
from peon_tui.orchestration.notices import notice_for
from peon_tui.orchestration.projects import Projects
from peon_tui.orchestration.reviews import Reviews
from peon_tui.orchestration.teardown import stop_shell_runs, tear_down


@dataclass(frozen=True)
class AddWorktree(BaseStep):
    """Makes a worktree at `commit`, gives it `files`, and moves the thread there."""

    rolls_back: ClassVar[bool] = True
    thread_id: str
    source: Path
    worktree: Worktree
    commit: str
    files: Checkpoint | None
    changes: Delta = field(default_factory=dict)
    """The thread's own changes, which it brings along."""
    type: Literal["add worktree"] = "add worktree"

    async def apply(self, context: StepContext) -> None:
        checkpoints, root = context.checkpoints, Path(self.worktree.path)
        thread = await context.engine.thread(self.thread_id)
        source, hooks = (
            await checkpoints.checkout(self.source),
            not thread or thread.mode != "sandbox",
        )
        await add_worktree(source, self.worktree, self.commit, hooks=hooks)
        await backdate_newest_files(await checkpoints.checkout(root))
        delta = self.changes
        if self.files:
            await clone_submodules(self.source, root)
            delta = inverse(await checkpoints.since(self.files, root))
        if delta:
            objects = await checkpoints.objects(root)
            if (plan := await plan_changes(objects, root, [delta])).conflicts:
                raise Conflict(plan.conflicts)
            await write_files(objects, plan)
        cwd = root / Path(self.worktree.origin).relative_to(self.source)
        with file_errors():
            cwd.mkdir(parents=True, exist_ok=True)
        move = cmd.MoveThread(thread_id=self.thread_id, cwd=str(cwd), worktree=self.worktree)
        await context.dispatch(move, required=True)

    async def recover(self, context: StepContext) -> None:
        await context.engine.flush()
        thread = await context.engine.thread(self.thread_id)
        if thread and thread.worktree == self.worktree:
            return
        source = await Checkout.containing(self.source) if self.source.is_dir() else None
        if source and await source.tip_of(self.worktree.branch) not in (None, self.commit):
            raise OperationAbandoned(
                f"The worktree was not made, and {self.worktree.branch} is in use."
            )
        await asyncio.to_thread(delete_folder, Path(self.worktree.path))
        if source:
            drop_unlinked_record(source, self.worktree)
            await unregister_worktree(source, self.worktree)
            await context.checkpoints.forget_folder(self.source, Path(self.worktree.path))
        raise OperationAbandoned("The worktree was not made.")


@dataclass(frozen=True)
class GivePorts(BaseStep):
    """Gives a new worktree its ports."""

    thread_id: str
    type: Literal["give ports"] = "give ports"

    async def apply(self, context: StepContext) -> None:
        if thread := await context.engine.thread(self.thread_id):
            await context.ports.assign(thread)


@dataclass(frozen=True)
class RemoveWorktree(BaseStep):
    """Moves a worktree aside in one step, drops its branch, and moves its threads out."""

    thread_id: str
    worktree: Worktree
    project: Path | None
    """The checkout that knows of it, unless that has gone."""
    home: str
    trash: str
    required: bool = True
    """Whether to abandon the operation if the worktree must stay. Otherwise its thread is told."""
    type: Literal["remove worktree"] = "remove worktree"

    def folders_to_delete(self) -> list[str]:
        return [self.trash]

    async def apply(self, context: StepContext) -> None:
        if reason := await self._move_aside(context):
            text = f"The worktree {self.worktree.path} was not removed: {reason}."
            if context.interrupted or not self.required:
                await context.warn(self.thread_id, text)
            if self.required:
                raise OperationAbandoned(text)
            return
        if self.project and self.project.is_dir():
            project = await context.checkpoints.checkout(self.project)
            await unregister_worktree(project, self.worktree)
            await context.checkpoints.forget_folder(self.project, Path(self.worktree.path))
        if owner := await context.engine.thread(self.thread_id):
            guests = await context.checkouts.guests_in(self.worktree, owner)
            threads = {each.id: each for each in (owner, *guests)}.values()
            await context.dispatch(
                *(c for each in threads for c in self._commands_to_move_out(each))
            )
            if not owner.race:
                reviews = Reviews(
                    context.engine, context.store, context.checkpoints, context.checkouts
                )
                await reviews.recount(owner.id)

    async def _move_aside(self, context: StepContext) -> str:
        """Rename the worktree to its trash name. If it has to stay, return the reason."""
        folder = Path(self.worktree.path)
        if not folder.exists():
            return ""
        if context.interrupted and await asyncio.to_thread(changed_since, folder, context.began):
            return "its files have changed since the removal was interrupted"
        await self._end_its_programs(context)
        try:
            folder.rename(self.trash)
        except OSError as error:
            return f"it could not be moved ({error.strerror})"
        return ""

    async def _end_its_programs(self, context: StepContext) -> None:
        path = self.worktree.path
        await stop_shell_runs(context.engine, await context.store.live_threads(), path)
        owner = await context.engine.thread(self.thread_id)
        projects = Projects(context.store)
        if owner and (warning := await tear_down(projects, context.sandboxes, owner, path)):
            await replace(context, key=f"{context.key}.teardown").warn(owner.id, warning)

    def _commands_to_move_out(self, thread: Thread) -> list[cmd.Command]:
        if thread.id != self.thread_id and (own := thread.worktree):
            base = self.worktree.base if own.base == self.worktree.branch else own.base
            own = own.but(origin=self.home, base=base)
            return [cmd.MoveThread(thread_id=thread.id, cwd=thread.cwd, worktree=own)]
        text = f"The worktree has been removed. This thread now works in {self.home}."
        move = cmd.MoveThread(thread_id=thread.id, cwd=self.home, worktree=None)
        shown = f"Removed the worktree. This thread now works in {Path(self.home).name}/."
        return [notice_for(thread.id, text, for_agent=True, shown=shown), move]


@dataclass(frozen=True)
class MergeBase(BaseStep):
    """Merges the base into a worktree whose work is all committed."""

    rolls_back: ClassVar[bool] = True
    merge: merging.BaseMerge
    attached: bool
    type: Literal["merge base"] = "merge base"

    async def apply(self, context: StepContext) -> None:
        await self.merge.run(attached=self.attached)

    async def recover(self, context: StepContext) -> None:
        if await self.merge.roll_back(context.began):
            raise OperationAbandoned("Nothing was merged.")


@dataclass(frozen=True)
class AdvanceBase(BaseStep):
    """Fast-forwards the base branch, and the files where it is checked out."""

    rolls_back: ClassVar[bool] = True
    advance: merging.FastForward
    attached: bool
    type: Literal["advance base"] = "advance base"

    async def apply(self, context: StepContext) -> None:
        await self.advance.run(attached=self.attached)

    async def recover(self, context: StepContext) -> None:
        if await self.advance.roll_back(context.began):
            raise OperationAbandoned("Nothing was merged.")
