"""Reading what was said in threads. A thread that is not stored reads as empty."""

from typing import NamedTuple, Protocol

from peon_tui.domain.events import Event
from peon_tui.domain.messages import Entry, UserText
from peon_tui.domain.search_terms import SearchHit
from peon_tui.domain.turns import TurnSummary

END = 1 << 53
"""An index past the end of any thread."""


class PromptedTurn(NamedTuple):
    """A finished turn, with its prompt unless the agent began it by itself."""

    summary: TurnSummary
    prompt: UserText | None


class TranscriptsApi(Protocol):
    async def entries(self, thread_id: str, start: int = 0, stop: int = END) -> list[Entry]:
        """Read a range of entries. An unfinished message has all of its text so far."""

    async def children(self, thread_id: str, index: int) -> list[Entry]:
        """Read what the subagent of the call at `index` did."""

    async def prompts(self, thread_id: str) -> list[int]:
        """List the indexes of the user's entries."""

    async def turns(self, thread_id: str, *, changed_only: bool = False) -> list[PromptedTurn]:
        """List the finished turns, the latest first, or only those that changed files."""

    async def events(self, thread_id: str) -> list[Event]:
        """Read all of a thread's events."""

    async def search(
        self, text: str, thread_id: str | None = None, limit: int = 100, *, words: bool = False
    ) -> list[SearchHit]:
        """Find text, taken literally, in one thread or in all. The newest match is first.

        With `words`, find the messages that hold all of its words and quoted phrases, in any order.
        """
