"""The steps that operations are made of. They are stored in the journal, so they are plain data.

Most steps go forward: after a crash, `apply` runs again and reaches the same end. A step that runs
the user's hooks cannot be repeated unasked, so it `rolls_back`, and comes first in its operation.
"""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from peon_tui.domain import commands as cmd
from peon_tui.domain.basics import PeonError
from peon_tui.domain.decision import Rejected
from peon_tui.domain.state import Settings, Setup, Thread, Worktree
from peon_tui.orchestration.folders import Folders, notice_for
from peon_tui.orchestration.thread_copies import ThreadCopies
from peon_tui.store.attachments import Attachments
from peon_tui.workspace import merging
from peon_tui.workspace.diff import inverse
from peon_tui.workspace.errors import WorkspaceError, file_errors, some_of
from peon_tui.workspace.furnishing import clone_submodules
from peon_tui.workspace.history import Step
from peon_tui.workspace.repository import Checkout
from peon_tui.workspace.restore import Conflict, Plan, plan_changes, resume_writing, write_files
from peon_tui.workspace.snapshots import Checkpoint
from peon_tui.workspace.trash import changed_since, delete_folder
from peon_tui.workspace.worktrees import add_worktree, unregister_worktree


class Abandoned(PeonError):
    """The operation ends here, having left nothing halfway."""


@dataclass(frozen=True)
class StepContext:
    folders: Folders
    attachments: Attachments
    key: str
    """Names this step of this operation."""
    began: float
    keep_warning: Callable[[str], None]
    interrupted: bool = False
    """The operation is being resumed, so the files may have changed since it was planned."""

    async def dispatch(self, *commands: cmd.Command, required: bool = False) -> None:
        """In one transaction, and only once however often the step is repeated."""
        engine = self.folders.engine
        orders = [
            engine.dispatch(command, command_id=f"{self.key}.{command.type}")
            for command in commands
        ]
        for result in await asyncio.gather(*orders, return_exceptions=True):
            if isinstance(result, Rejected):
                if required:
                    raise Abandoned(str(result))
            elif isinstance(result, BaseException):
                raise result

    async def warn(self, thread_id: str, text: str) -> None:
        """Tell the thread, and also the user who repeats the command."""
        self.keep_warning(text)
        notice = notice_for(thread_id, text, "warning")
        await replace(self, key=f"{self.key}.warning").dispatch(notice)


class _Step:
    rolls_back: ClassVar[bool] = False

    async def apply(self, context: StepContext) -> None:
        raise NotImplementedError

    async def recover(self, context: StepContext) -> None:
        """Return if `apply` got to its end. Otherwise roll it back, and raise `Abandoned`."""
        raise NotImplementedError


@dataclass(frozen=True)
class Dispatch(_Step):
    """Commands to the engine, at most one of a type for each thread."""

    commands: Sequence[cmd.Command]
    required: bool = False
    """If one is rejected, the operation is abandoned. Otherwise it has merely come too late."""
    type: Literal["dispatch"] = "dispatch"

    async def apply(self, context: StepContext) -> None:
        await context.dispatch(*self.commands, required=self.required)


@dataclass(frozen=True)
class RecordReversal(_Step):
    """Adds an undo or a redo to the thread's history, which also keeps both sides' contents."""

    thread_id: str
    step: Step
    type: Literal["record reversal"] = "record reversal"

    async def apply(self, context: StepContext) -> None:
        if not self.step.folder.is_dir():
            raise Abandoned(f"The folder {self.step.folder} no longer exists.")
        history = await context.folders.checkpoints.history(self.step.folder, self.thread_id)
        await history.record(self.step)


