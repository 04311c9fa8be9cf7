"""The engine on a store, with no reactor."""

import asyncio
import threading

import pytest

from peon_tui.domain.commands import AddNotice, CreateThread
from peon_tui.domain.messages import Notice
from peon_tui.domain.state import Setup
from peon_tui.orchestration.engine import EngineClosed, OrchestrationEngine
from peon_tui.store import rows
from peon_tui.store.store import Store

CREATE = CreateThread(thread_id="t", setup=Setup(project="/project", cwd="/project", agent="fake"))
NOTICE = AddNotice(thread_id="t", notice=Notice(text="Noted"))


@pytest.fixture
async def store(tmp_path):
    async with Store.open(tmp_path / "odd ?#%20 name") as store:
        yield store


@pytest.mark.timeout(20)
async def test_after_close_a_command_raises_and_nothing_waits(store):
    async with (engine := OrchestrationEngine(store)).running():
        await engine.dispatch(CREATE)

    for send in (engine.dispatch, engine.submit):
        with pytest.raises(EngineClosed):
            await send(NOTICE)
    engine.post(NOTICE)
    await engine.flush()

    assert await store.entries("t") == []


@pytest.mark.timeout(20)
async def test_each_command_sent_while_it_closes_is_stored_or_raises(store):
    async def send_until_closed():
        sent = 0
        with pytest.raises(EngineClosed):
            while await engine.dispatch(NOTICE):
                sent += 1
        return sent

    async with (engine := OrchestrationEngine(store)).running():
        await engine.dispatch(CREATE)
        sending = asyncio.create_task(send_until_closed())
        await engine.flush()

    assert await sending == len(await store.entries("t"))


@pytest.mark.timeout(20)
@pytest.mark.parametrize(
    ("read", "slow"),
    [("entries", "read_entries"), ("turns", "read_entries"), ("events", "events_of")],
)
async def test_a_long_read_delays_no_command(store, monkeypatch, read, slow):
    began, may_end, real = threading.Event(), threading.Event(), getattr(rows, slow)

    def held(*arguments):
        found = list(real(*arguments))
        began.set()
        may_end.wait()
        return found

    monkeypatch.setattr(rows, slow, held)
    async with (engine := OrchestrationEngine(store)).running():
        await engine.dispatch(CREATE)
        reading = asyncio.create_task(getattr(store, read)("t"))
        await asyncio.to_thread(began.wait)
        try:
            assert await engine.dispatch(NOTICE)
        finally:
            may_end.set()
        await reading


async def test_a_wait_ends_when_the_engine_closes(store):
    async with (engine := OrchestrationEngine(store)).running():
        await engine.dispatch(CREATE)
        waiting = asyncio.create_task(engine.wait_until("t", lambda thread: thread.busy))
        await engine.flush()

    for wait in (waiting, engine.wait_until("t", lambda thread: thread.busy)):
        with pytest.raises(EngineClosed):
            await wait
    assert await engine.wait_until("t", lambda thread: not thread.busy)
