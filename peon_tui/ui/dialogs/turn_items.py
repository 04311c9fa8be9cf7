"""A thread's finished turns, to choose from by their prompts."""

import asyncio
from typing import NamedTuple

from peon_tui.domain.messages import UserText
from peon_tui.domain.safe_text import pluralise
from peon_tui.domain.turns import TurnSummary
from peon_tui.store.store import Store
from peon_tui.ui.dialogs.picker import Item
from peon_tui.ui.text.parts import BRIEF_LINE_CHARACTERS
from peon_tui.ui.widgets.bar import MUTED, styled


class PromptedTurn(NamedTuple):
    summary: TurnSummary
    prompt: UserText | None
    """None for a turn that the agent began by itself."""


async def prompted_turns(
    store: Store, thread_id: str, *, changed_only: bool = False
) -> list[PromptedTurn]:
    """The latest first."""

    async def prompted(summary: TurnSummary) -> PromptedTurn:
        [first] = await store.entries(thread_id, summary.first_index, summary.first_index + 1)
        return PromptedTurn(summary, first.message if isinstance(first.message, UserText) else None)

    summaries = reversed(await store.turns(thread_id))
    return await asyncio.gather(*(prompted(s) for s in summaries if s.changes or not changed_only))


def turn_item(turn: PromptedTurn) -> Item[int]:
    summary, text = turn.summary, turn.prompt.text if turn.prompt else "(no prompt)"
    label = styled(str(summary.number), MUTED) + "  " + styled(text[:BRIEF_LINE_CHARACTERS])
    files = pluralise(len(summary.changes), "file") if summary.changes else ""
    return Item(summary.number, label, styled(files, MUTED))
