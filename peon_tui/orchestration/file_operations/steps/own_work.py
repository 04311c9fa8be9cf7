"""The steps that commit a thread's own changes, take them out of a checkout, and count them."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

from peon_tui.domain.previews import RestorePlan
from peon_tui.domain.safe_text import some_of
from peon_tui.git.landing.own_work import PartialCommit
from peon_tui.git.restore import resume_writing
from peon_tui.orchestration.file_operations.steps.base import (
    BaseStep,
    OperationAbandoned,
    StepContext,
)
from peon_tui.orchestration.reviews import Reviews


@dataclass(frozen=True)
class CommitOwnWork(BaseStep):
    """Commits a thread's own changes in a shared checkout."""

    rolls_back: ClassVar[bool] = True
    commit: PartialCommit
    attached: bool
    type: Literal["commit own work"] = "commit own work"

    async def apply(self, context: StepContext) -> None:
        objects = await context.checkpoints.objects(self.commit.folder)
        await self.commit.run(objects, attached=self.attached)

    async def recover(self, context: StepContext) -> None:
        if not await self.commit.finish():
            raise OperationAbandoned("Nothing was committed.")


@dataclass(frozen=True)
class TakeOutOwnWork(BaseStep):
    """Takes changes that a worktree now has out of the checkout. Edits made meanwhile stay."""

    thread_id: str
    plan: RestorePlan
    keep: Path
    type: Literal["take out own work"] = "take out own work"

    async def apply(self, context: StepContext) -> None:
        if not (folder := self.plan.folder).is_dir():
            return
        objects = await context.checkpoints.objects(folder)
        if left := await resume_writing(objects, self.plan, self.keep):
            text = f"{some_of(left)} changed meanwhile, so {folder} keeps the thread's edits too."
            await context.warn(self.thread_id, text)


@dataclass(frozen=True)
class Recount(BaseStep):
    """Makes a thread's line counts those of its review."""

    thread_id: str
    type: Literal["recount"] = "recount"

    async def apply(self, context: StepContext) -> None:
        reviews = Reviews(context.engine, context.store, context.checkpoints, context.checkouts)
        # It is tried twice, since a count must not keep an operation unfinished for good.
        await reviews.recount(self.thread_id, insist=not context.interrupted)
