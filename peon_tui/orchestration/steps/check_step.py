"""After a turn, or on request: runs a thread's check, on its own files or on their merge.

The decider says when a check is due and when it is stopped, so any window can stop one, and one
that peon's end cut off is still due at the next start. This step follows the closing checkpoint:
what a check writes is no part of the turn's changes.
"""

import asyncio
import contextlib
from pathlib import Path

from peon_tui.config import ConfigError
from peon_tui.domain.basics import PeonError
from peon_tui.domain.checks import Check, CheckEdit, MergeCandidate
from peon_tui.domain.commands import IngestProviderEvent, InterruptTurn, RecordCheckedFiles
from peon_tui.domain.provider_events import ToolOutput, ToolResult
from peon_tui.domain.safe_text import storable
from peon_tui.domain.state import Thread
from peon_tui.git.errors import FolderError
from peon_tui.orchestration.checkouts import Checkouts
from peon_tui.orchestration.checks.checked_files import CheckedFiles
from peon_tui.orchestration.checks.merge_checkouts import MergeCheckouts
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.notices import notice_for
from peon_tui.orchestration.projects import Projects
from peon_tui.orchestration.racer_files import RacerFiles
from peon_tui.orchestration.recovery import MERGE_CUT_SHORT
from peon_tui.orchestration.sandboxes import Sandboxes
from peon_tui.orchestration.teardown import tear_down
from peon_tui.tasks import Tasks

TIMEOUT_MINUTES = 30
HEAD_CHARACTERS, TAIL_CHARACTERS = 1_000_000, 50_000


class CheckStep:
    """The `TurnStep` that runs a check that is due."""

    def __init__(
        self,
        engine: OrchestrationEngine,
        projects: Projects,
        checkouts: Checkouts,
        files: CheckedFiles,
        racer_files: RacerFiles,
        merge_checkouts: MergeCheckouts,
        sandboxes: Sandboxes,
    ) -> None:
        self._sandboxes = sandboxes
        self._engine, self._projects, self._checkouts = engine, projects, checkouts
        self._files, self._racer_files, self._merge_checkouts = files, racer_files, merge_checkouts

    async def before(self, thread: Thread, turn: int) -> None:
        pass

    async def after(self, thread: Thread, turn: int) -> None:
        if self._merge_checkouts.exists(thread):
            await self._abandon_merge(thread)
        # The steps before this one took time, in which the check may have been stopped.
        thread = self._engine.read_model[thread.id]
        if not ((check := thread.check) and thread.checking and turn == thread.turns):
            return
        if thread.race and not check.command:
            check = check.but(command=thread.race.check, at_root=thread.race.check_at_root)
        report, tasks = _CheckOutput(self._engine, thread.id, check), Tasks()
        if thread.open[check.index].length:
            await report.remark("peon ended during this check, so it starts again.")
        racing = thread.race and not check.merge
        async with self._racer_files.checking(thread) if racing else contextlib.nullcontext():
            running = tasks.spawn(self._judge(thread, check, report))
            ended = tasks.spawn(self._engine.wait_until(thread.id, lambda now: not now.checking))
            try:
                await asyncio.wait([running, ended], return_when=asyncio.FIRST_COMPLETED)
            finally:
                await tasks.cancel()
                if self._merge_checkouts.exists(thread):
                    await self._remove_merge_checkout(thread)
        if not running.cancelled():
            running.result()

    async def _abandon_merge(self, thread: Thread) -> None:
        """Clear up after a crash in the merge queue. Nobody waits for that verdict any more."""
        if thread.checking:
            await self._engine.dispatch(InterruptTurn(thread_id=thread.id, turn=thread.turns))
            await self._engine.dispatch(notice_for(thread.id, MERGE_CUT_SHORT, "warning"))
        await self._remove_merge_checkout(thread)

    async def _remove_merge_checkout(self, thread: Thread) -> None:
        """Remove it, after a teardown, since the project's set-up has run there."""
        root = self._merge_checkouts.root(thread)
        if root.is_dir() and (
            warning := await tear_down(self._projects, self._sandboxes, thread, str(root))
        ):
            await self._engine.dispatch(notice_for(thread.id, warning, "warning"))
        await self._merge_checkouts.remove(thread)

    async def _judge(self, thread: Thread, check: Check, report: "_CheckOutput") -> None:
        tree, edits = await self._survey(thread, check)
        status, reason = None, ""
        try:
            async with asyncio.timeout(TIMEOUT_MINUTES * 60):
                root = await self._checkouts.root_of(thread)
                inside = (
                    "" if check.at_root else Path(thread.cwd).resolve().relative_to(root.resolve())
                )
                if check.merge:
                    root = await self._check_out(thread, check.merge, report)
                status = await self._sandboxes.run_shell(
                    thread, check.command, str(root / inside), report.output
                )
        except TimeoutError:
            reason = f"The check had not ended after {TIMEOUT_MINUTES} minutes."
        except OSError as error:
            reason = (
                f"The check could not start in {error.filename or thread.cwd}: {error.strerror}."
            )
        except (PeonError, ConfigError) as error:
            reason = f"The check could not start. {error}"
        stale = False
        if tree and not check.merge:
            tree, stale = await self._tree_afterwards(thread, tree)
        await self._engine.dispatch(
            RecordCheckedFiles(
                thread_id=thread.id, index=check.index, tree=tree, stale=stale, edits=edits
            )
        )
        await report.finish(status, storable(reason))

    async def _survey(self, thread: Thread, check: Check) -> tuple[str, tuple[CheckEdit, ...]]:
        """Find the tree and the edits to tests. Where git cannot, the verdict names no tree."""
        try:
            return await self._files.tree(thread), await self._files.edits(thread, check.command)
        except FolderError:
            return "", ()

    async def _tree_afterwards(self, thread: Thread, before: str) -> tuple[str, bool]:
        """Return the tree that the verdict belongs to, and whether the files have left it."""
        with contextlib.suppress(FolderError):
            after = await self._files.tree(thread)
            if after == before or await self._files.is_only_output(thread, before, after):
                return after, False
        return before, True

    async def _check_out(
        self, thread: Thread, merge: MergeCandidate, report: "_CheckOutput"
    ) -> Path:
        setup = (await self._projects.trusted_config(thread.project)).setup
        root = await self._merge_checkouts.make(thread, merge)
        if setup:
            await report.output(f"[Setting up the merged result: {setup}]\n")
            if status := await self._sandboxes.run_shell(thread, setup, str(root), report.output):
                await report.remark(f"The set-up failed with status {status}.")
        return root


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
