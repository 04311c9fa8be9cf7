"""An adapter whose turns are fed by the test."""

import asyncio
from collections import defaultdict

from peon_tui.domain.agents import Capabilities
from peon_tui.domain.basics import MODES
from peon_tui.domain.provider_events import SteerRead


class FakeAdapter:
    """`feed` a thread provider events. An exception is raised, and END ends the stream."""

    END = object()
    capabilities = Capabilities(modes=MODES, steering=True, images=True)

    def __init__(self):
        self.listener = None
        self.calls = []
        self.obeys_interrupts = True
        self.takes_steers = self.reads_steers = True
        self._streams = defaultdict(asyncio.Queue)
        self._in_turn = set()
        self._called = asyncio.Event()

    def build(self, agent, listener):
        self.listener = listener
        return self

    def feed(self, thread_id, *events):
        for event in events:
            self._streams[thread_id].put_nowait(event)

    async def taken(self, thread_id):
        """Wait until the turn has taken all that it was fed."""
        while not self._streams[thread_id].empty():
            await asyncio.sleep(0)

    def made(self, method):
        """The arguments of each call to that method so far."""
        return [arguments for name, *arguments in self.calls if name == method]

    async def called(self, method, times=1):
        """Wait for that many calls, and return the arguments of the last of them."""
        while len(self.made(method)) < times:
            self._called.clear()
            await self._called.wait()
        return self.made(method)[times - 1]

    def record(self, *call):
        self.calls.append(call)
        self._called.set()

    async def start_session(self, config):
        self.record("start_session", config)
        self._in_turn.add(config.thread_id)
        try:
            while (event := await self._streams[config.thread_id].get()) is not self.END:
                if isinstance(event, Exception):
                    raise event
                yield event
                if event.type in ("TurnComplete", "Error"):
                    return
        finally:
            self._in_turn.discard(config.thread_id)

    async def interrupt(self, thread_id):
        self.record("interrupt", thread_id)
        if self.obeys_interrupts and thread_id in self._in_turn:
            self.feed(thread_id, self.END)

    async def answer(self, thread_id, request_id, answer):
        self.record("answer", thread_id, request_id, answer)

    async def steer(self, thread_id, prompt):
        self.record("steer", thread_id, prompt)
        if self.takes_steers and self.reads_steers and thread_id in self._in_turn:
            self.feed(thread_id, SteerRead(prompt=prompt))
        return self.takes_steers

    async def set_mode(self, thread_id, mode):
        self.record("set_mode", thread_id, mode)

    async def stop_task(self, thread_id, task_id):
        self.record("stop_task", thread_id, task_id)

    async def warm_up(self, config):
        self.record("warm_up", config)

    async def close(self, thread_id):
        self.record("close", thread_id)

    async def kill(self, thread_id):
        self.record("kill", thread_id)
