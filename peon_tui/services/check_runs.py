"""Chooses a thread's check and waits for it, for `checks` and for the merge queue."""

import contextlib

from peon_tui.domain.basics import PeonError
from peon_tui.domain.checks import Check, MergeCandidate
from peon_tui.domain.commands import InterruptTurn, StartCheck
from peon_tui.domain.events import CheckChanged
from peon_tui.domain.safe_text import storable
from peon_tui.domain.state import Thread
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.projects import Projects
from peon_tui.services.dispatcher import Dispatcher


class CheckRuns:
    """Starts checks. The thread's owner runs them, in whichever process that is."""

    def __init__(
        self, engine: OrchestrationEngine, dispatcher: Dispatcher, projects: Projects
    ) -> None:
        self._engine, self._dispatcher, self._projects = engine, dispatcher, projects

    def configured(self, thread: Thread) -> str:
        """Read the project's check, to show it. It may not be trusted."""
        return self._projects.config(thread.project).check.strip()

    async def plan(
        self, thread: Thread, given: str | None, merge: MergeCandidate | None = None
    ) -> StartCheck:
        """Make the command that starts the given check, or the project's. Raises `Untrusted`."""
        await self._engine.wait_until(thread.id, lambda now: not now.clearing_check)
        usual = (await self._projects.trusted_config(thread.project)).check.strip()
        if not (command := storable(usual if given is None else given).strip()):
            raise PeonError(
                f"This project has no check. Add one to {thread.project}/.peon.toml, such as "
                'check = "make test".'
            )
        return StartCheck(
            thread_id=thread.id, command=command, at_root=command == usual, merge=merge
        )

    async def run(self, start: StartCheck) -> Check:
        """Run a check to its end. Cancelling stops it."""
        # Not under the call's id, since one merge may need several checks.
        events = await self._engine.dispatch(self._dispatcher.signed(start))
        begun = [event.check for event in events if isinstance(event, CheckChanged)][-1]

        def is_running(thread: Thread) -> bool:
            return bool(thread.check and thread.check.index == begun.index and thread.checking)

        def is_closed(thread: Thread) -> bool:
            return not (is_running(thread) or begun.index in thread.unsettled.values())

        try:
            ended = await self._engine.wait_until(start.thread_id, lambda t: not is_running(t))
        except BaseException:
            with contextlib.suppress(PeonError):
                if is_running(thread := await self._dispatcher.thread(start.thread_id)):
                    stop = InterruptTurn(thread_id=thread.id, turn=thread.turns)
                    await self._engine.dispatch(self._dispatcher.signed(stop))
                await self._engine.wait_until(start.thread_id, is_closed)
            raise
        await self._engine.wait_until(start.thread_id, is_closed)
        if ended and ended.check and ended.check.index == begun.index:
            return ended.check
        return begun.but(verdict="stopped")
