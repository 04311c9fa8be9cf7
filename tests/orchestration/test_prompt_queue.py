"""When a thread's queue of prompts pauses, and what it keeps."""

import asyncio

import pytest

from peon_tui.domain import commands as cmd
from peon_tui.domain import provider_events as pe
from peon_tui.domain.state import Error
from peon_tui.wiring.local_api import open_local_api
from tests.driving import at_rest, send, start_thread
from tests.fakes import FakeAdapter


async def test_a_failed_turn_pauses_the_queue_until_it_is_resumed(core, project, adapter):
    thread_id = await start_thread(core, project, "0")
    for text in "123":
        await send(core, thread_id, text)
    adapter.feed(thread_id, pe.Error(message="Slow down", kind="rate_limit", retry_at=5))

    thread = await at_rest(core, thread_id)
    assert thread.queue_paused
    assert thread.status == Error(message="Slow down", kind="rate_limit", retry_at=5)

    adapter.feed(thread_id, *[pe.TurnComplete()] * 3)
    await core.engine.dispatch(cmd.ResumeQueue(thread_id=thread_id))
    await at_rest(core, thread_id)
    assert [config.prompt.text for [config] in adapter.made("start_session")] == list("0123")


@pytest.fixture
async def between_turns(core, project, adapter, monkeypatch):
    """A thread whose first turn has completed and is being closed, with a second queued."""
    thread_id, closing = await start_thread(core, project, "First"), asyncio.Event()
    monkeypatch.setattr(core.checkpoint_step, "after", lambda thread, turn: closing.wait())
    await send(core, thread_id, "Second")
    adapter.feed(thread_id, pe.TurnComplete())
    await core.engine.wait_until(thread_id, lambda thread: thread.unsettled)
    yield thread_id, closing.set
    closing.set()


async def test_a_stop_between_two_turns_keeps_the_next_prompt_in_the_queue(core, between_turns):
    thread_id, close_turn = between_turns
    core.engine.subscribe(lambda commit: close_turn())

    await asyncio.wait_for(core.turns.stop(thread_id), 30)

    thread = await at_rest(core, thread_id)
    assert (thread.turns, [prompt.text for prompt in thread.queue]) == (1, ["Second"])


async def test_a_crash_between_two_turns_keeps_the_next_prompt_in_the_queue(
    core, config, between_turns
):
    thread_id, _ = between_turns
    core.engine._ownership.abandon()

    async with open_local_api(config, FakeAdapter().build) as heir:
        thread = await heir.engine.wait_until(thread_id, lambda thread: not thread.unsettled)

    assert (thread.turns, thread.queue_paused) == (1, True)
