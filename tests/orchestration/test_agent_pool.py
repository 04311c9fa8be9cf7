import asyncio
from functools import partial

import pytest

from peon_tui.domain import provider_events as pe
from peon_tui.domain.agents import AgentProfile, Capabilities, Model, SlashCommand
from peon_tui.domain.commands import RewindThread, UpdateThread
from peon_tui.domain.state import Settings, Setup
from peon_tui.orchestration.reactors import agent_pool
from peon_tui.wiring.local_api import open_local_api
from tests.driving import at_rest, start_thread
from tests.fakes import FakeAdapter


async def finished_thread(core, project, adapter, *events):
    thread_id = await start_thread(core, project)
    adapter.feed(thread_id, *events, pe.TurnComplete())
    await at_rest(core, thread_id)
    return thread_id


async def test_the_longest_idle_agent_gives_way_unless_it_has_background_work(
    core, project, adapter
):
    await finished_thread(core, project, adapter, pe.BackgroundChanged(tasks=["npm run dev"]))
    count = agent_pool.MAX_IDLE_AGENTS + 1
    oldest, *_ = [await finished_thread(core, project, adapter) for _ in range(count)]

    assert await adapter.called("close") == [oldest]
    assert len(adapter.made("close")) == 1


@pytest.mark.parametrize(
    "command",
    [
        partial(UpdateThread, settings=Settings(agent="other")),
        partial(RewindThread, size=0, sessions={}),
    ],
    ids=["another agent", "rewind"],
)
async def test_background_work_cannot_wake_a_thread_that_has_left_its_agent_behind(
    core, project, adapter, command
):
    thread_id = await finished_thread(core, project, adapter, pe.BackgroundChanged(tasks=["make"]))

    await core.engine.dispatch(command(thread_id=thread_id))

    assert await adapter.called("close") == [thread_id]


async def test_an_idle_agent_is_retired_in_time(core, project, adapter, monkeypatch):
    monkeypatch.setattr(agent_pool, "IDLE_SECONDS", 0)
    thread_id = await finished_thread(core, project, adapter)

    assert await adapter.called("close") == [thread_id]


async def test_typing_warms_an_agent_once_and_only_in_a_trusted_folder(
    core, project, adapter, tmp_path
):
    for thread_id, folder in [("wild", tmp_path), ("new", project), ("new", project)]:
        core.agents.warm_up(thread_id, Setup(project=str(folder), cwd=str(folder), agent="a"))

    await adapter.called("warm_up")
    await core.engine.flush()

    assert [config.thread_id for [config] in adapter.made("warm_up")] == ["new"]


async def test_an_agent_warmed_while_the_last_one_exits_keeps_the_thread_owned(
    core, project, adapter
):
    thread = await core.engine.thread(await finished_thread(core, project, adapter))
    exited = asyncio.Event()

    async def close_slowly(thread_id):
        adapter.record("close")
        await exited.wait()

    adapter.close = close_slowly
    retiring = asyncio.create_task(core.pool.retire(thread.id))
    await adapter.called("close")
    core.agents.warm_up(thread.id, thread)
    for _ in range(5):
        await core.engine.flush()
    exited.set()
    await asyncio.gather(retiring, adapter.called("warm_up"))

    assert core.engine.owned == [thread]


async def test_a_warm_up_for_another_agent_leaves_a_running_turn_alone(core, project, adapter):
    thread = await core.engine.thread(await start_thread(core, project))
    await adapter.called("start_session")

    core.agents.warm_up(thread.id, thread.but(agent="chosen a moment ago"))
    for _ in range(5):
        await core.engine.flush()

    assert adapter.made("close") == []


async def test_a_process_gives_up_a_thread_that_it_only_recovered(core, config, project, adapter):
    thread_id = await start_thread(core, project)
    await adapter.called("start_session")
    core.engine._ownership.abandon()

    async with open_local_api(config, FakeAdapter().build) as bystander:
        assert (await at_rest(bystander, thread_id)).status.kind == "cut_short"
        for _ in range(5):
            await bystander.engine.flush()

        assert bystander.engine.owned == []


async def test_models_are_remembered_everywhere_and_commands_for_their_project(
    core, project, adapter
):
    profile = AgentProfile(
        capabilities=Capabilities(), models=[Model(id="m")], commands=[SlashCommand(name="ship")]
    )
    await start_thread(core, project)
    [config] = await adapter.called("start_session")
    core.agents.on_profile(lambda *_: adapter.record("described"))

    adapter.listener.described(config, profile)
    await adapter.called("described")

    assert await core.agents.profile("scripted", str(project)) == profile
    assert await core.agents.profile("scripted", "/other") == profile.but(commands=())