@dataclass(frozen=True)
class WriteFiles(_Step):
    thread_id: str
    plan: Plan
    keep: Path
    """A folder that stays even if it is emptied."""
    required: bool = False
    """If a file has to be left out, the operation is abandoned. Otherwise it goes on."""
    type: Literal["write files"] = "write files"

    async def apply(self, context: StepContext) -> None:
        if not self.plan.folder.is_dir():
            raise Abandoned(f"The folder {self.plan.folder} no longer exists.")
        objects = await context.folders.checkpoints.objects(self.plan.folder)
        if not context.interrupted:
            await write_files(objects, self.plan, self.keep)
        elif left := await resume_writing(objects, self.plan, self.keep):
            named = some_of(f"{path} ({reason})" for path, reason in left.items())
            text = f"The interrupted change was not made to {named}."
            await context.warn(self.thread_id, text)
            if self.required:
                raise Abandoned(text)


@dataclass(frozen=True)
class RehomeTurns(_Step):
    """The thread's turns now count as having run in `folder`, so that undo works there."""

    thread_id: str
    folder: Path
    type: Literal["rehome turns"] = "rehome turns"

    async def apply(self, context: StepContext) -> None:
        history = await context.folders.checkpoints.history(self.folder, self.thread_id)
        for step in await history.steps():
            await history.record(replace(step, folder=self.folder))


@dataclass(frozen=True)
class ArchiveCopy(_Step):
    """Copies a conversation into a new, archived thread."""

    thread_id: str
    copy_id: str
    setup: Setup
    type: Literal["archive copy"] = "archive copy"

    async def apply(self, context: StepContext) -> None:
        folders = context.folders
        if not (original := await folders.engine.thread(self.thread_id)):
            raise Abandoned("The thread has been deleted.")
        turns = await folders.store.turns(original.id)
        await ThreadCopies(folders, context.attachments).copy(
            original, turns, turns[-1].number, self.copy_id, self.setup
        )
        await context.dispatch(
            cmd.UpdateThread(thread_id=self.copy_id, settings=Settings(archived=True))
        )


@dataclass(frozen=True)
class EraseThread(_Step):
    """Deletes a thread, with its attachments and its checkpoints."""

    thread_id: str
    type: Literal["erase thread"] = "erase thread"

    async def apply(self, context: StepContext) -> None:
        folders, attachments = context.folders, context.attachments
        if await folders.engine.thread(self.thread_id):
            await context.dispatch(cmd.DeleteThread(thread_id=self.thread_id), required=True)
        # Its images may first have been pasted into a new thread that was never stored.
        for gone in {self.thread_id, *await folders.store.abandoned(attachments.thread_ids())}:
            attachments.delete(gone)
        try:
            await folders.checkpoints.forget(self.thread_id)
        except WorkspaceError as error:
            text = f"The thread is deleted, but its checkpoints could not all be erased. {error}"
            raise Abandoned(text) from error


@dataclass(frozen=True)
class AddWorktree(_Step):
    """Makes a worktree at `commit`, gives it `files`, and moves the thread there."""

    rolls_back: ClassVar[bool] = True
    thread_id: str
    source: Path
    worktree: Worktree
    commit: str
    files: Checkpoint | None
    type: Literal["add worktree"] = "add worktree"

    async def apply(self, context: StepContext) -> None:
        checkpoints, root = context.folders.checkpoints, Path(self.worktree.path)
        await add_worktree(await checkpoints.checkout(self.source), self.worktree, self.commit)
        if self.files:
            await clone_submodules(self.source, root)
            objects = await checkpoints.objects(root)
            delta = inverse(await checkpoints.since(self.files, root))
            if (plan := await plan_changes(objects, root, [delta])).conflicts:
                raise Conflict(plan.conflicts)
            await write_files(objects, plan)
        cwd = root / Path(self.worktree.origin).relative_to(self.source)
        with file_errors():
            cwd.mkdir(parents=True, exist_ok=True)
        move = cmd.MoveThread(thread_id=self.thread_id, cwd=str(cwd), worktree=self.worktree)
        await context.dispatch(move, required=True)

    async def recover(self, context: StepContext) -> None:
        await context.folders.engine.flush()
        thread = await context.folders.engine.thread(self.thread_id)
        if thread and thread.worktree == self.worktree:
            return
        source = await Checkout.containing(self.source) if self.source.is_dir() else None
        if source and await source.tip_of(self.worktree.branch) not in (None, self.commit):
            raise Abandoned(f"The worktree was not made, and {self.worktree.branch} is in use.")
        await asyncio.to_thread(delete_folder, Path(self.worktree.path))
        if source:
            await unregister_worktree(source, self.worktree)
            await context.folders.checkpoints.forget_folder(self.source, Path(self.worktree.path))
        raise Abandoned("The worktree was not made.")


