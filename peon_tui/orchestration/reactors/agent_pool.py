"""Keeps agents warm between turns, and retires them so that open threads are not processes."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakValueDictionary

from peon_tui.config import ConfigError
from peon_tui.domain import events as ev
from peon_tui.domain.agents import AgentProfile
from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import IngestProviderEvent, LendThread
from peon_tui.domain.provider_events import ThreadReport
from peon_tui.domain.state import Settings, Setup, Thread
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.listeners import Listeners
from peon_tui.orchestration.turn_input import TurnInput, session_config
from peon_tui.providers.adapter import AdapterListener, ProviderAdapter, SessionConfig
from peon_tui.providers.manager import ProviderManager
from peon_tui.store.notes import Note
from peon_tui.store.store import Store
from peon_tui.tasks import Tasks

MAX_IDLE_AGENTS = 4
IDLE_SECONDS = 15 * 60

BuildAdapter = Callable[[str, AdapterListener], ProviderAdapter]


class _WarmUp(NamedTuple):
    config: SessionConfig
    task: asyncio.Task[None]


class AgentPool:
    """The `Reactor` that starts and retires agents, and the `AdapterListener` of every adapter."""

    def __init__(
        self, engine: OrchestrationEngine, store: Store, turn_input: TurnInput, build: BuildAdapter
    ) -> None:
        self.manager = ProviderManager(lambda agent: build(agent, self))
        self._engine, self._store, self._turn_input = engine, store, turn_input
        self._held: dict[str, str] = {}
        """The project of each thread that may have an agent process."""
        self._idle: dict[str, asyncio.TimerHandle] = {}
        """The retirement timer of each idle agent, longest idle first."""
        self._warm_ups: dict[str, _WarmUp] = {}
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._profile_listeners: Listeners[[str, AgentProfile]] = Listeners()
        self._warming, self._tasks = Tasks(), Tasks()

    async def profile(self, agent: str, project: str) -> AgentProfile:
        """Return the profile that the agent last gave in this project, or else anywhere."""
        for scope in (project, ""):
            if profile := await _profile_note(agent).read(self._store, scope):
                return profile
        return AgentProfile(capabilities=self.manager.adapter(agent).capabilities)

    def require_known(self, agent: str) -> None:
        """Refuse a name that is neither a preset nor in the user's settings."""
        self.manager.adapter(agent)

    def on_profile(self, callback: Callable[[str, AgentProfile], object]) -> Callable[[], None]:
        """Call back with an agent's name and profile whenever it describes itself."""
        return self._profile_listeners.add(callback)

    def warm_up(self, thread_id: str, setup: Setup) -> None:
        """Start the agent ahead of the prompt. A failure is left for the turn to report."""
        config, earlier = session_config(thread_id, setup), self._warm_ups.get(thread_id)
        # A thread that wants a worktree has no folder to start in yet.
        if setup.wants_worktree or (earlier and earlier.config == config):
            return
        self._stop_warming(thread_id)
        task = self._warming.spawn(self._warm_up(thread_id, setup))
        self._warm_ups[thread_id] = _WarmUp(config, task)

    async def retire(self, thread_id: str) -> None:
        """End an idle thread's agent. Its next turn resumes the session, in any process."""
        self._stop_warming(thread_id)
        self._warm_ups.pop(thread_id, None)
        async with self._lock(thread_id):
            if (thread := self._engine.read_model.get(thread_id)) and (thread.busy or thread.lent):
                return
            await self.manager.close(thread_id)
            await self._engine.flush()
            if await self._engine.release(thread_id):
                self._held.pop(thread_id, None)
                self._mark_active(thread_id)

    @contextlib.asynccontextmanager
    async def lend(self, thread: Thread) -> AsyncIterator[None]:
        """End an idle thread's agent, and start none until the block is left.

        This process owns the thread meanwhile, so recovery ends the loan if it dies.
        """
        self._stop_warming(thread.id)
        self._warm_ups.pop(thread.id, None)
        async with self._lock(thread.id):
            if not await self._engine.claim(thread.id):
                raise PeonError(
                    f"Another peon has {thread.agent} running for this thread. Open it there."
                )
            await self._engine.dispatch(LendThread(thread_id=thread.id, lent=True))
        try:
            await self.manager.close(thread.id)
            self._held.pop(thread.id, None)
            yield
        finally:
            await self._engine.dispatch(LendThread(thread_id=thread.id, lent=False))

    async def retire_idle(self, agent: str) -> None:
        """End that agent's idle processes, and let those that failed to warm up try again."""
        for thread_id in {*self._held, *self._warm_ups}:
            thread, warm_up = self._engine.read_model.get(thread_id), self._warm_ups.get(thread_id)
            its = thread.agent if thread else warm_up and warm_up.config.agent
            if its == agent and not (thread and thread.background):
                await self.retire(thread_id)

    async def retire_all(self) -> None:
        await asyncio.gather(*map(self.retire, {*self._held, *self._warm_ups}))

    def react(self, commit: ev.Commit) -> None:
        thread = commit.thread
        outdated = thread and any(_outdates_agent(event, thread) for event in commit.events)
        if thread and thread.turn:
            self._held[thread.id] = thread.project
            self._stop_warming(thread.id)
        if thread and thread.busy:
            self._mark_active(thread.id)
            # From another process, the next prompt can come in the same commit.
            if any(isinstance(event, ev.TurnsCopied) for event in commit.events):
                self._tasks.spawn(self.manager.close(thread.id))
        elif thread is None or thread.archived or outdated or thread.id not in self._held:
            # One that is not held was only recovered, perhaps by a command that is about to exit.
            self._retire_soon(commit.thread_id)
        elif thread.background:
            self._mark_active(thread.id)
        elif thread.id not in self._idle:
            self._mark_idle(thread.id)

    async def close(self) -> None:
        await self._warming.cancel()
        await asyncio.gather(*map(self.manager.close, self._held))
        await self._tasks.finish()
        for thread_id in list(self._idle):
            self._mark_active(thread_id)

    def reported(self, thread_id: str, report: ThreadReport) -> None:
        if thread_id in self._engine.read_model:
            command = IngestProviderEvent(thread_id=thread_id, turn=None, event=report)
            self._engine.post(command)

    def described(self, config: SessionConfig, profile: AgentProfile) -> None:
        self._tasks.spawn(
            self._save_profile(config.agent, self._held.get(config.thread_id, ""), profile)
        )

    async def _save_profile(self, agent: str, project: str, profile: AgentProfile) -> None:
        # One project's commands and skills are not another's.
        for scope, kept in {
            "": profile.but(commands=(), mcp_servers=None),
            project: profile,
        }.items():
            await _profile_note(agent).write(self._store, scope, kept)
        self._profile_listeners.notify(agent, profile)

    async def _warm_up(self, thread_id: str, setup: Setup) -> None:
        with contextlib.suppress(PeonError, ConfigError):
            wrapper = await self._turn_input.wrapper(setup)
            async with self._lock(thread_id):
                if not await self._engine.claim(thread_id):
                    return
                self._held[thread_id] = setup.project
            thread = await self._engine.thread(thread_id)
            if thread and (thread.busy or thread.lent):
                return
            if not (thread and thread.background):
                self._mark_idle(thread_id)
            config = session_config(thread_id, thread or setup)
            transcript = self._turn_input.transcript(thread_id)
            sandbox = await self._turn_input.sandbox(thread_id, thread or setup)
            config = replace(config, sandbox=sandbox, wrapper=wrapper, transcript=transcript)
            config = replace(config, output_folder=self._turn_input.output_folder(thread_id))
            await self.manager.close(thread_id, but=config.agent)
            await self.manager.adapter(config.agent).warm_up(config)

    def _stop_warming(self, thread_id: str) -> None:
        """A process that has been started stays, for whoever comes next."""
        if warm_up := self._warm_ups.get(thread_id):
            warm_up.task.cancel()

    def _lock(self, thread_id: str) -> asyncio.Lock:
        """Return the lock that keeps a thread from being retired while its agent warms up."""
        return self._locks.setdefault(thread_id, asyncio.Lock())

    def _mark_idle(self, thread_id: str) -> None:
        self._mark_active(thread_id)
        loop = asyncio.get_running_loop()
        self._idle[thread_id] = loop.call_later(IDLE_SECONDS, self._retire_soon, thread_id)
        if len(self._idle) > MAX_IDLE_AGENTS:
            self._retire_soon(next(iter(self._idle)))

    def _mark_active(self, thread_id: str) -> None:
        if timer := self._idle.pop(thread_id, None):
            timer.cancel()

    def _retire_soon(self, thread_id: str) -> None:
        self._mark_active(thread_id)
        self._tasks.spawn(self.retire(thread_id))


def _outdates_agent(event: ev.Event, thread: Thread) -> bool:
    match event:
        case ev.TurnsCopied():
            return True  # it knows nothing of the turns that its session has had elsewhere
        case (
            ev.ThreadRewound()
            | ev.ThreadMoved()
            | ev.ThreadUpdated(settings=Settings(agent=str()) | Settings(cwd=str()))
        ):
            # Left until the next prompt, its background work could wake a thread that has gone on.
            return bool(thread.background)
    return False


def _profile_note(agent: str) -> Note[AgentProfile]:
    return Note(f"profile:{agent}", AgentProfile)
