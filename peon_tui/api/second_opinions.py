"""Second opinions: another agent reviews a thread's changes, and its findings go to the author.

The reviewer is a thread of its own, in plan mode, in the author's folder.
"""

from typing import Protocol


class SecondOpinionsApi(Protocol):
    async def reviewers(self, project: str) -> list[str]:
        """List the installed agents that are known to honour plan mode."""

    async def ask(self, author_id: str, agent: str) -> str:
        """Start the review, and return the id of its thread."""

    async def send_findings(self, reviewer_id: str) -> str:
        """Prompt the author with the reviewer's latest conclusion, and return the author's id."""
