"""Finds a thread's plan, and has it carried out."""

from pathlib import Path

from peon_tui.api.plans import Plan, PlansApi
from peon_tui.api.threads import Choices
from peon_tui.domain import events as ev
from peon_tui.domain.basics import MAX_PROMPT_CHARACTERS, PeonError
from peon_tui.domain.commands import InterruptTurn
from peon_tui.domain.messages import AssistantText, Prompt
from peon_tui.domain.requests import PlanReview
from peon_tui.domain.state import Thread
from peon_tui.git.errors import FolderError
from peon_tui.git.repository import Checkout
from peon_tui.orchestration.file_operations.runner import FileOperations
from peon_tui.orchestration.projects import Projects
from peon_tui.services.dispatcher import Dispatcher
from peon_tui.services.threads import ThreadService
from peon_tui.services.turns import TurnService
from peon_tui.store.store import Store

_ORDER = "Carry out this plan. It replaces any earlier one."
_GONE_ON = "The thread has gone on since that plan, so it was not sent."


class PlanService(PlansApi):
    def __init__(
        self,
        dispatcher: Dispatcher,
        store: Store,
        projects: Projects,
        threads: ThreadService,
        turns: TurnService,
        operations: FileOperations,
    ) -> None:
        self._dispatcher, self._store, self._projects = dispatcher, store, projects
        self._threads, self._turns, self._operations = threads, turns, operations

    async def latest(self, thread_id: str) -> Plan:
        thread = await self._dispatcher.thread(thread_id)
        if _has_plan(thread):
            turns = await self._store.turns(thread_id)
            last = thread.turn or (turns[-1] if turns else None)
            entries = await self._store.entries(thread_id, last.first_index) if last else []
            replies = [e for e in entries if isinstance(e.message, AssistantText) and not e.parent]
            if not thread.turn:
                # After a refusal, the agent may have said more.
                asked = await self._last_asked(thread)
                replies = [reply for reply in replies if reply.at <= asked] or replies
            if replies:
                return Plan(turn=thread.turns, text=replies[-1].message.text.strip())
        raise PeonError("This thread has no plan. Choose plan mode, and ask for one.")

    async def carry_out(self, thread_id: str, plan: Plan, choices: Choices) -> None:
        await self._dispatcher.require_user("accept a plan")
        # Of two at once, the second must find that the thread has gone on.
        async with self._operations.hold(f"plan of {thread_id}"):
            await self._send(thread_id, plan, choices)

    async def _send(self, thread_id: str, plan: Plan, choices: Choices) -> None:
        thread, text = await self._dispatcher.thread(thread_id), f"{_ORDER}\n\n{plan.text.strip()}"
        if not plan.text.strip() or len(text) > MAX_PROMPT_CHARACTERS:
            raise PeonError("The plan is empty or too long, so it was not sent.")
        if thread.turns != plan.turn or not _has_plan(thread):
            raise PeonError(_GONE_ON)
        if choices.wants_worktree and not await self.can_have_worktree(thread_id):
            raise PeonError(
                "This thread has a worktree already, or is in no repository with a commit."
            )
        # Whatever can refuse comes first, so that the plan still waits afterwards.
        await self._projects.trusted_config(thread.project)
        await self._threads.choose_for_new(
            thread, choices := choices.but(mode=choices.mode or "ask")
        )
        ending = InterruptTurn(thread_id=thread_id, turn=plan.turn)
        if thread.turn and not await self._dispatcher.dispatch(ending):
            raise PeonError(_GONE_ON)
        await self._turns.stop(thread_id)
        await self._threads.choose(thread_id, choices)
        await self._turns.send(thread_id, Prompt(text=text))

    async def can_have_worktree(self, thread_id: str) -> bool:
        thread = await self._dispatcher.thread(thread_id)
        try:
            checkout = await Checkout.containing(Path(thread.cwd))
            return not thread.worktree and bool(await checkout.commit_of("HEAD"))
        except FolderError:
            return False

    async def _last_asked(self, thread: Thread) -> float:
        events = reversed(await self._store.events(thread.id))
        opened = (event for event in events if isinstance(event, ev.RequestOpened))
        return next((each.at for each in opened if isinstance(each.request, PlanReview)), 0)


def _has_plan(thread: Thread) -> bool:
    if thread.turn:
        return any(isinstance(request, PlanReview) for request in thread.requests)
    return thread.mode == "plan"