@dataclass(frozen=True)
class RemoveWorktree(_Step):
    """Moves a worktree aside in one step, drops its branch, and sends its threads home."""

    thread_id: str
    worktree: Worktree
    project: Path | None
    """The checkout that knows of it, unless that has gone."""
    home: str
    trash: str
    required: bool = True
    """If the worktree has to stay, the operation is abandoned. Otherwise its thread is told."""
    type: Literal["remove worktree"] = "remove worktree"

    async def apply(self, context: StepContext) -> None:
        if reason := await self._move_aside(context):
            text = f"The worktree {self.worktree.path} was not removed: {reason}."
            if context.interrupted or not self.required:
                await context.warn(self.thread_id, text)
            if self.required:
                raise Abandoned(text)
            return
        if self.project and self.project.is_dir():
            await unregister_worktree(await Checkout.containing(self.project), self.worktree)
            await context.folders.checkpoints.forget_folder(self.project, Path(self.worktree.path))
        if owner := await context.folders.engine.thread(self.thread_id):
            guests = await context.folders.guests_in(self.worktree, owner)
            threads = {each.id: each for each in (owner, *guests)}.values()
            await context.dispatch(*(c for each in threads for c in self._send_home(each)))

    async def _move_aside(self, context: StepContext) -> str:
        """Returns why it has to stay, if it does."""
        folder = Path(self.worktree.path)
        if not folder.exists():
            return ""
        if context.interrupted and await asyncio.to_thread(changed_since, folder, context.began):
            return "its files have changed since the removal was interrupted"
        try:
            folder.rename(self.trash)
        except OSError as error:
            return f"it could not be moved ({error.strerror})"
        return ""

    def _send_home(self, thread: Thread) -> list[cmd.Command]:
        if thread.id != self.thread_id and (own := thread.worktree):
            base = self.worktree.base if own.base == self.worktree.branch else own.base
            own = own.but(origin=self.home, base=base)
            return [cmd.MoveThread(thread_id=thread.id, cwd=thread.cwd, worktree=own)]
        text = f"The worktree has been removed. This thread now works in {self.home}."
        move = cmd.MoveThread(thread_id=thread.id, cwd=self.home, worktree=None)
        return [move, notice_for(thread.id, text, for_agent=True)]


@dataclass(frozen=True)
class MergeBase(_Step):
    """Merges the base into a worktree whose work is all committed."""

    rolls_back: ClassVar[bool] = True
    merge: merging.BaseMerge
    attached: bool
    type: Literal["merge base"] = "merge base"

    async def apply(self, context: StepContext) -> None:
        await self.merge.run(attached=self.attached)

    async def recover(self, context: StepContext) -> None:
        if await self.merge.roll_back():
            raise Abandoned("Nothing was merged.")


@dataclass(frozen=True)
class AdvanceBase(_Step):
    """Fast-forwards the base branch, and the files where it is checked out."""

    rolls_back: ClassVar[bool] = True
    advance: merging.FastForward
    attached: bool
    type: Literal["advance base"] = "advance base"

    async def apply(self, context: StepContext) -> None:
        await self.advance.run(attached=self.attached)

    async def recover(self, context: StepContext) -> None:
        if await self.advance.roll_back():
            raise Abandoned("Nothing was merged.")


OperationStep = Annotated[
    Dispatch
    | RecordReversal
    | WriteFiles
    | RehomeTurns
    | ArchiveCopy
    | EraseThread
    | AddWorktree
    | RemoveWorktree
    | MergeBase
    | AdvanceBase,
    Field(discriminator="type"),
]
