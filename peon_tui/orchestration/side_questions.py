"""Asks a thread's agent one question, in a process and a session that the thread never sees."""

import asyncio
from collections.abc import Callable

from peon_tui.domain import provider_events as pe
from peon_tui.domain.agents import AgentProfile
from peon_tui.domain.basics import Mode, new_id
from peon_tui.domain.messages import Prompt
from peon_tui.domain.requests import Answer
from peon_tui.domain.state import Thread
from peon_tui.domain.turns import Usage
from peon_tui.orchestration.reactors.agent_pool import AgentPool, BuildAdapter
from peon_tui.orchestration.turn_input import TurnInput
from peon_tui.providers.adapter import AgentError, SessionConfig

TIMEOUT_SECONDS = 300
_DENIAL = Answer(verdict="deny")


class SideQuestions:
    """It is also the `AdapterListener` of its own adapters, and ignores what they report."""

    def __init__(self, pool: AgentPool, turn_input: TurnInput, build: BuildAdapter) -> None:
        self._pool, self._turn_input, self._build = pool, turn_input, build

    async def ask(self, thread: Thread, text: str, spent: Callable[[Usage], object]) -> str:
        """Return the reply. The agent is in plan mode if it has one, and is allowed nothing."""
        modes = (await self._pool.profile(thread.agent, thread.project)).capabilities.modes
        mode: Mode = "plan" if "plan" in modes else "ask"
        config = SessionConfig(
            thread_id=(id := new_id()),
            agent=thread.agent,
            cwd=thread.cwd,
            model=thread.model,
            mode=mode,
            prompt=Prompt(text=text),
            wrapper=await self._turn_input.wrapper(thread),
            sandbox=await self._turn_input.sandbox(thread.id, thread),
        )
        adapter, reply = self._build(thread.agent, self), []
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                async for event in adapter.start_session(config):
                    if isinstance(event, pe.TextDelta) and event.parent is None:
                        reply.append(event.text)
                    elif isinstance(event, pe.AwaitingApproval):
                        if event.request.type == "PlanReview":
                            break  # the reply has been given, as the plan
                        await adapter.answer(id, event.request.id, _DENIAL)
                    elif isinstance(event, pe.UsageReported):
                        spent(event.usage)
                    elif isinstance(event, pe.Error):
                        raise AgentError(event.message, event.kind)
        except TimeoutError:
            raise AgentError(f"{thread.agent} did not answer in time. Try again.") from None
        finally:
            await asyncio.shield(adapter.kill(id))
        return "".join(reply)

    def reported(self, thread_id: str, report: pe.ThreadReport) -> None:
        pass

    def described(self, config: SessionConfig, profile: AgentProfile) -> None:
        pass
