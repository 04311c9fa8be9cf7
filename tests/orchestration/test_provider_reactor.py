"""The provider reactor, on a mock adapter."""

import asyncio
import gc
import re
import weakref

import pytest

from peon_tui.domain import commands as cmd
from peon_tui.domain import provider_events as pe
from peon_tui.domain.messages import Prompt
from peon_tui.domain.requests import Answer, Approval
from peon_tui.domain.state import Error, Idle, Settings
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.reactors import provider_reactor
from peon_tui.orchestration.reactors.provider_reactor import ProviderReactor
from peon_tui.providers.adapter import SessionLost
from peon_tui.providers.manager import ProviderManager
from peon_tui.store.store import Store
from peon_tui.wiring import open_core
from tests.driving import at_rest, said, send, start_thread
from tests.fakes import FakeAdapter

ENDINGS = ("TurnCompleted", "TurnFailed", "TurnInterrupted")


async def endings(core, thread_id):
    await at_rest(core, thread_id)
    return [event for event in await core.store.events(thread_id) if event.type in ENDINGS]


async def interrupt(core, thread_id):
    await core.engine.dispatch(cmd.InterruptTurn(thread_id=thread_id))


@pytest.fixture
def ingested(core, monkeypatch):
    """Every provider event that reaches the engine, but for word of a slow checkpoint."""
    seen = []

    def watch(send):
        def watched(command):
            if isinstance(command, cmd.IngestProviderEvent) and command.event.type != "Activity":
                seen.append(command.event)
            return send(command)

        return watched

    for door in ("post", "dispatch"):
        monkeypatch.setattr(core.engine, door, watch(getattr(core.engine, door)))
    return seen


async def test_turn_started_calls_start_session_with_agent_model_folder_and_prompt(
    core, project, adapter
):
    thread_id = await start_thread(core, project, "Fix the test", agent="mine", model="large")

    [config] = await adapter.called("start_session")

    assert (config.thread_id, config.agent, config.model) == (thread_id, "mine", "large")
    assert (config.cwd, config.prompt.text) == (str(project), "Fix the test")


async def test_each_provider_event_becomes_one_ingest_provider_event_in_order(
    core, project, adapter, ingested
):
    stream = [
        pe.ThinkingDelta(text="Hm"),
        pe.TextDelta(text="One, "),
        pe.TextDelta(text="two"),
        pe.ToolCall(call_id="c", name="Run"),
        pe.ToolResult(call_id="c", text="ok"),
        pe.TurnComplete(),
    ]
    thread_id = await start_thread(core, project)
    adapter.feed(thread_id, *stream)
    await at_rest(core, thread_id)

    assert ingested == stream
    assert await said(core, thread_id) == ["One, two"]


async def test_turn_interrupted_calls_interrupt_with_the_thread_id(core, project, adapter):
    thread_id = await start_thread(core, project)
    await adapter.called("start_session")

    await interrupt(core, thread_id)

    assert await adapter.called("interrupt") == [thread_id]
    assert [event.type for event in await endings(core, thread_id)] == ["TurnInterrupted"]
    assert adapter.made("kill") == []


async def test_an_adapter_error_at_the_start_gives_turn_failed_with_its_message(
    core, project, adapter
):
    def refuse(config):
        raise RuntimeError("no such model")

    adapter.start_session = refuse
    thread_id = await start_thread(core, project)

    [ending] = await endings(core, thread_id)

    assert (ending.type, ending.message) == ("TurnFailed", "no such model")
    assert (await core.engine.thread(thread_id)).status == Error(message="no such model")


async def test_an_adapter_error_mid_stream_gives_turn_failed_with_its_message(
    core, project, adapter
):
    thread_id = await start_thread(core, project)
    adapter.feed(thread_id, pe.TextDelta(text="So far"), RuntimeError("pipe broke"))

    [ending] = await endings(core, thread_id)

    assert (ending.type, ending.message) == ("TurnFailed", "pipe broke")
    assert await said(core, thread_id) == ["So far"]


async def test_a_stream_that_just_ends_completes_the_turn_once(core, project, adapter, ingested):
    thread_id = await start_thread(core, project)
    adapter.feed(thread_id, pe.TextDelta(text="Done"), adapter.END)

    assert [event.type for event in await endings(core, thread_id)] == ["TurnCompleted"]
    assert ingested == [pe.TextDelta(text="Done"), pe.TurnComplete()]
    assert (await core.engine.thread(thread_id)).status == Idle()


async def test_the_reactor_does_not_keep_the_engine_alive(tmp_path, adapter):
    async with Store.open(tmp_path / "data") as store:
        engine = OrchestrationEngine(store)
        reactor = ProviderReactor(engine, ProviderManager(lambda agent: adapter))
        engine.add_reactor(reactor)
        async with engine.running():
            pass
        watched = weakref.ref(engine)

        del engine
    gc.collect()

    assert watched() is None
    assert reactor is not None


