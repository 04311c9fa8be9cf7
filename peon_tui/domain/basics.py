"""Modes, limits and errors. The screen's first frame needs them, so this imports no pydantic."""

import os
import shlex
from typing import Literal, get_args

Mode = Literal["ask", "plan", "edits", "auto", "sandbox", "full"]
MODES: tuple[Mode, ...] = get_args(Mode)

AGENT_SPECIFIC_FAILURES = ("rate_limit", "login")
"""The kinds of failure that end when the thread changes its agent."""

MAX_PROMPT_CHARACTERS = 10_000_000
MAX_ATTACHMENT_BYTES = 20_000_000
MAX_QUEUED_PROMPTS = 100


class PeonError(Exception):
    """A failure whose message is written for the user: what happened, and what to do."""


class Disconnected(PeonError):
    """The link to another peon has closed, or the other end has broken its rules."""


class AlreadyFinished(PeonError):
    """Reports that an interrupted run of the same command is now complete. It is no failure."""


class Untrusted(PeonError):
    """No agent may start in this project until the user has trusted it."""

    def __init__(self, project: str) -> None:
        super().__init__(
            f"{project} is not trusted, or its .peon.toml has changed since it was. Agents run "
            f"a project's own hooks and settings. To allow that: peon trust {shlex.quote(project)}"
        )


def new_id() -> str:
    return os.urandom(6).hex()
