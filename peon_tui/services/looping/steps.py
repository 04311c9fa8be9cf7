"""Gathers what a loop's policy looks at, and does the work of the step that it chooses."""

import contextlib
import logging
import time
from typing import assert_never

from peon_tui.config import ConfigError
from peon_tui.domain import commands as cmd
from peon_tui.domain.basics import PeonError
from peon_tui.domain.events import TurnInterrupted
from peon_tui.domain.loops import Loop
from peon_tui.domain.requests import Answer
from peon_tui.domain.rules import loop_policy as policy
from peon_tui.domain.rules.decision import Rejected
from peon_tui.domain.rules.loop_policy import Situation, Step
from peon_tui.domain.safe_text import storable
from peon_tui.domain.state import Settings, Thread
from peon_tui.orchestration.engine import EngineClosed, OrchestrationEngine
from peon_tui.orchestration.reactors.notifier import CommandNotifier
from peon_tui.services.checks import CheckService
from peon_tui.services.dispatcher import Dispatcher
from peon_tui.services.looping.landing import LoopLanding, advance
from peon_tui.services.prompt_sender import PromptSender
from peon_tui.services.second_opinions import SecondOpinionService, findings_prompt
from peon_tui.store.database import StoreError
from peon_tui.store.store import Store

log = logging.getLogger(__name__)

_NOBODY = Answer(verdict="deny", message="Nobody is here. Reply with your findings and verdict.")


class LoopSteps:
    def __init__(
        self,
        engine: OrchestrationEngine,
        store: Store,
        sender: PromptSender,
        checks: CheckService,
        opinions: SecondOpinionService,
        landing: LoopLanding,
        notifier: CommandNotifier,
    ) -> None:
        self._engine, self._store, self._sender, self._checks = engine, store, sender, checks
        self._opinions, self._landing, self._notifier = opinions, landing, notifier

    async def choose(self, thread: Thread, loop: Loop) -> tuple[Situation, Step] | None:
        reviewing = loop.stage == "reviewing"
        reviewer = await self._engine.thread(loop.reviewer_id) if reviewing else None
        reply, findings, stopped = "", "", False
        if thread.turns and not thread.busy:
            reply = await self._opinions.closing_reply(thread)
        if reviewer and not reviewer.busy:
            findings = await self._opinions.closing_reply(reviewer)
            events = await self._store.events(reviewer.id) if reviewer.unfinished else ()
            stopped = any(isinstance(event, TurnInterrupted) and event.actor for event in events)
        for request in reviewer.requests if reviewer else ():
            with contextlib.suppress(Rejected):
                await self._engine.dispatch(
                    cmd.AnswerRequest(
                        thread_id=loop.reviewer_id, request_id=request.id, answer=_NOBODY
                    )
                )
        at = Situation(thread, loop, time.time(), reply, reviewer, findings, stopped)
        step = policy.next_step(at)
        return (at, step) if step else None

    async def prepare(self, at: Situation, step: Step) -> cmd.AdvanceLoop | None:
        """Do the step's work, and return what is to be stored. Any failure ends the loop."""
        try:
            return await self._prepare(at, step)
        except (StoreError, EngineClosed):
            raise
        except Exception as error:
            if not isinstance(error, PeonError | ConfigError):
                log.exception("A loop's step failed")
            text = storable(str(error).strip() or type(error).__name__)
            first, _, rest = text.partition("\n")
            return advance(at, policy.stop(at, "failed", first), detail=rest)

    async def store(self, command: cmd.AdvanceLoop) -> None:
        """Store a step, and tell the user if it ends the loop."""
        with contextlib.suppress(Rejected):  # the thread has been deleted
            await (self._notifier.announce if command.loop.end else self._engine.dispatch)(command)

    async def dismiss_reviewer(self, reviewer_id: str) -> None:
        """Stop and archive a review. Its findings are in the author's thread."""
        away = Settings(archived=True, unread=False)
        with contextlib.suppress(Rejected):
            await Dispatcher(self._engine, None).stop(reviewer_id)
            await self._engine.dispatch(cmd.UpdateThread(thread_id=reviewer_id, settings=away))

    async def _prepare(self, at: Situation, step: Step) -> cmd.AdvanceLoop | None:
        thread, reviewer = at.thread, at.loop.goal.reviewer
        if at.reviewer and at.reviewer.id != step.loop.reviewer_id:
            await self.dismiss_reviewer(at.reviewer.id)  # first, or a crash would leave it listed
        match step.work:
            case "record":
                return advance(at, step, detail=at.findings)
            case "resume":
                prompt = await self._sender.continuation(thread.id) if thread.unfinished else None
                return advance(at, step, prompt)
            case "send failure":
                return advance(at, step, await self._checks.failure_prompt(thread))
            case "send findings":
                return advance(at, step, findings_prompt(reviewer, at.findings))
            case "review":
                await self._opinions.ask_as(
                    at.loop.reviewer_id, thread.id, reviewer, policy.VERDICT_FORM
                )
                return None
            case "land":
                return await self._landing.land(at)
            case "feedback":
                return await self._landing.feedback(at)
            case _:
                assert_never(step.work)
