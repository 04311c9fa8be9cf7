"""The port between the engine and the agents."""

from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from peon_tui.domain.agents import AgentProfile, Capabilities
from peon_tui.domain.basics import Mode, PeonError
from peon_tui.domain.messages import Prompt
from peon_tui.domain.provider_events import ProviderEvent, ThreadReport
from peon_tui.domain.requests import Answer
from peon_tui.domain.turns import AgentSession, FailureKind


class AgentError(PeonError):
    def __init__(self, message: str, kind: FailureKind = "error") -> None:
        super().__init__(message)
        self.kind = kind


class SessionLost(AgentError):
    """The agent cannot resume or fork the session. It has not seen the prompt."""


@dataclass(frozen=True)
class SessionConfig:
    thread_id: str
    agent: str
    cwd: str
    model: str = ""
    effort: str = ""
    mode: Mode = "ask"
    prompt: Prompt | None = None
    """The prompt. None when warming up, and for a turn that the agent began by itself."""
    session: AgentSession | None = None
    """The session to resume, unless the thread's process is still warm."""
    wrapper: tuple[str, ...] = ()
    """Words to put before the agent's command."""
    sandbox: tuple[str, ...] = ()
    """Words that confine the agent, with its wrapper."""
    transcript: str = ""
    """The file that a hand-over has named. It lies outside `cwd`, yet the agent must read it."""
    output_folder: str = ""
    """Where to save output that is too long for the thread to hold."""
    options: Mapping[str, str] = field(default_factory=dict)
    port: int | None = None
    """The first of its worktree's ports."""


class AdapterListener(Protocol):
    """Receives what an adapter learns outside the stream of a turn."""

    def reported(self, thread_id: str, report: ThreadReport) -> None: ...

    def described(self, config: SessionConfig, profile: AgentProfile) -> None: ...


class ProviderAdapter(Protocol):
    """Runs one agent's processes, one a thread. Calls for a thread that has none do nothing."""

    @property
    def capabilities(self) -> Capabilities:
        """The capabilities to assume until the agent has described itself."""

    def start_session(self, config: SessionConfig) -> AsyncIterator[ProviderEvent]:
        """Stream one turn, on the thread's warm process if it has one.

        After an interrupt the stream goes on until the agent has really stopped.
        It raises if the agent exits before ending the turn.
        """

    async def interrupt(self, thread_id: str) -> None: ...

    async def answer(self, thread_id: str, request_id: str, answer: Answer) -> None: ...

    async def steer(self, thread_id: str, prompt: Prompt) -> bool:
        """Offer the running turn a prompt, and say if it took it. `SteerRead` may follow."""

    async def set_mode(self, thread_id: str, mode: Mode) -> None: ...

    async def stop_task(self, thread_id: str, task_id: str) -> None:
        """Stop one subagent or background command. Raises `AgentError` if the agent refuses."""

    async def warm_up(self, config: SessionConfig) -> None:
        """Start the thread's process ahead of its next turn."""

    async def close(self, thread_id: str) -> None:
        """Let the thread's process exit. Daemons that it was asked to start are left alone."""

    async def kill(self, thread_id: str) -> None:
        """End the thread's process and all that it started."""
