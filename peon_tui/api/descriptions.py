"""Commit messages and pull requests' descriptions, and the agent's drafts of them."""

from typing import Literal, Protocol

DescriptionKind = Literal["commit", "pull request"]


class DescriptionsApi(Protocol):
    async def offered(self, thread_id: str, kind: DescriptionKind) -> str:
        """Return the text to start from: the one that was kept, or else one made without a model.

        The first line is the subject or the title.
        """

    async def keep(self, thread_id: str, kind: DescriptionKind, text: str) -> None:
        """Keep a text until it has been used. An empty one is forgotten."""

    async def draft(self, thread_id: str, kind: DescriptionKind) -> str:
        """Have the thread's agent write one, in a session of its own. Cancelling stops it."""
