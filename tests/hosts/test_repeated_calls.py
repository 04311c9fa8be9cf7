"""Each change is made once, though its link is cut and another server gets the call again."""

import asyncio
import subprocess
from pathlib import Path

import pytest

from peon_tui.api.races import RacerSpec
from peon_tui.domain.basics import PeonError
from peon_tui.domain.messages import Prompt
from peon_tui.domain.provider_events import TurnComplete
from peon_tui.wiring.local_api import open_local_api
from tests.api.conftest import edit_of
from tests.driving import at_rest, said, send, start_thread


@pytest.fixture(params=["halfway", "reply lost", "twice at once"])
async def through_a_cut(request, joined, relay, far, far_adapter):
    """Make a call on the host, cut the link, and return its result or refusal."""

    async def through_a_cut(name, *arguments):
        topic, method = name.split(".")
        service, begun, over = getattr(far, topic), asyncio.Event(), asyncio.Event()
        real, first = getattr(service, method), []

        async def watched(**given):
            relay.passes["down"] = False
            first.append(work := asyncio.create_task(real(**given)))
            work.add_done_callback(lambda _: over.set())
            # A server that has not noticed the cut goes on beside the next one.
            if request.param == "twice at once":
                begun.set()
                return await asyncio.shield(work)
            unsubscribe = far.events.subscribe(lambda _: begun.set())
            try:
                return await work
            finally:
                unsubscribe()
                begun.set()

        setattr(service, method, watched)
        call = asyncio.create_task(getattr(getattr(joined, topic), method)(*arguments))
        await (over if request.param == "reply lost" else begun).wait()
        relay.api = second
        relay.cut()
        [result, _] = await asyncio.gather(call, *first, return_exceptions=True)
        if isinstance(result, Exception):
            assert isinstance(result, PeonError)
            assert "may be done already" in str(result)
        return result

    async with open_local_api(far.config, far_adapter.build) as second:
        yield through_a_cut
        relay.cut("Over")


@pytest.fixture
def two_turns(joined, far, far_adapter, site):
    async def two_turns(**setup):
        thread_id = await start_thread(far, site, None, **setup)
        for number in (1, 2):
            await send(far, thread_id, f"Turn {number}")
            [config] = await far_adapter.called("start_session", number)
            (file := Path(config.cwd, f"{number}.txt")).write_text("new\n")
            far_adapter.feed(thread_id, *edit_of(str(file)), TurnComplete())
            await at_rest(far, thread_id)
        await joined.threads.page()
        return thread_id

    return two_turns


def files(folder):
    return sorted(file.name for file in folder.glob("?.txt"))


async def test_undo(through_a_cut, two_turns, joined, site):
    thread_id = await two_turns()
    await through_a_cut("changes.apply", thread_id, await joined.changes.preview_undo(thread_id))
    assert files(site) == ["1.txt"]


async def test_rewind(through_a_cut, two_turns, far):
    await through_a_cut("changes.rewind", thread_id := await two_turns(), 2)
    assert await said(far, thread_id, "UserText") == ["Turn 1"]
    assert len(await far.threads.page(archived=True)) == 1


async def test_fork(through_a_cut, two_turns, far):
    fork = await through_a_cut("forks.fork", thread_id := await two_turns(), 1)
    assert {thread.id for thread in await far.threads.page()} == {thread_id, fork}
    assert await said(far, fork, "UserText") == ["Turn 1"]


async def test_merge(through_a_cut, two_turns, site):
    await through_a_cut("merges.merge", await two_turns(wants_worktree=True), "Add two")
    assert files(site) == ["1.txt", "2.txt"]
    assert subprocess.check_output(["git", "log"], cwd=site, text=True).count("Add two") == 1


async def test_delete(through_a_cut, two_turns, far):
    await through_a_cut("threads.delete", await two_turns())
    assert await far.threads.page() == []


async def test_race(through_a_cut, joined, far, site):
    setup, entrants = await joined.projects.new_setup(f"box:{site}"), [RacerSpec("scripted")] * 2
    race = await through_a_cut("races.start", setup, entrants, Prompt(text="Go"))
    assert {thread.id for thread in await far.threads.page()} == set(race.racers)
