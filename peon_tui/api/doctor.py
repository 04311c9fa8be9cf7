"""Checking that the store, git and the agents work."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Literal, Protocol


@dataclass(frozen=True)
class Finding:
    """What was found about one thing, and how to mend it."""

    state: Literal["well", "absent", "doubtful", "broken"]
    subject: str
    text: str


class DoctorApi(Protocol):
    def examine(self) -> AsyncGenerator[Finding, None]:
        """Stream a finding for the store, git and each agent. No agent is given a prompt."""
