import asyncio
from functools import partial

from peon_tui.domain.events import Commit, MessageChunkReceived, ThreadRewound
from peon_tui.domain.messages import AssistantText, Entry, UserText
from peon_tui.ui.text.frame_budget import FrameBudget, when_ready
from tests.ui.transcript.memory import MemoryStore, drawn, reader_of


def entry(index, message):
    return Entry(index=index, turn=1, at=0, message=message)


async def screen(reader):
    frame = await when_ready(partial(reader.frame, FrameBudget(), focused=False))
    return drawn(line.row for line in frame)


class SlowStore(MemoryStore):
    """Its pages are out of date by the time that they arrive."""

    def __init__(self, entries):
        super().__init__(entries)
        self.reading, self.may_answer = asyncio.Event(), asyncio.Event()

    async def entries(self, *which):
        page = await super().entries(*which)
        self.reading.set()
        await self.may_answer.wait()
        return page


async def screen_after(store, *events, entries=None):
    reader = reader_of(store)
    drawing = asyncio.create_task(screen(reader))
    await store.reading.wait()
    store.all = entries or store.all
    reader.apply(Commit("thread", await store.get("thread"), events))
    store.may_answer.set()
    return await drawing


async def test_text_that_arrives_during_a_read_is_neither_lost_nor_doubled():
    chunk = partial(MessageChunkReceived, thread_id="thread", at=0, index=0, turn=1)
    store = SlowStore([entry(0, AssistantText(text="one two"))])
    events = chunk(offset=3, text=" two"), chunk(offset=7, text=" three")
    assert await screen_after(store, *events) == ["one two three"]


async def test_a_page_read_before_a_rewind_is_read_again():
    store = SlowStore([entry(0, UserText(text="old"))])
    rewound = ThreadRewound(thread_id="thread", at=0, size=0, sessions={})
    assert await screen_after(store, rewound, entries=[entry(0, UserText(text="new"))]) == ["❯ new"]


async def test_only_the_pages_near_the_reader_are_read_and_kept():
    class CountingStore(MemoryStore):
        read = 0

        async def entries(self, *which):
            page = await super().entries(*which)
            self.read += len(page)
            return page

    store = CountingStore([entry(n, UserText(text=f"n{n}")) for n in range(5000)])
    reader = reader_of(store)
    assert (await screen(reader))[-1] == "❯ n4999"
    reader.go_to_start()
    assert (await screen(reader))[0] == "❯ n0"
    assert (first_visit := store.read) < 200
    reader.go_to_end()
    await screen(reader)
    assert store.read > first_visit
