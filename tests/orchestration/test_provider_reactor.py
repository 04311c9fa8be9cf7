"""The provider reactor's own rules, on a real engine and store, with a fake adapter and step."""

import asyncio
import gc
import weakref

import pytest

from peon_tui.domain import commands as cmd
from peon_tui.domain import provider_events as pe
from peon_tui.domain.messages import Prompt
from peon_tui.domain.requests import Answer, Approval
from peon_tui.domain.state import Error, Idle, Settings, Setup
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.reactors import provider_reactor
from peon_tui.orchestration.reactors.provider_reactor import ProviderReactor
from peon_tui.providers.adapter import SessionLost
from peon_tui.providers.manager import ProviderManager
from peon_tui.store.store import Store

ID = "thread"
ENDINGS = ("TurnCompleted", "TurnFailed", "TurnInterrupted")


class FakeStep:
    """Notes its calls among the adapter's. `before` waits for `ready`, and either can fail."""

    def __init__(self, adapter):
        self._adapter, self.ready, self.errors = adapter, asyncio.Event(), {}
        self.ready.set()

    async def before(self, thread, turn):
        self._called("before", turn)
        await self.ready.wait()

    async def after(self, thread, turn):
        self._called("after", turn)

    def _called(self, method, turn):
        self._adapter.record(method, turn)
        if method in self.errors:
            raise self.errors[method]


class Threads:
    """Sends the engine commands, and reads what it stored."""

    def __init__(self, engine, store):
        self.engine, self._store = engine, store

    async def start(self, text="Fix it", thread_id=ID, **setup):
        setup = Setup(**{"project": "/project", "cwd": "/project/src", "agent": "fake", **setup})
        command = cmd.CreateThread(thread_id=thread_id, setup=setup, prompt=Prompt(text=text))
        await self.engine.dispatch(command)

    async def do(self, command, **fields):
        await self.engine.dispatch(command(thread_id=ID, **fields))

    async def idle(self, thread_id=ID):
        return await self.engine.wait_until(thread_id, lambda thread: not thread.busy)

    async def endings(self):
        await self.idle()
        return [event.type for event in await self._store.events(ID) if event.type in ENDINGS]

    async def entries(self):
        await self.idle()
        return await self._store.entries(ID)

    async def texts(self, kind):
        return [entry.message.text for entry in await self.entries() if entry.message.type == kind]


@pytest.fixture
def step(adapter):
    return FakeStep(adapter)


@pytest.fixture
async def threads(tmp_path, adapter, step):
    async with Store.open(tmp_path) as store:
        engine = OrchestrationEngine(store)
        engine.add_reactor(ProviderReactor(engine, ProviderManager(lambda _: adapter), [step]))
        async with engine.running():
            yield Threads(engine, store)


async def test_turn_started_calls_start_session_with_agent_model_folder_and_prompt(
    threads, adapter
):
    await threads.start("Fix the test", agent="mine", model="large")

    [config] = await adapter.called("start_session")

    assert (config.thread_id, config.agent, config.model) == (ID, "mine", "large")
    assert (config.cwd, config.prompt.text) == ("/project/src", "Fix the test")


async def test_each_provider_event_is_ingested_once_and_in_order(threads, adapter):
    await threads.start("Count")
    adapter.feed(
        ID,
        pe.ThinkingDelta(text="Hm"),
        pe.TextDelta(text="One, "),
        pe.TextDelta(text="two"),
        pe.ToolCall(call_id="c", name="Run", text="ls"),
        result := pe.ToolResult(call_id="c", text="ok"),
        pe.TurnComplete(),
    )

    assert [(e.message.type, e.message.text, e.result) for e in await threads.entries()] == [
        ("UserText", "Count", None),
        ("ThinkingBlock", "Hm", None),
        ("AssistantText", "One, two", None),
        ("ToolCall", "ls", result),
        ("TurnEnd", "", None),
    ]


async def test_turn_interrupted_calls_interrupt_with_the_thread_id(threads, adapter):
    await threads.start()
    await adapter.called("start_session")

    await threads.do(cmd.InterruptTurn)

    assert await adapter.called("interrupt") == [ID]
    assert await threads.endings() == ["TurnInterrupted"]
    assert adapter.made("kill") == []


async def test_an_adapter_error_at_the_start_gives_turn_failed_with_its_message(threads, adapter):
    adapter.feed(ID, RuntimeError("no such model"))
    await threads.start()

    assert await threads.endings() == ["TurnFailed"]
    assert (await threads.idle()).status == Error(message="no such model")


async def test_an_adapter_error_mid_stream_gives_turn_failed_with_its_message(threads, adapter):
    await threads.start()
    adapter.feed(ID, pe.TextDelta(text="So far"), RuntimeError("pipe broke"))

    assert await threads.endings() == ["TurnFailed"]
    assert await threads.texts("TurnEnd") == ["pipe broke"]
    assert await threads.texts("AssistantText") == ["So far"]


async def test_a_stream_that_just_ends_completes_the_turn_once(threads, adapter):
    await threads.start()
    adapter.feed(ID, pe.TextDelta(text="Done"), adapter.END)

    assert await threads.endings() == ["TurnCompleted"]
    assert (await threads.idle()).status == Idle()


async def test_the_reactor_does_not_keep_the_engine_alive(tmp_path, adapter):
    async with Store.open(tmp_path) as store:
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


async def test_an_agent_that_ignores_an_interrupt_is_killed(threads, adapter, monkeypatch):
    monkeypatch.setattr(provider_reactor, "STOP_SECONDS", 0.01)
    adapter.obeys_interrupts = False
    await threads.start()
    await adapter.called("start_session")

    await threads.do(cmd.InterruptTurn)

    assert await adapter.called("kill") == [ID]
    assert await threads.endings() == ["TurnInterrupted"]


