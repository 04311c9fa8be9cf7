"""The user's state in one thread (scroll position, cursor, search) and the frame that it gives."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from peon_tui.api import Api
from peon_tui.domain.events import Commit, ThreadRewound, TurnStarted
from peon_tui.domain.host_paths import split_host
from peon_tui.domain.json_sizes import size_of_models
from peon_tui.domain.messages import AssistantText, Entry
from peon_tui.ui.text.frame_budget import FrameBudget, when_ready
from peon_tui.ui.text.painter import Mark, StyledRow
from peon_tui.ui.text.rows import Span
from peon_tui.ui.transcript.cursor import Cursor, Range
from peon_tui.ui.transcript.finder import Finder
from peon_tui.ui.transcript.outline import Folds, Outline
from peon_tui.ui.transcript.pages import Pages
from peon_tui.ui.transcript.scrollbar import Scrollbar
from peon_tui.ui.transcript.viewport import END, START, PlacedRow, Position, Viewport

MAX_STREAMED_BYTES = 128_000_000
"""How much another machine may stream into one reader, whose caches keep it."""

_THUMB, _TRACK = Span("┃", "muted"), Span("│", "faint")


@dataclass
class Bookmark:
    """The scroll position and folds that are kept of a thread while another is shown."""

    top: Position | None = None
    folds: Folds = field(default_factory=Folds)


class Reader:
    """The transcript without its widget. Any plain method may raise `NotReady`, and be retried."""

    def __init__(self, api: Api, thread_id: str, bookmark: Bookmark) -> None:
        self.pages = Pages(api, thread_id)
        self.outline = Outline(self.pages, bookmark.folds)
        self.viewport = Viewport(self.outline, bookmark.top)
        self.cursor = Cursor(self.viewport)
        self.scrollbar = Scrollbar(self.outline)
        self.finder: Finder | None = None
        self.lines: list[PlacedRow] = []
        """Those of the latest frame."""
        self._streamed_bytes = 0

    @property
    def is_full(self) -> bool:
        """Whether a host has streamed so much that a new reader should take this one's place."""
        return self._streamed_bytes > MAX_STREAMED_BYTES

    def bookmark(self) -> Bookmark:
        return Bookmark(self.viewport.top, self.outline.folds)

    def apply(self, commit: Commit) -> None:
        # A deletion has no thread to tell whose it is.
        if commit.thread is None or split_host(commit.thread.cwd)[0]:
            self._streamed_bytes += size_of_models(*commit.events)
        for event in commit.events:
            # Who sends a prompt wants to see it. One from the queue must not pull them away.
            prompt = event.prompt if isinstance(event, TurnStarted) else None
            if isinstance(event, ThreadRewound) or (prompt and not self.pages.was_queued(prompt)):
                self.go_to_end()
        self.outline.apply(commit)

    def frame(self, budget: FrameBudget, *, focused: bool) -> list[StyledRow]:
        viewport = self.viewport
        under_cursor = {line.place for line in self.cursor.lines()} if focused else set()
        lines = viewport.lines(budget)
        # While it follows, the bar would say nothing and cost a repaint of its own.
        thumb = self.scrollbar.thumb(lines, len(lines)) if lines and viewport.top else None
        self.lines = lines
        if lines and self.cursor.selection is None:
            self.outline.keep_near(lines[0].place.entry, lines[-1].place.entry)
        marked = bool(self.finder or self.cursor.selection or self.cursor.link)
        return [
            StyledRow(
                line.row,
                line.part.indent,
                tuple(self._marks(line)) if marked else (),
                line.place in under_cursor,
                None if thumb is None else _THUMB if y in thumb else _TRACK,
            )
            for y, line in enumerate(lines)
        ]

    def page(self, direction: int) -> None:
        self.viewport.scroll(direction * self.viewport.page_rows)

    def go_to_start(self) -> None:
        self.viewport.top = self.cursor.place = START
        self.cursor.selection = None

    def go_to_end(self) -> None:
        self.viewport.top = self.cursor.place = self.cursor.selection = None

    def drag_bar(self, fraction: float) -> None:
        self.viewport.top = END if fraction >= 1 else self.scrollbar.place_at(max(0, fraction))
        self.cursor.selection = None

    def toggle(self, line: PlacedRow) -> None:
        if line.part.toggle is None:
            return
        key, fold = line.part.toggle
        parts = self.outline.parts(line.place.entry)
        own = (number for number, part in enumerate(parts) if part.toggle == line.part.toggle)
        heading = Position(line.place.entry, next(own, 0), offset=0)
        self.viewport.hold()
        if fold != "open" and self.viewport.top:
            self.viewport.top = min(self.viewport.top, heading)
        self.outline.fold(key, fold)
        self.cursor.place, self.cursor.selection = heading, None

    def selected_text(self) -> str:
        return self.viewport.text_between(*self.cursor.selection) if self.cursor.selection else ""

    def dismiss(self) -> bool:
        if self.cursor.selection or self.cursor.link:
            self.cursor.selection = self.cursor.link = None
        elif self.finder:
            self.finder = None
        else:
            return False
        return True

    async def jump_to_prompt(self, direction: int) -> None:
        prompts = await self.pages.api.transcripts.prompts(self.pages.thread_id)
        if not (lines := await when_ready(self.viewport.lines)):
            return
        top = lines[0].place
        if direction < 0:
            within = top > Position(top.entry, 1, offset=0)
            found = prompts[: bisect_left(prompts, top.entry + within)][-1:]
        else:
            found = prompts[bisect_right(prompts, top.entry) :][:1]
        self.viewport.top = Position(found[0]) if found else START if direction < 0 else None
        self.cursor.place = Position(found[0], bool(found[0]), offset=0) if found else None
        self.cursor.selection = None

    async def reveal(self, index: int, query: str) -> None:
        self.finder = finder = Finder(self.viewport, query) if query else None
        entry = await when_ready(partial(self.pages.entry, index))
        if entry and finder and await finder.enter(entry, 1):
            await when_ready(self._show_match)
            return
        top_level = await when_ready(partial(self.outline.expose, index, unfold=False))
        parts = await when_ready(partial(self.outline.parts, top_level))
        own = (number for number, part in enumerate(parts) if part.entry.index == index)
        self.viewport.top = self.cursor.place = Position(top_level, next(own, 0))

    async def find_next(self, direction: int) -> bool:
        if not (self.finder and await self.finder.step(direction)):
            return False
        await when_ready(self._show_match)
        return True

    def last_reply(self, before: int | None = None) -> Entry | None:
        """Find the agent's latest reply, leaving out those of subagents."""
        indexes = range(self.pages.size if before is None else before)
        for entry in map(self.pages.entry, reversed(indexes)):
            if entry and isinstance(entry.message, AssistantText) and entry.parent is None:
                return entry
        return None

    def _show_match(self) -> None:
        if self.finder and (match := self.finder.current):
            self.viewport.show(match.start, self.viewport.height // 3)
            self.cursor.place, self.cursor.selection = match.start, None

    def _marks(self, line: PlacedRow) -> Iterator[Mark]:
        ranges: list[tuple[Range | None, str]] = []
        if self.finder:
            at = line.place.at
            found = self.finder.matches(line.rows)
            ranges += [(Range(at(start), at(stop)), "match") for start, stop in found]
            ranges.append((self.finder.current, "reverse"))
        ranges.append((self.cursor.link.range if self.cursor.link else None, "reverse"))
        ranges.append((self.cursor.selection, "selected"))
        whole = Range(line.place, line.end)
        for range, style in ranges:
            if range and range.start < whole.stop and whole.start < range.stop:
                start, stop = max(range.start, whole.start), min(range.stop, whole.stop)
                yield start.offset - line.row.start, stop.offset - line.row.start, style
