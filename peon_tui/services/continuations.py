"""Continues a thread at the time that the log holds for it, as when a rate limit resets."""

import time

from peon_tui.domain.commands import ScheduleContinuation
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.notices import notice_for
from peon_tui.services.due_work import WorkKind
from peon_tui.services.prompt_sender import PromptSender

MOST_HOURS_LATE = 12


def continuations(engine: OrchestrationEngine, sender: PromptSender) -> WorkKind:
    """Describe the work that is due at a thread's `continue_at`."""

    async def run(thread_id: str, due: float) -> None:
        if time.time() - due < MOST_HOURS_LATE * 3600:
            await sender.continue_turn(thread_id, due)
            return
        text = f"Not continued: peon was not running for {MOST_HOURS_LATE} hours from the set time."
        await engine.dispatch(notice_for(thread_id, text), command_id=f"too late for {due}")
        await engine.dispatch(ScheduleContinuation(thread_id=thread_id, due=None))

    return WorkKind("continue_at", lambda thread: thread.continue_at, run)
