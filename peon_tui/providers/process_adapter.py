"""The `ProviderAdapter` for any agent that runs as a subprocess, whatever its protocol."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace

from peon_tui.domain.agents import Capabilities
from peon_tui.domain.basics import Mode
from peon_tui.domain.messages import Prompt
from peon_tui.domain.provider_events import BackgroundChanged, ProviderEvent
from peon_tui.domain.requests import Answer
from peon_tui.providers.adapter import AdapterListener, SessionConfig
from peon_tui.providers.agent_process import AgentProcess
from peon_tui.providers.conversation import Conversation, StopsTasks
from peon_tui.providers.presets import Agent
from peon_tui.tasks import Tasks


class ProcessAdapter:
    def __init__(
        self, agent: Agent, protocol: type[Conversation], listener: AdapterListener
    ) -> None:
        self._agent, self._protocol, self._listener = agent, protocol, listener
        self._live: dict[str, AgentProcess] = {}
        self._ending: dict[str, asyncio.Task[None]] = {}
        self._starting: dict[str, SessionConfig] = {}
        """The turns that are waiting for their thread's last process to go."""
        self._tasks = Tasks()

    @property
    def capabilities(self) -> Capabilities:
        return self._protocol.capabilities

    async def start_session(self, config: SessionConfig) -> AsyncIterator[ProviderEvent]:
        thread_id = config.thread_id
        if config.prompt is None:
            process = self._live.get(thread_id)
        else:
            self._starting[thread_id] = config
            process = await self._process_for(config)
            if thread_id not in self._starting:
                return
            config = self._starting.pop(thread_id)
        if process:
            async for event in process.stream(config):
                yield event
            if not process.is_open:
                # Interrupted as it started. If it is stuck, the next turn must not wait for it too.
                await self.kill(thread_id)

    async def interrupt(self, thread_id: str) -> None:
        self._starting.pop(thread_id, None)
        if process := self._live.get(thread_id):
            await process.interrupt()

    async def answer(self, thread_id: str, request_id: str, answer: Answer) -> None:
        if process := self._live.get(thread_id):
            await process.call(process.conversation.answer(request_id, answer))

    async def steer(self, thread_id: str, prompt: Prompt) -> bool:
        process = self._live.get(thread_id)
        if process is None or not process.is_working:
            return False
        return bool(await process.call(process.conversation.steer(prompt)))

    async def set_mode(self, thread_id: str, mode: Mode) -> None:
        if config := self._starting.get(thread_id):
            self._starting[thread_id] = replace(config, mode=mode)
        elif process := self._live.get(thread_id):
            await process.set_mode(mode)

    async def stop_task(self, thread_id: str, task_id: str) -> None:
        if (process := self._live.get(thread_id)) and isinstance(process.conversation, StopsTasks):
            await process.call(process.conversation.stop_task(task_id))

    async def warm_up(self, config: SessionConfig) -> None:
        process = await self._process_for(config)
        await process.opened()

    async def close(self, thread_id: str) -> None:
        await self._end(thread_id, gently=True)

    async def kill(self, thread_id: str) -> None:
        await self._end(thread_id, gently=False)

    async def _process_for(self, config: SessionConfig) -> AgentProcess:
        thread_id = config.thread_id
        # An agent may lock its session, so the last process goes before the next one comes.
        while thread_id in self._live or thread_id in self._ending:
            if (process := self._live.get(thread_id)) and process.fits(config):
                return process
            await self.close(thread_id)
        process = AgentProcess(self._agent, self._protocol, config, self._listener)
        self._live[thread_id] = process
        self._tasks.spawn(self._dispose_after_failure(thread_id, process))
        return process

    async def _dispose_after_failure(self, thread_id: str, process: AgentProcess) -> None:
        await process.failed.wait()
        if self._live.get(thread_id) is process:
            await self.close(thread_id)

    async def _end(self, thread_id: str, *, gently: bool) -> None:
        if process := self._live.pop(thread_id, None):
            self._ending[thread_id] = self._tasks.spawn(self._dispose(thread_id, process, gently))
        if ending := self._ending.get(thread_id):
            await asyncio.wait([ending])

    async def _dispose(self, thread_id: str, process: AgentProcess, gently: bool) -> None:
        try:
            await process.end(gently=gently)
        finally:
            del self._ending[thread_id]
            self._listener.reported(thread_id, BackgroundChanged(tasks=(), agent_ended=True))
