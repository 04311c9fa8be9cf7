"""The steps that write a checkout's files, and record that in a thread's history."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from peon_tui.domain.previews import RestorePlan
from peon_tui.domain.safe_text import some_of
from peon_tui.git.checkpoints.history import FileHistoryStep
from peon_tui.git.checkpoints.objects import ObjectStore
from peon_tui.git.restore import pin_contents, resume_writing, unpin_contents, write_files
from peon_tui.orchestration.file_operations.steps.base import (
    BaseStep,
    OperationAbandoned,
    StepContext,
)


@dataclass(frozen=True)
class RecordReversal(BaseStep):
    """Adds an undo or a redo to the thread's history, which also keeps both sides' contents."""

    thread_id: str
    step: FileHistoryStep
    type: Literal["record reversal"] = "record reversal"

    async def apply(self, context: StepContext) -> None:
        if not self.step.folder.is_dir():
            raise OperationAbandoned(f"The folder {self.step.folder} no longer exists.")
        history = await context.checkpoints.history(self.step.folder, self.thread_id)
        await history.record(self.step)


@dataclass(frozen=True)
class WriteFiles(BaseStep):
    thread_id: str
    plan: RestorePlan
    keep: Path
    """A folder that stays even if it is emptied."""
    type: Literal["write files"] = "write files"

    async def apply(self, context: StepContext) -> None:
        await _write(self, await _objects(context, self.plan), context)


@dataclass(frozen=True)
class DeliverFiles(BaseStep):
    """Writes a worktree's work into another checkout. Unless all arrives, nothing more is done."""

    thread_id: str
    plan: RestorePlan
    keep: Path
    type: Literal["deliver files"] = "deliver files"

    async def apply(self, context: StepContext) -> None:
        objects = await _objects(context, self.plan)
        await pin_contents(objects, self.plan)
        shortfall = await _write(self, objects, context)
        await unpin_contents(objects, self.plan)
        if shortfall:
            raise OperationAbandoned(shortfall)


@dataclass(frozen=True)
class RehomeTurns(BaseStep):
    """Records the thread's turns as having run in `folder`, so that undo works there."""

    thread_id: str
    folder: Path
    only_from: Path | None = None
    type: Literal["rehome turns"] = "rehome turns"

    async def apply(self, context: StepContext) -> None:
        history = await context.checkpoints.history(self.folder, self.thread_id)
        for step in await history.steps():
            if self.only_from in (None, step.folder):
                await history.record(replace(step, folder=self.folder))


async def _objects(context: StepContext, plan: RestorePlan) -> ObjectStore:
    if not plan.folder.is_dir():
        raise OperationAbandoned(f"The folder {plan.folder} no longer exists.")
    return await context.checkpoints.objects(plan.folder)


async def _write(
    step: WriteFiles | DeliverFiles, objects: ObjectStore, context: StepContext
) -> str:
    """Write the files. Returns a warning if some were left out, as edited since a crash."""
    if not context.interrupted:
        await write_files(objects, step.plan, step.keep)
    elif left := await resume_writing(objects, step.plan, step.keep):
        named = some_of(f"{path} ({reason})" for path, reason in left.items())
        await context.warn(step.thread_id, text := f"The interrupted change left out {named}.")
        return text
    return ""