async def test_an_agent_that_ignores_an_interrupt_is_killed(core, project, adapter, monkeypatch):
    monkeypatch.setattr(provider_reactor, "STOP_SECONDS", 0.01)
    adapter.obeys_interrupts = False
    thread_id = await start_thread(core, project)
    await adapter.called("start_session")

    await interrupt(core, thread_id)

    assert await adapter.called("kill") == [thread_id]
    assert [event.type for event in await endings(core, thread_id)] == ["TurnInterrupted"]


async def test_the_next_turn_waits_until_the_agent_has_stopped_and_gets_no_stragglers(
    core, project, adapter, monkeypatch
):
    monkeypatch.setattr(provider_reactor, "STOP_SECONDS", 60)
    adapter.obeys_interrupts = False
    thread_id = await start_thread(core, project, "First")
    await adapter.called("start_session")

    await interrupt(core, thread_id)
    await send(core, thread_id, "Second")
    await adapter.called("interrupt")
    assert len(adapter.made("start_session")) == 1
    adapter.feed(thread_id, pe.TextDelta(text="late"), pe.Error(message="aborted"))
    [config] = await adapter.called("start_session", 2)
    adapter.feed(thread_id, pe.TextDelta(text="fresh"), pe.TurnComplete())

    ends = [event.type for event in await endings(core, thread_id)]
    assert ends == ["TurnInterrupted", "TurnCompleted"]
    assert config.prompt.text == "Second"
    assert await said(core, thread_id) == ["fresh"]


async def test_an_answer_reaches_the_adapter(core, project, adapter):
    request = Approval(call=pe.ToolCall(call_id="c", name="Run", kind="execute", text="ls"))
    thread_id = await start_thread(core, project)
    adapter.feed(thread_id, pe.AwaitingApproval(request=request))
    await core.engine.wait_until(thread_id, lambda thread: thread.requests)

    answer = Answer(verdict="allow")
    await core.engine.dispatch(
        cmd.AnswerRequest(thread_id=thread_id, request_id=request.id, answer=answer)
    )

    assert await adapter.called("answer") == [thread_id, request.id, answer]


async def test_a_mode_change_reaches_the_running_agent(core, project, adapter):
    thread_id = await start_thread(core, project)
    await adapter.called("start_session")

    await core.engine.dispatch(
        cmd.UpdateThread(thread_id=thread_id, settings=Settings(mode="plan"))
    )

    assert await adapter.called("set_mode") == [thread_id, "plan"]


@pytest.mark.parametrize(("taken", "turns"), [(True, 1), (False, 2)])
async def test_a_steer_joins_the_turn_or_else_becomes_the_next(
    core, project, adapter, taken, turns
):
    adapter.takes_steers = taken
    thread_id = await start_thread(core, project, "First")
    await adapter.called("start_session")

    await core.engine.dispatch(cmd.SteerTurn(thread_id=thread_id, prompt=Prompt(text="Also")))
    await adapter.called("steer")
    adapter.feed(thread_id, *[pe.TurnComplete()] * turns)

    assert len(await endings(core, thread_id)) == turns
    assert await said(core, thread_id, "UserText") == ["First", "Also"]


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


async def test_a_lost_session_is_replaced_by_a_hand_over(core, project, adapter):
    thread_id = await start_thread(core, project, "Remember the heron")
    reply = [pe.SessionReached(session_id="old"), pe.TextDelta(text="Noted"), pe.TurnComplete()]
    adapter.feed(thread_id, *reply)
    await at_rest(core, thread_id)

    adapter.feed(thread_id, SessionLost("gone"), pe.TurnComplete())
    await send(core, thread_id, "Which bird?")
    await at_rest(core, thread_id)

    [_, [resumed], [fresh]] = adapter.made("start_session")
    assert (resumed.session.id, resumed.prompt.text) == ("old", "Which bird?")
    assert fresh.session is None
    assert "User: Remember the heron\nscripted: Noted" in fresh.prompt.text
    assert fresh.prompt.text.endswith("\n\nWhich bird?")
    assert await said(core, thread_id, "Notice") == [
        "scripted cannot resume its session, so it starts a new one.",
        "Handed 1 earlier turn over to scripted.",
    ]


async def test_work_that_the_agent_starts_by_itself_gets_a_turn_without_a_prompt(
    core, project, adapter
):
    thread_id = await start_thread(core, project, "First")
    adapter.feed(thread_id, pe.TurnComplete())
    await at_rest(core, thread_id)

    adapter.feed(thread_id, pe.TextDelta(text="The build has finished"), pe.TurnComplete())
    adapter.listener.reported(thread_id, pe.Woke())
    [config] = await adapter.called("start_session", 2)

    assert config.prompt is None
    assert len(await endings(core, thread_id)) == 2
    assert await said(core, thread_id, "UserText") == ["First"]


