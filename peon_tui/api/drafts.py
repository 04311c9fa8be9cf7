"""What the user has written and not yet sent: drafts, their images, and comments on a diff.

A draft's `scope` is its thread's id, or the project for a thread that is not stored yet. Nothing
is kept for a thread that has been deleted.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from peon_tui.domain.draft import Draft


@dataclass(frozen=True)
class Comment:
    """A comment on a file of a diff, or on some of its lines."""

    anchor: str
    """Names the line that it is drawn under."""
    path: str
    at: int = 0
    lines: str = ""
    """`:3-5`, or nothing for the whole file."""
    quote: str = ""
    text: str = ""


class DraftsApi(Protocol):
    async def load(self, scope: str) -> Draft:
        """Return the stored draft, which is empty if there is none."""

    async def save(self, scope: str, draft: Draft, *, seen: Draft, writer: str) -> None:
        """Store a draft. Another window's text that it displaces goes to the history.

        `seen` is the stored draft as the caller last read or wrote it. `writer` is an id that the
        caller makes at each `load`, and marks its saves as versions of one text.
        """

    async def adopt(self, project: str, thread_id: str, *, seen: Draft, writer: str) -> None:
        """Give a thread that has just been stored what this writer typed for it beforehand."""

    async def keep_unsent(self, scope: str, draft: Draft) -> None:
        """Put a draft that was cleared, or run as a command, in the history."""

    async def history(self, scope: str) -> list[Draft | str]:
        """List the latest prompts of all threads and this scope's unsent drafts, newest first."""

    async def keep_image(self, thread_id: str, image: bytes) -> str:
        """Store an image for a thread, stored or not, and return the path of the copy."""

    async def comments(self, thread_id: str) -> list[Comment]:
        """List the unsent comments on the thread's diff."""

    async def save_comments(self, thread_id: str, comments: Sequence[Comment]) -> None:
        """Replace the unsent comments on the thread's diff."""

    async def side_by_side(self) -> bool | None:
        """Say whether the user chose to read diffs side by side. None means no choice yet."""

    async def set_side_by_side(self, chosen: bool) -> None:
        """Keep the user's choice of layout for diffs."""
