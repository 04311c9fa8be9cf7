"""The steps that change threads in the log."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from peon_tui.domain import commands as cmd
from peon_tui.domain.state import Settings, Setup
from peon_tui.git.errors import FolderError
from peon_tui.orchestration.file_operations.steps.base import (
    BaseStep,
    OperationAbandoned,
    StepContext,
)
from peon_tui.orchestration.thread_copies import ThreadCopies


@dataclass(frozen=True)
class Dispatch(BaseStep):
    """Sends commands to the engine, at most one of a type for each thread."""

    commands: Sequence[cmd.Command]
    required: bool = False
    """Whether a rejection abandons the operation. Otherwise the command merely came too late."""
    type: Literal["dispatch"] = "dispatch"

    async def apply(self, context: StepContext) -> None:
        await context.dispatch(*self.commands, required=self.required)


@dataclass(frozen=True)
class ArchiveCopy(BaseStep):
    """Copies a conversation into a new, archived thread."""

    thread_id: str
    copy_id: str
    setup: Setup
    type: Literal["archive copy"] = "archive copy"

    async def apply(self, context: StepContext) -> None:
        if not (original := await context.engine.thread(self.thread_id)):
            raise OperationAbandoned("The thread has been deleted.")
        turns = await context.store.turns(original.id)
        await ThreadCopies(context.engine, context.store, context.attachments).copy(
            original, turns, turns[-1].number, self.copy_id, self.setup
        )
        await context.dispatch(
            cmd.UpdateThread(thread_id=self.copy_id, settings=Settings(archived=True))
        )


@dataclass(frozen=True)
class EraseThread(BaseStep):
    """Deletes a thread, with its attachments and its checkpoints."""

    thread_id: str
    type: Literal["erase thread"] = "erase thread"

    async def apply(self, context: StepContext) -> None:
        attachments = context.attachments
        if await context.engine.thread(self.thread_id):
            await context.dispatch(cmd.DeleteThread(thread_id=self.thread_id), required=True)
        # Its images may first have been pasted into a new thread that was never stored.
        for gone in {self.thread_id, *await context.store.abandoned(attachments.thread_ids())}:
            attachments.delete(gone)
        try:
            await context.checkpoints.forget(self.thread_id)
        except FolderError as error:
            text = f"The thread is deleted, but its checkpoints could not all be erased. {error}"
            raise OperationAbandoned(text) from error
