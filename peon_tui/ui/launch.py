"""What the command line tells the app, and what the app answers when it ends."""

from dataclasses import dataclass

from peon_tui.domain.basics import Mode


@dataclass(frozen=True)
class Launch:
    folder: str
    agent: str
    agent_named: bool = False
    """The user asked for this agent, so it beats the one that the project used last."""
    model: str | None = None
    mode: Mode | None = None
    worktree: bool = False
    base: str = ""
    branch: str = ""
    pr: int | None = None
    thread_id: str | None = None
    """Open the thread whose id starts with this."""
    resume: bool = False
    """Open the folder's latest thread."""
    draft: str = ""
    banner: str = ""
    scratch: bool = False
    """The store is not the user's own, and goes when the app ends."""


@dataclass(frozen=True)
class Exit:
    background: bool = True
    """Whether running turns go on without the window."""
    error: Exception | None = None
    """Why the app could not start."""
