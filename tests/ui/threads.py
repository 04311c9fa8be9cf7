"""Threads in each state that the shell shows."""

from peon_tui.domain.commands import UpdateThread
from peon_tui.domain.messages import ToolCall
from peon_tui.domain.provider_events import (
    AwaitingApproval,
    Error,
    SessionReached,
    TextDelta,
    TurnComplete,
)
from peon_tui.domain.requests import Approval
from peon_tui.domain.state import Settings
from tests.driving import at_rest, start_thread


def approval(command="make test"):
    call = ToolCall(call_id=command, name="Run", kind="execute", text=command)
    return AwaitingApproval(request=Approval(call=call))


class Threads:
    def __init__(self, core, adapter, project):
        self.core, self.adapter, self.project = core, adapter, project

    async def working(self, prompt, project=None, **setup):
        thread_id = await start_thread(self.core, project or self.project, prompt, **setup)
        while all(config.thread_id != thread_id for (config,) in self._started()):
            await self.adapter.called("start_session", len(self._started()) + 1)
        return thread_id

    def _started(self):
        return self.adapter.made("start_session")

    async def asking(self, prompt, **setup):
        self.adapter.feed(thread_id := await self.working(prompt, **setup), approval())
        await self.core.engine.wait_until(thread_id, lambda thread: thread.requests)
        return thread_id

    async def unread(self, prompt, *events, **setup):
        thread_id = await self.working(prompt, **setup)
        self.adapter.feed(thread_id, *events or [TextDelta(text="Done.")], TurnComplete())
        await at_rest(self.core, thread_id)
        return thread_id

    async def idle(self, prompt, *events, **setup):
        await self.update(thread_id := await self.unread(prompt, *events, **setup), unread=False)
        return thread_id

    async def failed(self, prompt, *, reached=True, project=None, **error):
        thread_id = await self.working(prompt, project)
        session = [SessionReached(session_id="s1")] * reached
        self.adapter.feed(thread_id, *session, Error(**{"message": "It broke.", **error}))
        await at_rest(self.core, thread_id)
        return thread_id

    async def update(self, thread_id, **settings):
        command = UpdateThread(thread_id=thread_id, settings=Settings(**settings))
        await self.core.engine.dispatch(command)

    async def become(self, thread_id, condition):
        return await self.core.engine.wait_until(thread_id, condition)
