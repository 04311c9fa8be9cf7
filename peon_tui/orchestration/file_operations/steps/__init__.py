"""The steps that operations are made of. They are stored in the journal, so they are plain data.

Most steps go forward: after a crash, `apply` runs again and reaches the same end. A step that runs
the user's hooks cannot be repeated unasked, so it `rolls_back`, and comes first in its operation.
"""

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
