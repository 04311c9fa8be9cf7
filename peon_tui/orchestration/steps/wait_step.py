"""Before a turn: waits until no operation is changing its files."""

import os

from peon_tui.domain.commands import IngestProviderEvent
from peon_tui.domain.provider_events import Activity
from peon_tui.domain.state import Setup, Thread
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.file_operations.runner import FileOperations
from peon_tui.orchestration.turn_input import TurnInput


class WaitForFilesStep:
    """The `TurnStep` that waits. It comes first, since the thread may move meanwhile."""

    def __init__(self, engine: OrchestrationEngine, operations: FileOperations) -> None:
        self._engine, self._operations = engine, operations

    async def before(self, thread: Thread, turn: int) -> None:
        def show(text: str) -> None:
            event = Activity(text=text)
            self._engine.post(IngestProviderEvent(thread_id=thread.id, turn=turn, event=event))

        while not await self._operations.is_clear_for(thread):
            show("Waiting for a change to these files")
            await self._operations.wait_for(thread)
            show("")
            thread = self._engine.read_model[thread.id]

    async def after(self, thread: Thread, turn: int) -> None:
        pass


class WaitingTurnInput:
    """A `TurnInputSource` that first waits for any operation that has moved the folder aside."""

    def __init__(
        self, engine: OrchestrationEngine, gate: WaitForFilesStep, turn_input: TurnInput
    ) -> None:
        self._engine, self._gate, self._turn_input = engine, gate, turn_input
        self.prompt, self.transcript = turn_input.prompt, turn_input.transcript

    async def wrapper(self, setup: Setup) -> tuple[str, ...]:
        if isinstance(setup, Thread) and not os.path.isdir(setup.cwd):
            await self._gate.before(setup, setup.turns)
            setup = self._engine.read_model[setup.id]
        return await self._turn_input.wrapper(setup)
