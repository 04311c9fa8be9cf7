from peon_tui.domain import provider_events as pe
from peon_tui.domain.agents import AgentProfile, Capabilities, Model, SlashCommand
from peon_tui.domain.state import Setup
from peon_tui.orchestration.reactors import agent_pool
from tests.driving import at_rest, start_thread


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
