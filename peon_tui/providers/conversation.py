"""The interface that each protocol implements. `ProcessAdapter` adds a process for each thread."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, runtime_checkable

from peon_tui.domain.agents import AgentProfile, Capabilities
from peon_tui.domain.basics import Mode
from peon_tui.domain.messages import Prompt
from peon_tui.domain.provider_events import ProviderEvent
from peon_tui.domain.requests import Answer
from peon_tui.providers.adapter import SessionConfig
from peon_tui.providers.presets import Agent

Frame = dict[str, Any]


@dataclass(frozen=True)
class ProcessLink:
    """The callbacks through which a conversation reaches its process and peon."""

    agent: Agent
    send: Callable[[Frame], None]
    """Write a line to the agent."""
    emit: Callable[[ProviderEvent], None]
    """Report an event. Between turns, only a `ThreadReport` counts; after `Woke`, all do."""
    describe: Callable[[AgentProfile], None]
    spawn: Callable[[Coroutine[Any, Any, None]], object] = asyncio.Task
    """Start work that is cancelled if the process exits. None of it runs during this call."""


class Conversation(Protocol):
    """Speaks one protocol with one agent process.

    Every turn, prompted or woken, interrupted or not, must end with one `TurnComplete` or
    `Error`. If the process exits, whatever method is waiting is cancelled.
    """

    capabilities: ClassVar[Capabilities]

    def __init__(self, link: ProcessLink, config: SessionConfig) -> None: ...

    def arguments(self) -> list[str]:
        """The protocol's own flags, added to the agent's command."""

    def environment(self) -> dict[str, str]:
        """Defaults for the agent's environment."""

    def receive(self, frame: Frame) -> None:
        """Handle a line from the agent. An exception skips that line, and is logged."""

    async def open(self) -> None:
        """Do the handshake, and start, resume or fork the session. May raise `SessionLost`."""

    def explain_exit(self, stderr: str) -> Exception | None:
        """Return a better error than the exit status, if stderr holds a known message."""

    async def prompt(self, config: SessionConfig, prompt: Prompt) -> None:
        """Apply the config's model, effort and mode, and begin a turn.

        It may return before the turn ends. An exception fails the turn.
        """

    async def interrupt(self) -> None:
        """Stop the turn. It is called only during one, but possibly while `prompt` is at work."""

    async def answer(self, request_id: str, answer: Answer) -> None:
        """Pass on the user's answer. peon remembers "always", so the agent gets one approval."""

    async def steer(self, prompt: Prompt) -> bool: ...

    async def set_mode(self, mode: Mode) -> None: ...


@runtime_checkable
class StopsTasks(Protocol):
    """A conversation that gives ids to its subagents and background commands."""

    async def stop_task(self, task_id: str) -> None:
        """Stop one, and report that it has gone. One that has already ended is no error."""
