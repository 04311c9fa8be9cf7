import asyncio
import time

import pytest

from peon_tui.api.command_ids import command_id
from peon_tui.api.threads import Choices
from peon_tui.config import THREAD_VARIABLE, ConfigError
from peon_tui.domain.agents import Capabilities
from peon_tui.domain.basics import PeonError, Untrusted, new_id
from peon_tui.domain.messages import Prompt, ToolCall
from peon_tui.domain.provider_events import AwaitingApproval, Error, TextDelta, TurnComplete
from peon_tui.domain.requests import UNATTENDED, Answer, Approval
from peon_tui.domain.rules.decision import Rejected
from peon_tui.domain.state import Actor
from peon_tui.services import due_work
from peon_tui.wiring.local_api import open_local_api
from tests.driving import said
from tests.racing import enlist

LIMIT = Error(message="Slow down", kind="rate_limit")
PNG = b"\x89PNG\r\n\x00\xff"


async def test_a_run_streams_its_own_turn_and_no_other(api, adapter, start):
    thread_id = await start()
    events = api.turns.run(thread_id, Prompt(text="Then this"))
    assert (await anext(events)).type == "PromptQueued"
    adapter.feed(
        thread_id, TextDelta(text="1"), TurnComplete(), TextDelta(text="2"), TurnComplete()
    )

    rest = [event async for event in events]

    assert [event.text for event in rest if event.type == "MessageChunkReceived"] == ["2"]
    assert (rest[0].type, rest[-1].type) == ("TurnStarted", "TurnSettled")


async def test_a_run_says_when_its_prompt_will_not_be_sent(api, adapter, start):
    thread_id = await start()
    await anext(events := api.turns.run(thread_id, Prompt(text="Then this")))
    adapter.feed(thread_id, LIMIT)

    with pytest.raises(PeonError, match="Not sent"):
        await anext(events)


async def test_waiting_ends_at_a_request_and_after_the_queue(api, adapter, start):
    thread_id, request = await start(), Approval(call=ToolCall(call_id="c", name="Run"))
    adapter.feed(thread_id, AwaitingApproval(request=request))
    assert (await api.turns.wait(thread_id)).requests == (request,)

    await api.turns.answer(thread_id, request.id, Answer(verdict="allow"))
    with pytest.raises(Rejected, match="no longer waiting"):
        await api.turns.answer(thread_id, request.id, Answer(verdict="allow"))
    await api.turns.send(thread_id, Prompt(text="More"))
    adapter.feed(thread_id, TurnComplete(), TurnComplete())
    thread = await api.turns.wait(thread_id)
    assert (thread.turns, thread.busy) == (2, False)


async def test_a_call_that_is_made_twice_is_done_once(api, core, adapter, finished):
    thread_id, forks = await finished(), set()
    for _ in range(2):
        with command_id("fork"):
            forks.add(await api.forks.fork(thread_id, 1))
        with command_id("send"):
            await api.turns.send(thread_id, Prompt(text="Once"))

    assert await said(core, thread_id, "UserText") == ["Fix it", "Once"]
    assert (await api.threads.get(thread_id)).queue == ()
    assert {thread.id for thread in await api.threads.page()} == {thread_id, *forks}
    assert len(forks) == 1


async def test_each_event_says_who_was_behind_it(api, config, adapter, finished, monkeypatch):
    thread_id = await finished()
    monkeypatch.setenv(THREAD_VARIABLE, "parent")
    async with open_local_api(config, adapter.build) as inside_an_agent:
        await inside_an_agent.threads.pin(thread_id, True)

    events = await api.transcripts.events(thread_id)

    actors = {event.type: event.actor for event in events}
    assert (actors["TurnStarted"], actors["TurnCompleted"]) == (Actor(kind="user"), None)
    assert events[-1].actor == Actor(kind="agent", thread_id="parent")


async def test_a_prompt_gets_its_own_images_and_the_files_that_exist(api, adapter, project, start):
    thread_id, image = await start(), await api.drafts.keep_image(new_id(), PNG)
    prompt = Prompt(text="See", images=(image,), files=("README.md", "decorator"))

    await api.turns.send(thread_id, prompt)

    [queued] = (await api.threads.get(thread_id)).queue
    assert queued.files == (str(project / "README.md"),)
    assert thread_id in queued.images[0]
    assert await api.files.read_image("/", queued.images[0]) == PNG


async def test_ids_and_paths_are_checked(api, project, tmp_path, start):
    setup, prompt = await api.projects.new_setup(str(project), "scripted"), Prompt(text="Go")
    (other := tmp_path.resolve() / "other").mkdir()
    (other / "shot.png").write_bytes(PNG)
    stray = prompt.but(images=(str(other / "shot.png"),))
    refused = {
        "cannot be a thread's id": lambda: api.turns.start("../x", setup, prompt),
        "be a thread's": lambda: api.drafts.keep_image("../x", PNG),
        "is not in the project": lambda: api.turns.start("a", setup.but(cwd=str(other)), prompt),
        "not an attached image": lambda: api.turns.start("a", setup, stray),
        "not an absolute path": lambda: api.projects.root("."),
        "such a value.*surrogates": lambda: api.threads.get("\udc80"),
        "such a value.*too large": lambda: api.transcripts.entries("a", 2**64),
        "is not a folder": lambda: api.projects.trust(str(tmp_path / "yet to be cloned")),
        "There is no thread": lambda: api.turns.send("missing", prompt),
    }
    for words, call in refused.items():
        with pytest.raises(PeonError, match=words):
            await call()
    with pytest.raises(Untrusted, match="peon trust"):
        await api.turns.start("a", await api.projects.new_setup(str(other), "scripted"), prompt)
    with pytest.raises(ConfigError, match="No thread has"):
        await api.threads.named("missing")
    assert await api.threads.page() == []


