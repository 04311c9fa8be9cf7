"""Holds the entries near the screen, read a page at a time and kept up to date by events."""

from collections.abc import Awaitable, Iterable, Sequence
from functools import partial

from peon_tui.api import Api
from peon_tui.domain.events import Commit, EntryEvent, Event, ThreadRewound, TurnsCopied
from peon_tui.domain.messages import Entry, Prompt
from peon_tui.domain.rules.entry_projector import project_entry
from peon_tui.domain.state import Thread
from peon_tui.ui.text.frame_budget import NotReady

PAGE = 64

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
        self, reading: Awaitable[Iterable[Entry]], cache: dict[int, Entries], key: int
    ) -> None:
        """Read entries, then apply again what was committed meanwhile, which they may lack."""
        events = self._events_during_read[reading] = []
        try:
            entries = await reading
        finally:
            del self._events_during_read[reading]
        if not any(isinstance(event, ThreadRewound | TurnsCopied) for event in events):
            cache[key] = {entry.index: entry for entry in entries}
            for event in events:
                if isinstance(event, EntryEvent):
                    self._project(event)
