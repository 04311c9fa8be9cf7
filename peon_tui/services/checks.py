"""Runs a thread's check, and sends a failure to its agent."""

from typing import Literal

from peon_tui.api.checks import ChecksApi
from peon_tui.domain.basics import PeonError
from peon_tui.domain.checks import Check
from peon_tui.domain.commands import StartCheck
from peon_tui.domain.messages import Entry, Prompt
from peon_tui.domain.outside_text import outside_text
from peon_tui.domain.safe_text import printable
from peon_tui.domain.state import Thread
from peon_tui.orchestration.checks.forecaster import Forecaster
from peon_tui.services.check_runs import CheckRuns
from peon_tui.services.dispatcher import Dispatcher
from peon_tui.services.merge_reasons import FAILURE_OPENING
from peon_tui.services.merges import MergeService
from peon_tui.services.prompt_sender import PromptSender
from peon_tui.store.store import Store

SENT_CHARACTERS = 20_000


class CheckService(ChecksApi):
    def __init__(
        self,
        dispatcher: Dispatcher,
        sender: PromptSender,
        store: Store,
        runs: CheckRuns,
        merges: MergeService,
        forecaster: Forecaster,
    ) -> None:
        self._dispatcher, self._sender, self._store = dispatcher, sender, store
        self._runs, self._merges, self._forecaster = runs, merges, forecaster

    async def start(self, thread_id: str, command: str | None = None) -> None:
        await self._dispatcher.dispatch(await self._plan(thread_id, command))

    async def run(self, thread_id: str, command: str | None = None) -> Check:
        return await self._runs.run(await self._plan(thread_id, command))

    async def output(self, thread_id: str) -> str:
        check = (await self._dispatcher.thread(thread_id)).check
        return (await self._entry(thread_id, check)).output if check else ""

    async def send_failure(self, thread_id: str) -> None:
        thread = await self._dispatcher.thread(thread_id)
        await self._sender.send(thread_id, await self.failure_prompt(thread))

    async def fix(
        self, thread_id: str, *, attached: bool = False
    ) -> Literal["conflicts", "failure"]:
        thread = await self._dispatcher.thread(thread_id)
        if thread.worktree and (await self._merges.preview(thread_id, check="")).conflicts:
            await self._merges.ask_to_resolve(thread_id, "", attached=attached)
            return "conflicts"
        if not (thread.check and thread.check.verdict == "failed"):
            raise PeonError("Nothing to fix: no check has failed, and no merge would conflict.")
        await self.send_failure(thread_id)
        return "failure"

    def refresh(self, thread_id: str) -> None:
        self._forecaster.look_at(thread_id)

    async def failure_prompt(self, thread: Thread) -> Prompt:
        """Word the failed check for the agent, and give its worktree the files that failed."""
        if not ((check := thread.check) and check.verdict == "failed"):
            raise PeonError(f"{thread.agent} has no failing check to be told of.")
        entry = await self._entry(thread.id, check)
        status = entry.result and entry.result.exit_code
        output = printable(entry.output).strip()
        told = "The end of its output:" if len(output) > SENT_CHARACTERS else "Its output:"
        quoted = outside_text(output[-SENT_CHARACTERS:])
        parts = [
            f"{FAILURE_OPENING}{f' with exit status {status}' if status else ''}:",
            outside_text(entry.message.text, "sh"),
            f"{told}\n{quoted}" if output else "It printed nothing.",
            "The files have changed since it ran." * check.stale,
            await self._merges.prepare_to_fix(thread.id) if check.merge else "",
            "Fix the cause, without weakening the check.",
        ]
        return Prompt(text="\n\n".join(filter(None, parts)))

    async def _plan(self, thread_id: str, command: str | None) -> StartCheck:
        thread = await self._dispatcher.thread(thread_id)
        if command is None and thread.race and thread.race.check:
            return StartCheck(thread_id=thread_id)
        if command is None and thread.check and not self._runs.configured(thread):
            command = thread.check.command
        return await self._runs.plan(thread, command)

    async def _entry(self, thread_id: str, check: Check) -> Entry:
        [entry] = await self._store.entries(thread_id, check.index, check.index + 1)
        return entry
