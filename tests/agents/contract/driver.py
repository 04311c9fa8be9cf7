"""peon without a screen: one thread, on the real engine and a real agent."""

import asyncio
import contextlib
import os
import time

import pytest

from peon_tui.config import Paths, load_config
from peon_tui.domain.basics import new_id
from peon_tui.domain.commands import AnswerRequest, CreateThread, StartTurn, UpdateThread
from peon_tui.domain.messages import AssistantText, Prompt, ToolCall, TurnEnd
from peon_tui.domain.requests import Answer
from peon_tui.domain.state import Settings, Setup
from peon_tui.wiring.local_api import open_local_api

PATIENCE_SECONDS = 90


class Peon:
    """`thread` and `entries` are what the store held when the last wait ended."""

    def __init__(self, agent, sandbox):
        self.agent = agent
        self.core = None
        self.thread = None
        self.entries = []
        self._id = new_id()
        self._sandbox = sandbox
        self._project = str(sandbox.project)
        self._running = contextlib.AsyncExitStack()

    async def start(self):
        self.core = await self._running.enter_async_context(
            open_local_api(load_config(Paths.of_user()))
        )
        await self.core.projects.trust(self._project)
        if self.thread is None:
            setup = Setup(project=self._project, cwd=self._project, agent=self.agent)
            await self.order(CreateThread, setup=setup)

    async def stop(self):
        await self._running.aclose()

    async def restart(self):
        await self.stop()
        await self.start()

    async def follow(self, thread_id):
        """From now on, drive that thread."""
        self._id = thread_id
        await self._read()

    async def order(self, command, **fields):
        await self.core.engine.dispatch(command(thread_id=self._id, **fields))
        await self._read()

    async def update(self, **settings):
        await self.order(UpdateThread, settings=Settings(**settings))

    async def send(self, prompt, **settings):
        if settings:
            await self.update(**settings)
        prompt = Prompt(text=prompt) if isinstance(prompt, str) else prompt
        await self.order(StartTurn, prompt=prompt)

    async def turn(self, prompt, **settings):
        """A whole turn, which must complete without asking anything."""
        await self.send(prompt, **settings)
        await self.finish()

    async def finish(self, outcome="completed", answering=None):
        """Wait for the thread to come to rest, giving each request the verdict `answering`."""
        while True:
            await self.until(lambda: self.thread.requests or not self.thread.busy)
            if not self.thread.requests:
                break
            assert answering, f"Nothing should have been asked:\n{self}"
            await self.answer(answering)
        assert self.thread.outcome == outcome, str(self)

    async def request(self):
        await self.during_turn(lambda: self.thread.requests)
        return self.thread.requests[0]

    async def answer(self, verdict, **fields):
        """Answer the next request, and return it."""
        request = await self.request()
        answer = Answer(verdict=verdict, **fields)
        await self.order(AnswerRequest, request_id=request.id, answer=answer)
        return request

    async def profile(self, ready=lambda profile: profile.version):
        """Warm the agent up, and wait for what it says of itself."""
        self.core.agents.warm_up(self._id, self.thread)
        async for _ in self._attempts():
            if ready(profile := await self.core.agents.profile(self.agent, self._project)):
                break
        return profile

    async def until(self, condition):
        async for _ in self._attempts():
            if condition():
                return

    async def during_turn(self, condition):
        await self.until(lambda: condition() or not self.thread.busy)
        assert condition(), f"The turn ended too soon:\n{self}"

    def messages(self, kind):
        return [entry.message for entry in self.entries if isinstance(entry.message, kind)]

    def calls(self, kind):
        """The entries of that kind of tool call, which hold their output and result."""
        calls = [entry for entry in self.entries if isinstance(entry.message, ToolCall)]
        return [entry for entry in calls if entry.message.kind == kind]

    @property
    def reply(self):
        replies = self.messages(AssistantText)
        return replies[-1].text if replies else ""

    @property
    def summaries(self):
        return [end.summary for end in self.messages(TurnEnd)]

    @property
    def outcomes(self):
        return [summary.outcome for summary in self.summaries]

    def agent_process(self):
        [process] = [each for each in self._sandbox.processes() if each.info["ppid"] == os.getpid()]
        return process

    def __str__(self):
        return "\n".join(map(repr, [*self.entries, *self.thread.requests, self.thread.status]))

    async def _read(self):
        self.thread = await self.core.store.thread(self._id)
        self.entries = await self.core.store.entries(self._id)

    async def _attempts(self):
        # Files, processes and the stub model announce nothing, so every wait polls.
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            await self._read()
            yield
            await asyncio.sleep(0.05)
        pytest.fail(f"Waited in vain. The thread holds:\n{self}")
