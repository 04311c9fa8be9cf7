"""Gives the services' commands to the engine, with their actor and the id of their call."""

import contextlib
import hashlib
from collections.abc import Iterator
from contextvars import ContextVar
from typing import TypeVar

from peon_tui.api.command_ids import command_id, current_command_id
from peon_tui.domain.basics import new_id
from peon_tui.domain.commands import AddNotice, Command, CreateThread, InterruptTurn, ThreadCommand
from peon_tui.domain.events import Event
from peon_tui.domain.messages import Notice
from peon_tui.domain.rules.agent_limits import limited, require_full_mode
from peon_tui.domain.rules.decision import Rejected
from peon_tui.domain.state import Actor, Thread
from peon_tui.orchestration.engine import OrchestrationEngine

C = TypeVar("C", bound=ThreadCommand)

_as_peon = ContextVar("as_peon", default=False)


@contextlib.contextmanager
def acting_as_peon() -> Iterator[None]:
    """Make the commands of the tasks that are started meanwhile peon's own, and of no call."""
    token = _as_peon.set(True)
    try:
        with command_id(""):
            yield
    finally:
        _as_peon.reset(token)


class Dispatcher:
    """The engine as one actor uses it. With no actor, its commands are peon's own."""

    def __init__(self, engine: OrchestrationEngine, actor: Actor | None) -> None:
        self._engine, self._user = engine, actor

    @property
    def _actor(self) -> Actor | None:
        return None if _as_peon.get() else self._user

    async def thread(self, thread_id: str) -> Thread:
        """Return a thread's latest state, or refuse an id that no thread has."""
        return await self._engine.existing_thread(thread_id)

    def signed(self, command: C) -> C:
        """Name the actor in a command that reaches the engine another way."""
        return command.but(actor=self._actor)

    async def dispatch(self, command: Command) -> list[Event]:
        """Carry out a command. A call with an id gives a thread at most one of each type."""
        call = current_command_id()
        key = call and f"{call}.{command.type}"
        allowed = await self._limited(command)
        events = await self._engine.dispatch(self.signed(allowed), command_id=key)
        if events and isinstance(allowed, CreateThread) and allowed is not command:
            text = f"An agent started this thread, so its mode is held to {allowed.setup.mode}."
            notice = AddNotice(thread_id=command.thread_id, notice=Notice(text=text))
            await self._engine.dispatch(notice)
        return events

    async def require_user(self, action: str) -> None:
        """Refuse an action to an agent, unless its thread is in `full` mode."""
        if self._actor and self._actor.kind == "agent":
            require_full_mode(await self._engine.thread(self._actor.thread_id), action)

    async def _limited(self, command: Command) -> Command:
        if not (self._actor and self._actor.kind == "agent"):
            return command
        caller = await self._engine.thread(self._actor.thread_id)
        return limited(caller, await self._engine.thread(command.thread_id), command)

    def new_id(self, number: int = 0) -> str:
        """Make the id of a new thread. A call that is made again gets the same ones."""
        call = current_command_id()
        return hashlib.sha256(f"{call}.{number}".encode()).hexdigest()[:12] if call else new_id()

    async def stop(self, thread_id: str) -> None:
        """Interrupt the thread's turn, whoever runs it, and wait until its agent has stopped."""
        engine = self._engine
        with contextlib.suppress(Rejected):
            while (thread := await engine.thread(thread_id)) and thread.busy:
                await engine.dispatch(self.signed(InterruptTurn(thread_id=thread_id)))
                await engine.wait_until(thread_id, lambda thread: not thread.unsettled)
