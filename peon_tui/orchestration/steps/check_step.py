"""After a racer's turn: runs the race's check in its worktree.

The decider says when a check is due and when it is stopped, so any window can stop one, and one
that peon's end cut off is still due at the next start. This step follows the closing checkpoint:
what a check writes is no part of the racer's changes.
"""

import asyncio

from peon_tui.domain.commands import IngestProviderEvent
from peon_tui.domain.provider_events import ToolOutput, ToolResult
from peon_tui.domain.race import Check
from peon_tui.domain.state import Thread
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.racer_files import RacerFiles
from peon_tui.processes.shell import run_shell
from peon_tui.tasks import Tasks

TIMEOUT_MINUTES = 30
HEAD_CHARACTERS, TAIL_CHARACTERS = 1_000_000, 50_000


class CheckStep:
    """The `TurnStep` that runs a race's check after a turn."""

    def __init__(self, engine: OrchestrationEngine, files: RacerFiles) -> None:
        self._engine, self._files = engine, files

    async def before(self, thread: Thread, turn: int) -> None:
        pass

    async def after(self, thread: Thread, turn: int) -> None:
        # The steps before this one took time, in which the check may have been stopped.
        thread = self._engine.read_model[thread.id]
        race, worktree, check = thread.race, thread.worktree, thread.check
        if not (race and worktree and check and thread.checking and turn == thread.turns):
            return
        report, tasks = _CheckOutput(self._engine, thread.id, check), Tasks()
        if thread.open[check.index].length:
            await report.remark("peon ended during this check, so it starts again.")
        folder = worktree.path if race.check_at_root else thread.cwd
        async with self._files.checking(thread):
            running = tasks.spawn(_run(race.check, folder, report))
            ended = tasks.spawn(self._engine.wait_until(thread.id, lambda now: now.check != check))
            try:
                await asyncio.wait([running, ended], return_when=asyncio.FIRST_COMPLETED)
            finally:
                await tasks.cancel()


class _CheckOutput:
    """A check's output, on its way to the thread. Of a flood, the start and the end are kept."""

    def __init__(self, engine: OrchestrationEngine, thread_id: str, check: Check) -> None:
        self._engine, self._thread_id, self._call_id = engine, thread_id, check.call_id
        self._length, self._tail = 0, ""

    async def output(self, text: str) -> None:
        if self._length < HEAD_CHARACTERS:
            self._length += len(text)
            await self._write(text)
        else:
            self._tail = (self._tail + text)[-TAIL_CHARACTERS:]

    async def remark(self, text: str) -> None:
        await self._write(f"\n[{text}]\n")

    async def finish(self, status: int | None, reason: str = "") -> None:
        if len(self._tail) == TAIL_CHARACTERS:
            await self.remark("The middle of this output is left out.")
        await self._write(self._tail)
        if reason:
            await self.remark(reason)
        await self._send(ToolResult(call_id=self._call_id, failed=status != 0, exit_code=status))

    async def _write(self, text: str) -> None:
        await self._send(ToolOutput(call_id=self._call_id, text=text))

    async def _send(self, event: ToolOutput | ToolResult) -> None:
        await self._engine.submit(
            IngestProviderEvent(thread_id=self._thread_id, turn=None, event=event)
        )


async def _run(command: str, folder: str, report: _CheckOutput) -> None:
    try:
        async with asyncio.timeout(TIMEOUT_MINUTES * 60):
            status = await run_shell(command, folder, report.output)
    except TimeoutError:
        await report.finish(None, f"The check had not ended after {TIMEOUT_MINUTES} minutes.")
    except OSError as error:
        await report.finish(None, f"The check could not start in {folder}: {error.strerror}.")
    else:
        await report.finish(status)
