"""Before a turn: waits until no operation is changing its files."""

from peon_tui.domain.commands import IngestProviderEvent
from peon_tui.domain.provider_events import Activity
from peon_tui.domain.state import Thread
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.file_operations.runner import FileOperations


class WaitForFilesStep:
    """The wait that precedes all else in a turn, since the thread's folder may move meanwhile."""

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
