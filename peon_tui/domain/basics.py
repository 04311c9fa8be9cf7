"""Words that the first frame of the screen needs, so this module does not import pydantic."""

import os
from typing import Literal, get_args

Mode = Literal["ask", "plan", "edits", "full"]
MODES: tuple[Mode, ...] = get_args(Mode)

AGENT_SPECIFIC_FAILURES = ("rate_limit", "login")
"""The kinds of failure that a change of agent leaves behind."""

MAX_PROMPT_CHARACTERS = 10_000_000
MAX_ATTACHMENT_BYTES = 20_000_000
MAX_QUEUED_PROMPTS = 100


class PeonError(Exception):
    """A failure whose message is written for the user: what happened, and what to do."""


class AlreadyFinished(PeonError):
    """The same command was interrupted earlier, and is now complete. It is no failure."""


def new_id() -> str:
    return os.urandom(6).hex()