async def test_a_mode_that_the_next_agent_lacks_falls_back_to_ask(api, core, adapter, finished):
    core.config.agents.update(enlist("other").agents)
    thread_id = await finished(mode="plan", model="big")
    adapter.capabilities = Capabilities(modes=("ask", "full"))
    choices = Choices(agent="other")

    unsaved = await api.threads.choose_for_new(await api.threads.get(thread_id), choices)
    stored = await api.threads.choose(thread_id, choices)

    for setup in (unsaved, stored):
        assert (setup.agent, setup.mode, setup.model) == ("other", "ask", "")


async def test_every_prompt_follows_the_turns_from_outside(
    api, core, adapter, finished, monkeypatch
):
    thread_id, turns_then = await finished(LIMIT), []

    async def refresh(thread_id):
        turns_then.append((await core.threads.get(thread_id)).turns)

    monkeypatch.setattr(core.importer, "refresh", refresh)
    await api.turns.continue_now(thread_id)
    await api.turns.send(thread_id, Prompt(text="Queued"))
    await api.turns.stop(thread_id)
    await api.turns.resume_queue(thread_id)

    assert turns_then == [1, 2, 2]


async def test_a_continuation_is_called_off_by_a_stop_or_a_prompt(api, finished):
    thread_id, later = await finished(LIMIT), time.time() + 3600
    for call_off in (api.turns.stop, lambda id: api.turns.send(id, Prompt(text="Now"))):
        await api.turns.continue_at(thread_id, later)
        assert (await api.threads.get(thread_id)).continue_at == later
        await call_off(thread_id)
        assert (await api.threads.get(thread_id)).continue_at is None
    with pytest.raises(Rejected, match="Nothing to continue"):
        await api.turns.continue_at(thread_id, later)


@pytest.mark.parametrize("api", ["local"], indirect=True)
@pytest.mark.parametrize(("hours_late", "turns"), [(1, 2), (48, 1)])
async def test_a_continuation_outlives_its_process_and_happens_once(
    api, config, adapter, finished, monkeypatch, hours_late, turns
):
    thread_id, now = await finished(LIMIT), time.time
    await api.turns.continue_at(thread_id, now() + 3600)
    await api.due_work.close()
    await api.host.close_if_idle()
    monkeypatch.setattr(due_work, "WALL_CLOCK_SECONDS", 0.01)
    adapter.feed(thread_id, TurnComplete())

    async with (
        open_local_api(config, adapter.build, role="window") as one,
        open_local_api(config, adapter.build, role="server") as another,
    ):
        leaving = asyncio.gather(one.host.finish_work(), another.host.finish_work())
        monkeypatch.setattr(time, "time", lambda: now() + 3600 * (1 + hours_late))
        await leaving
        thread = await one.engine.wait_until(thread_id, lambda t: not (t.continue_at or t.busy))

    assert (thread.turns, thread.queue) == (turns, ())
    assert len(await said(api, thread_id, "Notice")) == 2 - turns


async def test_a_project_that_became_a_link_can_be_trusted(api, tmp_path):
    (tmp_path / "moved").mkdir()
    (link := tmp_path / "former").symlink_to("moved")
    await api.projects.trust(str(link))
    assert await api.projects.is_trusted(str(link))


async def test_a_denial_with_nobody_to_ask_is_not_the_users(api, core, adapter, start):
    thread_id = await start()
    for answer in (UNATTENDED, Answer(verdict="deny")):
        request = Approval(call=ToolCall(call_id=new_id(), name="Run"))
        adapter.feed(thread_id, AwaitingApproval(request=request))
        await api.turns.wait(thread_id)
        await api.turns.answer(thread_id, request.id, answer)

    events = await core.store.events(thread_id)
    assert [event.actor for event in events if event.type == "RequestAnswered"] == [None, Actor()]


async def test_two_rules_that_are_revoked_at_once_both_end(api, adapter, start):
    thread_id, rules = await start(), ("a *", "b *")
    request = Approval(call=ToolCall(call_id="c", name="Run"), parts=(("a",), ("b",)))
    adapter.feed(thread_id, AwaitingApproval(request=request))
    await api.turns.wait(thread_id)
    await api.turns.answer(thread_id, request.id, Answer(verdict="always", rules=rules))

    await asyncio.gather(*(api.threads.revoke(thread_id, rule) for rule in rules))

    assert (await api.threads.get(thread_id)).patterns == ()


async def test_no_thread_is_made_for_an_unknown_agent(real_core, project):
    setup = (await real_core.projects.new_setup(str(project), "scripted")).but(agent="nobody")
    with pytest.raises(PeonError, match='There is no agent "nobody"'):
        await real_core.turns.start(new_id(), setup, Prompt(text="Go"))
    assert await real_core.threads.page() == []
