import contextlib
import random

import pytest

from peon_tui.domain.basics import PeonError
from peon_tui.domain.messages import ToolCall, ToolResult
from peon_tui.domain.provider_events import TextDelta, ToolOutput, TurnComplete
from peon_tui.domain.query_results import LogPosition
from peon_tui.store import log_pages


async def read_page(api, position):
    """One page, as a reader gets that loses its link after each."""
    async with contextlib.aclosing(api.events.follow(position)) as pages:
        page = await anext(pages)
    return [event for commit in page.commits for event in commit.events], page.position


async def test_a_call_is_heard_before_it_returns(api, finished):
    thread_id, heard = await finished(), []
    unsubscribe = api.events.subscribe(heard.append)

    await api.threads.rename(thread_id, "Heard")
    assert heard[-1].thread.title == "Heard"
    unsubscribe()
    await api.threads.rename(thread_id, "Not heard")
    assert heard[-1].thread.title == "Heard"


@pytest.mark.parametrize("seed", range(3))
async def test_a_reader_that_keeps_resuming_misses_and_repeats_nothing(
    api, core, adapter, start, monkeypatch, seed
):
    monkeypatch.setattr(log_pages, "PAGE_EVENTS", 3)
    chance, live, read = random.Random(seed), [], []
    core.events.subscribe(lambda commit: live.extend(commit.events))
    position = await api.events.position()

    async def read_on(pages):
        nonlocal position
        while pages and position.number < (await api.events.position()).number:
            events, position = await read_page(api, position)
            read.extend(events)
            pages -= 1

    threads = [await start(), await start()]
    await adapter.called("start_session", 2)
    for thread_id in threads:
        adapter.feed(thread_id, ToolCall(call_id="long", name="Run"))
    for step in range(40):
        word, call = f"{step}é ", ToolCall(call_id=str(step), name="Read")
        text, output = [TextDelta(text=word)], [ToolOutput(call_id="long", text=word)]
        events = chance.choice([text, text, output, [call, ToolResult(call_id=call.call_id)]])
        adapter.feed(thread_id := chance.choice(threads), *events)
        await adapter.taken(thread_id)
        await core.engine.flush()
        await read_on(chance.choice([0, 0, 0, 1, 9]))
    for thread_id in threads:
        adapter.feed(thread_id, TurnComplete())
        await api.turns.wait(thread_id)
    await read_on(-1)

    for thread_id in threads:
        assert summary(read, thread_id) == summary(live, thread_id)


def summary(events, thread_id):
    """Each message's chunks joined end to end, and all other events in order."""
    texts, others = {}, []
    for event in (event for event in events if event.thread_id == thread_id):
        if event.type == "MessageChunkReceived":
            text = texts.get(event.index, "")
            assert event.offset == len(text)
            texts[event.index] = text + event.text
        else:
            others.append(event)
    return texts, others


async def test_a_position_taken_inside_a_message_gives_only_the_rest(api, core, adapter, start):
    adapter.feed(thread_id := await start(), TextDelta(text="Before, "))
    await core.engine.wait_until(thread_id, lambda thread: thread.open)
    position = await api.events.position()
    adapter.feed(thread_id, TextDelta(text="after."), TurnComplete())
    await api.turns.wait(thread_id)

    [chunk, *_], _ = await read_page(api, position)

    assert (chunk.offset, chunk.text) == (8, "after.")


async def test_of_a_deleted_thread_only_its_deletion_is_left(api, finished):
    gone = await finished()
    position = await api.events.position()
    await api.threads.rename(gone, "Secret")
    await api.threads.delete(gone)

    for since in (position, LogPosition()):
        assert [event.type for event in (await read_page(api, since))[0]] == ["ThreadDeleted"]
    with pytest.raises(PeonError, match="another store's"):
        await read_page(api, LogPosition(10**6))
