"""Drives the real Claude Code through peon's adapter, with no engine in between."""

import asyncio
from dataclasses import replace

from peon_tui.domain import provider_events as pe
from peon_tui.domain.messages import Prompt
from peon_tui.domain.requests import Answer
from peon_tui.domain.turns import AgentSession
from peon_tui.providers.adapter import SessionConfig
from peon_tui.providers.claude.conversation import ClaudeConversation
from peon_tui.providers.presets import Agent
from peon_tui.providers.process_adapter import ProcessAdapter
from tests.providers.claude.heard import Heard

THREAD = "thread"
ALLOW = Answer(verdict="allow")


class Client:
    """The caller's own environment must be empty, because peon hands it on to the agent."""

    def __init__(self, sandbox, protocol=ClaudeConversation):
        agent = Agent("claude", tuple(sandbox.command("claude")), "claude", sandbox.env)
        self.adapter = ProcessAdapter(agent, protocol, self)
        self.config = SessionConfig(THREAD, "claude", str(sandbox.project))
        self.profile = None
        self.reports = Heard()
        self.woke = asyncio.Event()

    def reported(self, thread_id, report):
        self.reports.append(report)
        if isinstance(report, pe.Woke):
            self.woke.set()

    def described(self, config, profile):
        self.profile = profile

    async def turn(self, text=None, *answers, on=None, **settings):
        """Requests get `answers` in order, then a yes. `on` is awaited with every event."""
        self.config = replace(self.config, prompt=text and Prompt(text=text), **settings)
        answers, heard = iter(answers), Heard()
        async for event in self.adapter.start_session(self.config):
            heard.append(event)
            if isinstance(event, pe.SessionReached):
                session = AgentSession(id=event.session_id, anchor=event.anchor)
                self.config = replace(self.config, session=session)
            if on:
                await on(event)
            if isinstance(event, pe.AwaitingApproval) and (answer := next(answers, ALLOW)):
                await self.adapter.answer(THREAD, event.request.id, answer)
        return heard

    def interrupt_at(self, kind):
        async def interrupt(event):
            if isinstance(event, kind):
                await self.adapter.interrupt(THREAD)

        return interrupt

    def steer_at(self, words, text, gate):
        async def steer(event):
            if isinstance(event, pe.TextDelta) and words in event.text:
                assert await self.adapter.steer(THREAD, Prompt(text=text))
                gate.open()

        return steer

    async def close(self):
        await self.adapter.close(THREAD)
