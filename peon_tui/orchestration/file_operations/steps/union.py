"""Every kind of step. Only the reading of a journal needs them all loaded."""

from typing import Annotated

from pydantic import Field

from peon_tui.orchestration.file_operations.steps.files import (
    DeliverFiles,
    RecordReversal,
    RehomeTurns,
    WriteFiles,
)
from peon_tui.orchestration.file_operations.steps.own_work import (
    CommitOwnWork,
    Recount,
    TakeOutOwnWork,
)
from peon_tui.orchestration.file_operations.steps.threads import ArchiveCopy, Dispatch, EraseThread
from peon_tui.orchestration.file_operations.steps.worktrees import (
    AddWorktree,
    AdvanceBase,
    GivePorts,
    MergeBase,
    RemoveWorktree,
)

OperationStep = Annotated[
    Dispatch
    | RecordReversal
    | WriteFiles
    | DeliverFiles
    | RehomeTurns
    | CommitOwnWork
    | TakeOutOwnWork
    | Recount
    | ArchiveCopy
    | EraseThread
    | AddWorktree
    | GivePorts
    | RemoveWorktree
    | MergeBase
    | AdvanceBase,
    Field(discriminator="type"),
]
