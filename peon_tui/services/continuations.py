"""Continues a thread at the time that the log holds for it, as when a rate limit resets."""

import time
from collections.abc import Awaitable, Callable

from peon_tui.config import ConfigError
from peon_tui.domain.commands import ScheduleContinuation
from peon_tui.domain.loops import MOST_HOURS_LATE
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.notices import notice_for
from peon_tui.orchestration.reactors.notifier import CommandNotifier
from peon_tui.services.dispatcher import acting_as_peon
from peon_tui.services.due_work import WorkKind
from peon_tui.services.prompt_sender import PromptSender


def continuations(
    engine: OrchestrationEngine,
    sender: PromptSender,
    hand_over: Callable[[str, str], Awaitable[object]],
    notifier: CommandNotifier,
) -> WorkKind:
    """Describe the work that is due at a thread's `continue_at`. `hand_over` changes its agent."""

    async def call_off(thread_id: str, due: float, why: str) -> None:
        notice = notice_for(thread_id, f"Not continued: {why}")
        await engine.dispatch(notice, command_id=f"too late for {due}")
        ending = ScheduleContinuation(thread_id=thread_id, due=None)
        await notifier.announce(ending, command_id=f"called off for {due}")

    async def run(thread_id: str, due: float) -> None:
        thread = await engine.wait_until(thread_id, lambda t: t.continue_at != due or not t.busy)
        if thread is None or thread.continue_at != due:
            return
        if time.time() - due >= MOST_HOURS_LATE * 3600:
            why = f"peon was not running for {MOST_HOURS_LATE} hours from the set time."
            await call_off(thread_id, due, why)
            return
        with acting_as_peon():
            try:
                if thread.continue_with not in ("", thread.agent):
                    await hand_over(thread_id, thread.continue_with)
            except ConfigError as error:
                await call_off(thread_id, due, f"on_limit names an agent that cannot run. {error}")
            else:
                await sender.continue_turn(thread_id, due)

    return WorkKind("continue_at", lambda thread: thread.continue_at, run)
