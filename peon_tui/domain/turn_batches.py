"""Batches of finished turns, copied from a forked thread or from an agent's own app.

They are copied as finished entries. So they start no agent, and what they cost is not counted.
"""

from collections.abc import Iterable, Iterator
from typing import Literal

from peon_tui.domain.agents import Todo
from peon_tui.domain.messages import Entry, TurnEnd
from peon_tui.domain.turns import AgentSession, Context, TurnSummary
from peon_tui.domain.value import Value

BATCH_CHARACTERS = 2_000_000
"""The size of a batch: what one transaction should write, since other writers wait for it."""
ENTRY_CHARACTERS = 1_000
"""The cost of writing a row, apart from its text, counted in characters."""

ImportResult = Literal["imported", "updated", "unchanged", "empty", "damaged", "skipped"]
"""What became of a conversation from an agent's own app."""


class TurnBatch(Value):
    """Whole turns, with the sessions, to-dos and context that the thread has after them."""

    entries: tuple[Entry, ...]
    sessions: dict[str, AgentSession]
    todos: tuple[Todo, ...] = ()
    context: Context | None = None

    @property
    def last_turn(self) -> TurnSummary:
        end = self.entries[-1].message
        assert isinstance(end, TurnEnd)
        return end.summary


def in_batches(entries: Iterable[Entry]) -> Iterator[tuple[Entry, ...]]:
    """Split entries into batches of whole turns, marked as copies. The last must end a turn."""
    batch: list[Entry] = []
    weight = 0
    for entry in entries:
        weight += _weight(entry)
        if not isinstance(end := entry.message, TurnEnd):
            batch.append(entry)
            continue
        batch.append(entry.but(message=end.but(summary=end.summary.but(copied=True))))
        if weight >= BATCH_CHARACTERS:
            yield tuple(batch)
            batch, weight = [], 0
    if batch:
        yield tuple(batch)


def _weight(entry: Entry) -> int:
    texts = [entry.message.text, entry.output]
    if result := entry.result:
        texts += [result.text, *(diff.patch for diff in result.diffs)]
    return ENTRY_CHARACTERS + sum(map(len, texts))
