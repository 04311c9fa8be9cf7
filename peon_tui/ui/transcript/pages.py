"""Holds the entries near the screen, read a page at a time and kept up to date by events."""

from collections.abc import Awaitable, Sequence
from functools import partial

from peon_tui.api import Api
from peon_tui.domain.basics import PeonError
from peon_tui.domain.events import Commit, EntryEvent, Event, ThreadRewound, TurnsCopied
from peon_tui.domain.host_paths import split_host
from peon_tui.domain.json_sizes import size_of_models
from peon_tui.domain.messages import Entry, Prompt
from peon_tui.domain.rules.entry_projector import project_entry
from peon_tui.domain.state import Thread
from peon_tui.ui.text.frame_budget import NotReady

PAGE = 64
MAX_HELD_BYTES = 256_000_000
"""How much of another machine's thread may be held, from the pages that were read of it."""
_PAGE_BYTES = 20_000

Entries = dict[int, Entry]


class Pages:
    """A cache of one thread's entries. Asking for one that is not read yet raises `NotReady`."""

    def __init__(self, api: Api, thread_id: str) -> None:
        self.api, self.thread_id = api, thread_id
        self._thread: Thread | None = None
        self._thread_known = False
        self._pages: dict[int, Entries] = {}
        self._wanted = range(1)
        self._children: dict[int, Entries] = {}
        self._sizes: dict[tuple[bool, int], int] = {}
        """Of what was read from another machine, by whether it is a page and by its key."""
        self._events_during_read: dict[object, list[Event]] = {}

    @property
    def thread(self) -> Thread | None:
        if not self._thread_known:
            raise NotReady(self._read_thread)
        return self._thread

    @property
    def size(self) -> int:
        return thread.size if (thread := self.thread) else 0

    def was_queued(self, prompt: Prompt) -> bool:
        return self._thread is not None and prompt in self._thread.queue

    def entry(self, index: int) -> Entry | None:
        if not 0 <= index < self.size:
            return None
        if (page := self._pages.get(index // PAGE)) is None:
            raise NotReady(partial(self._read_page, index // PAGE))
        return page.get(index)

    def children(self, index: int) -> Sequence[Entry]:
        if (children := self._children.get(index)) is None:
            raise NotReady(partial(self._read_children, index))
        return list(children.values())

    def apply(self, commit: Commit) -> None:
        size = self._thread.size if self._thread else 0
        for events in self._events_during_read.values():
            events.extend(commit.events)
        for event in commit.events:
            if isinstance(event, ThreadRewound | TurnsCopied):
                self._pages.clear()
                self._children.clear()
            elif isinstance(event, EntryEvent):
                number, position = divmod(event.index, PAGE)
                is_new = self._thread_known and event.index >= size
                if is_new and position == 0 and number in self._wanted:
                    self._pages.setdefault(number, {})
                self._project(event)
        self._thread, self._thread_known = commit.thread, True

    def keep_only(self, indexes: range) -> None:
        self._wanted = range(indexes.start // PAGE, indexes.stop // PAGE + 1)
        for number in [number for number in self._pages if number not in self._wanted]:
            del self._pages[number]
        nested = {child for children in self._children.values() for child in children}
        for index in [i for i in self._children if i not in indexes and i not in nested]:
            del self._children[index]

    def _project(self, event: EntryEvent) -> None:
        caches = [self._pages.get(event.index // PAGE)]
        # A result does not say whose subagent made its call.
        caches += [
            children
            for parent, children in self._children.items()
            if parent == event.parent or event.index in children
        ]
        for entries in caches:
            if entries is not None and (entry := project_entry(entries.get(event.index), event)):
                entries[event.index] = entry

    def _count(self, key: tuple[bool, int], entries: Sequence[Entry]) -> None:
        """Refuse entries past the limit. A frame reads on for as long as they are hidden ones."""
        self._sizes = {
            (is_page, number): size
            for (is_page, number), size in self._sizes.items()
            if number in (self._pages if is_page else self._children)
        }
        self._sizes[key] = size_of_models(*entries) + _PAGE_BYTES
        if sum(self._sizes.values()) > MAX_HELD_BYTES:
            raise PeonError("This part of the thread is too large to show from another machine.")

    async def _read_thread(self) -> None:
        thread = await self.api.threads.get(self.thread_id)
        if not self._thread_known:
            self._thread, self._thread_known = thread, True

    async def _read_page(self, number: int) -> None:
        reading = self.api.transcripts.entries(self.thread_id, number * PAGE, (number + 1) * PAGE)
        await self._read(reading, self._pages, number)

    async def _read_children(self, index: int) -> None:
        await self._read(
            self.api.transcripts.children(self.thread_id, index), self._children, index
        )

    async def _read(
        self, reading: Awaitable[Sequence[Entry]], cache: dict[int, Entries], key: int
    ) -> None:
        """Read entries, then apply again what was committed meanwhile, which they may lack."""
        events = self._events_during_read[reading] = []
        try:
            entries = await reading
        finally:
            del self._events_during_read[reading]
        if self._thread and split_host(self._thread.cwd)[0]:
            self._count((cache is self._pages, key), entries)
        if not any(isinstance(event, ThreadRewound | TurnsCopied) for event in events):
            cache[key] = {entry.index: entry for entry in entries}
            for event in events:
                if isinstance(event, EntryEvent):
                    self._project(event)
