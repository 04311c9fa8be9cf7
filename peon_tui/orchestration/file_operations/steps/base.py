"""The base class of an operation's steps, and the context that each is given."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

from peon_tui.domain import commands as cmd
from peon_tui.domain.basics import PeonError
from peon_tui.domain.rules.decision import Rejected
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.notices import notice_for
from peon_tui.store.attachments import Attachments
from peon_tui.store.store import Store

if TYPE_CHECKING:
    from peon_tui.git.checkpoints.manager import Checkpoints
    from peon_tui.orchestration.checkouts import Checkouts
    from peon_tui.orchestration.ports import Ports
    from peon_tui.orchestration.sandboxes import Sandboxes


class OperationAbandoned(PeonError):
    """Ends an operation early, at a point where nothing is left halfway."""


@dataclass(frozen=True)
class StepContext:
    engine: OrchestrationEngine
    store: Store
    checkpoints: Checkpoints
    checkouts: Checkouts
    attachments: Attachments
    sandboxes: Sandboxes
    ports: Ports
    key: str
    """Names this step of this operation."""
    began: float
    keep_warning: Callable[[str], None]
    interrupted: bool = False
    """Whether the operation is being resumed, so that its files may have changed meanwhile."""

    async def dispatch(self, *commands: cmd.Command, required: bool = False) -> None:
        """Dispatch commands in one transaction, once however often the step is repeated."""
        dispatches = [
            self.engine.dispatch(command, command_id=f"{self.key}.{command.type}")
            for command in commands
        ]
        for result in await asyncio.gather(*dispatches, return_exceptions=True):
            if isinstance(result, Rejected):
                if required:
                    raise OperationAbandoned(str(result))
            elif isinstance(result, BaseException):
                raise result

    async def warn(self, thread_id: str, text: str) -> None:
        """Tell the thread, and also the user who repeats the command."""
        self.keep_warning(text)
        notice = notice_for(thread_id, text, "warning")
        await replace(self, key=f"{self.key}.warning").dispatch(notice)


class BaseStep:
    rolls_back: ClassVar[bool] = False

    async def apply(self, context: StepContext) -> None:
        raise NotImplementedError

    def folders_to_delete(self) -> list[str]:
        """Name where the step moves folders aside to, which are deleted after the operation."""
        return []

    async def recover(self, context: StepContext) -> None:
        """Return if `apply` got to its end. Else roll it back and raise `OperationAbandoned`."""
        raise NotImplementedError