@pytest.mark.parametrize("between", ["a command", "work of its own"])
async def test_a_turn_that_cannot_brief_the_agent_leaves_that_to_the_next(
    core, project, adapter, between
):
    async def turn(text, agent):
        update = cmd.UpdateThread(thread_id=thread_id, settings=Settings(agent=agent))
        await core.engine.dispatch(update)
        reply = pe.TextDelta(text=f"Answer to {text}")
        adapter.feed(thread_id, pe.SessionReached(session_id=agent), reply, pe.TurnComplete())
        if text:
            await send(core, thread_id, text)
        else:
            woke = cmd.IngestProviderEvent(thread_id=thread_id, turn=None, event=pe.Woke())
            await core.engine.dispatch(woke)
        await at_rest(core, thread_id)
        return (prompt := adapter.made("start_session")[-1][0].prompt) and prompt.text

    thread_id = await start_thread(core, project, None)
    await turn("Known", "one")
    await turn("Missed", "other")
    await core.folders.tell(thread_id, "The user undid it.", for_agent=True)
    typed = "/review" if between == "a command" else None

    assert await turn(typed, "one") == typed
    briefed = await turn("Go on", "one")

    assert re.findall("Answer to .*|The user .*", briefed) == [
        "Answer to Missed",
        "The user undid it.",
    ]
    assert await turn("And on", "one") == "And on"


async def test_what_the_agent_cleared_from_its_context_is_not_handed_back(core, project, adapter):
    thread_id = await start_thread(core, project, None)
    for text, session_id in [("Old", "first"), ("/clear", "second"), ("New", "second")]:
        adapter.feed(thread_id, pe.SessionReached(session_id=session_id), pe.TurnComplete())
        await send(core, thread_id, text)
        await at_rest(core, thread_id)

    assert adapter.made("start_session")[-1][0].prompt.text == "New"


async def test_an_interrupt_during_the_checkpoint_reaches_an_agent_that_woke_meanwhile(
    core, project, adapter, monkeypatch
):
    thread_id = await start_thread(core, project, "First")
    adapter.feed(thread_id, pe.TurnComplete())
    await at_rest(core, thread_id)
    monkeypatch.setattr(core.checkpoints, "before", lambda thread, turn: asyncio.Event().wait())
    await send(core, thread_id, "Second")
    adapter.listener.reported(thread_id, pe.Woke())

    await core.stop(thread_id)

    assert adapter.made("interrupt") == [[thread_id]]
    assert len(adapter.made("start_session")) == 1


@pytest.fixture
async def between_turns(core, project, adapter, monkeypatch):
    """A thread whose first turn has completed and is being closed, with a second queued."""
    thread_id, closing = await start_thread(core, project, "First"), asyncio.Event()
    monkeypatch.setattr(core.checkpoints, "after", lambda thread, turn: closing.wait())
    await send(core, thread_id, "Second")
    adapter.feed(thread_id, pe.TurnComplete())
    await core.engine.wait_until(thread_id, lambda thread: thread.unsettled)
    yield thread_id, closing.set
    closing.set()


async def test_a_stop_between_two_turns_keeps_the_next_prompt_in_the_queue(core, between_turns):
    thread_id, close_turn = between_turns
    core.engine.subscribe(lambda commit: close_turn())

    await asyncio.wait_for(core.stop(thread_id), 30)

    thread = await at_rest(core, thread_id)
    assert (thread.turns, [prompt.text for prompt in thread.queue]) == (1, ["Second"])


async def test_a_crash_between_two_turns_keeps_the_next_prompt_in_the_queue(
    core, config, between_turns
):
    thread_id, _ = between_turns
    core.engine._ownership.abandon()

    async with open_core(config, FakeAdapter().build) as heir:
        thread = await heir.engine.wait_until(thread_id, lambda thread: not thread.unsettled)

    assert (thread.turns, thread.queue_paused) == (1, True)


async def test_a_stalled_thread_holds_up_no_other(core, project, adapter):
    stalled, quick = await start_thread(core, project), await start_thread(core, project)
    adapter.feed(quick, pe.TurnComplete())

    assert (await at_rest(core, quick)).outcome == "completed"
    assert (await core.engine.thread(stalled)).turn


async def test_no_agent_starts_in_an_untrusted_folder(core, adapter, tmp_path):
    [ending] = await endings(core, await start_thread(core, tmp_path))

    assert f"peon trust {tmp_path}" in ending.message
    assert adapter.made("start_session") == []


async def test_a_missing_folder_is_named_and_the_thread_can_move(core, project, adapter):
    thread_id = await start_thread(core, project, cwd=str(project / "gone"))
    status = (await at_rest(core, thread_id)).status
    assert status.kind == "folder"
    assert str(project / "gone") in status.message

    settings = Settings(cwd=str(project))
    await core.engine.dispatch(cmd.UpdateThread(thread_id=thread_id, settings=settings))
    await send(core, thread_id, "Again")

    [config] = await adapter.called("start_session")
    assert (config.cwd, config.prompt.text) == (str(project), "Again")
