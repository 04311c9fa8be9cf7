"""Finds text in a thread: literally, whatever its case, and in all that can be unfolded."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterator, Sequence
from functools import partial

from peon_tui.domain.messages import Entry, Notice, ToolCall
from peon_tui.ui.text.frame_budget import when_ready
from peon_tui.ui.text.parts import Part, clipped
from peon_tui.ui.text.rows import Row
from peon_tui.ui.transcript.cursor import Range
from peon_tui.ui.transcript.tool_calls import diffs_of, output_of
from peon_tui.ui.transcript.viewport import Position, Viewport

ENTRIES_AT_ONCE = 200
BLOCKS_AT_ONCE = 200


class Finder:
    """One search in one thread, with its current match."""

    def __init__(self, viewport: Viewport, query: str) -> None:
        self._viewport, self.query = viewport, query
        self._pattern = re.compile(re.escape(query), re.IGNORECASE)
        self.current: Range | None = None
        self._entry: int | None = None

    def matches(self, rows: Sequence[Row]) -> Iterator[tuple[int, int]]:
        """Find the offsets of each match in a block, even if it is wrapped."""
        text = "".join(row.text + row.tail for row in rows if row.start >= 0)
        return (match.span() for match in self._pattern.finditer(text))

    async def step(self, direction: int) -> bool:
        """Go to the next match that way, round the ends. Returns False if there is none."""
        pages = self._viewport.outline.pages
        size = await when_ready(lambda: pages.size)
        origin = size if self._entry is None else self._entry
        if self.current and await self._go_to_match(origin, direction, self.current.start):
            return True
        split = origin + (direction > 0)
        for indexes in (range(split, size), range(split))[::direction]:
            async for entry in self._entries(indexes, direction):
                if await self.enter(entry, direction):
                    return True
        return False

    async def enter(self, entry: Entry, direction: int) -> bool:
        """Go to an entry's first match in that direction, unfolding the entry if need be."""
        shown, folded = _texts(entry)
        unfold = any(map(self._pattern.search, folded))
        if not (unfold or self._pattern.search(shown)):
            return False
        await when_ready(partial(self._viewport.outline.expose, entry.index, unfold=unfold))
        return await self._go_to_match(entry.index, direction, None)

    async def _entries(self, indexes: range, direction: int) -> AsyncIterator[Entry]:
        pages = self._viewport.outline.pages
        for start in indexes[::ENTRIES_AT_ONCE][::direction]:
            stop = min(start + ENTRIES_AT_ONCE, indexes.stop)
            for entry in (await pages.api.transcripts.entries(pages.thread_id, start, stop))[
                ::direction
            ]:
                yield entry

    async def _go_to_match(self, index: int, direction: int, beyond: Position | None) -> bool:
        outline = self._viewport.outline
        top_level = await when_ready(partial(outline.expose, index, unfold=False))
        parts = await when_ready(partial(outline.parts, top_level))
        for number, part in list(enumerate(parts))[::direction]:
            for block in range(len(part.body) if part.entry.index == index else 0)[::direction]:
                place = Position(top_level, number, block)
                if block % BLOCKS_AT_ONCE == 1:
                    await asyncio.sleep(0)
                if beyond and _is_past(beyond[:3], place[:3], direction):
                    continue
                for found in self._ranges(place, part)[::direction]:
                    if beyond is None or _is_past(found.start, beyond, direction):
                        self.current, self._entry = found, index
                        return True
        return False

    def _ranges(self, place: Position, part: Part) -> list[Range]:
        if not self._pattern.search(part.body.text(place.block)):
            return []
        rows = [line.row for line in self._viewport.block(place, part)]
        # Text that is in the source but not drawn, such as `**`, leads to its block.
        spans = list(self.matches(rows)) or [(0, 0)]
        return [Range(place.at(start), place.at(stop)) for start, stop in spans]


def _is_past(place: tuple[int, ...], other: tuple[int, ...], direction: int) -> bool:
    return place < other if direction < 0 else place > other


def _texts(entry: Entry) -> tuple[str, list[str]]:
    """Give the text that an entry always shows, and the texts that it may fold away."""
    match message := entry.message:
        case ToolCall(name=name, text=text):
            patches = [diff.patch for diff in diffs_of(entry)]
            arguments = text if clipped(text) != text else ""
            return f"{name} {text}", [arguments, output_of(entry), *patches]
        case Notice(text=text, detail=detail):
            return "", [text, detail]
        case _:
            return "", [message.text]