async def test_the_next_turn_waits_until_the_agent_has_stopped_and_gets_no_stragglers(
    threads, adapter, monkeypatch
):
    monkeypatch.setattr(provider_reactor, "STOP_SECONDS", 60)
    adapter.obeys_interrupts = False
    await threads.start("First")
    await adapter.called("start_session")

    await threads.do(cmd.InterruptTurn)
    await threads.do(cmd.StartTurn, prompt=Prompt(text="Second"))
    await adapter.called("interrupt")
    assert len(adapter.made("start_session")) == 1
    adapter.feed(ID, pe.TextDelta(text="late"), pe.Error(message="aborted"))
    [config] = await adapter.called("start_session", 2)
    adapter.feed(ID, pe.TextDelta(text="fresh"), pe.TurnComplete())

    assert await threads.endings() == ["TurnInterrupted", "TurnCompleted"]
    assert config.prompt.text == "Second"
    assert await threads.texts("AssistantText") == ["fresh"]


async def test_an_answer_reaches_the_adapter(threads, adapter):
    request = Approval(call=pe.ToolCall(call_id="c", name="Run", kind="execute", text="ls"))
    await threads.start()
    adapter.feed(ID, pe.AwaitingApproval(request=request))
    await threads.engine.wait_until(ID, lambda thread: thread.requests)

    await threads.do(cmd.AnswerRequest, request_id=request.id, answer=Answer(verdict="allow"))

    assert await adapter.called("answer") == [ID, request.id, Answer(verdict="allow")]


async def test_a_mode_change_reaches_the_running_agent(threads, adapter):
    await threads.start()
    await adapter.called("start_session")

    await threads.do(cmd.UpdateThread, settings=Settings(mode="plan"))

    assert await adapter.called("set_mode") == [ID, "plan"]


@pytest.mark.parametrize(("taken", "turns"), [(True, 1), (False, 2)])
async def test_a_steer_joins_the_turn_or_else_becomes_the_next(threads, adapter, taken, turns):
    adapter.takes_steers = taken
    await threads.start("First")
    await adapter.called("start_session")

    await threads.do(cmd.SteerTurn, prompt=Prompt(text="Also"))
    await adapter.called("steer")
    adapter.feed(ID, *[pe.TurnComplete()] * turns)

    assert len(await threads.endings()) == turns
    assert await threads.texts("UserText") == ["First", "Also"]


async def test_a_lost_session_is_forgotten_and_the_prompt_sent_again(threads, adapter):
    await threads.start("First")
    adapter.feed(ID, pe.SessionReached(session_id="old"), pe.TurnComplete())
    await threads.idle()

    adapter.feed(ID, SessionLost("gone"), pe.TurnComplete())
    await threads.do(cmd.StartTurn, prompt=Prompt(text="Second"))

    assert await threads.endings() == ["TurnCompleted"] * 2
    [_, [resumed], [fresh]] = adapter.made("start_session")
    assert (resumed.session.id, fresh.session, fresh.prompt.text) == ("old", None, "Second")


async def test_work_that_the_agent_starts_by_itself_gets_a_turn_without_a_prompt(threads, adapter):
    await threads.start("First")
    adapter.feed(ID, pe.TurnComplete())
    await threads.idle()

    adapter.feed(ID, pe.TextDelta(text="The build has finished"), pe.TurnComplete())
    await threads.do(cmd.IngestProviderEvent, turn=None, event=pe.Woke())
    [config] = await adapter.called("start_session", 2)

    assert config.prompt is None
    assert await threads.endings() == ["TurnCompleted"] * 2
    assert await threads.texts("UserText") == ["First"]


async def test_the_steps_of_one_turn_all_run_before_those_of_the_next(threads, adapter):
    await threads.start("First")
    await threads.do(cmd.StartTurn, prompt=Prompt(text="Second"))
    adapter.feed(ID, pe.TurnComplete(), pe.TurnComplete())
    await threads.idle()

    assert [name for name, *_ in adapter.calls] == ["before", "start_session", "after"] * 2


async def test_a_step_that_fails_before_a_turn_fails_the_turn(threads, adapter, step):
    step.errors["before"] = RuntimeError("no room")
    await threads.start()

    assert (await threads.idle()).status == Error(message="no room")
    assert adapter.calls == [("before", 1), ("after", 1)]


async def test_a_step_that_fails_after_a_turn_leaves_a_notice(threads, adapter, step):
    step.errors["after"] = RuntimeError("no room")
    await threads.start()
    adapter.feed(ID, pe.TurnComplete())

    assert await threads.endings() == ["TurnCompleted"]
    assert await threads.texts("Notice") == ["A step after turn 1 failed: no room"]


async def test_an_interrupt_during_a_step_reaches_the_warm_agent_and_sends_no_prompt(
    threads, adapter, step
):
    await threads.start("First")
    adapter.feed(ID, pe.TurnComplete())
    await threads.idle()
    step.ready.clear()
    await threads.do(cmd.StartTurn, prompt=Prompt(text="Second"))
    await adapter.called("before", 2)

    await threads.do(cmd.InterruptTurn)

    assert await threads.endings() == ["TurnCompleted", "TurnInterrupted"]
    assert adapter.made("interrupt") == [[ID]]
    assert len(adapter.made("start_session")) == 1


async def test_a_stalled_thread_holds_up_no_other(threads, adapter):
    await threads.start(thread_id="stalled")
    await threads.start()
    adapter.feed(ID, pe.TurnComplete())

    assert await threads.endings() == ["TurnCompleted"]
    assert (await threads.engine.thread("stalled")).turn
