"""Random commands, misbehaving adapters and crashes, from two engines on one store."""

import asyncio
import contextlib
import tempfile
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

from peon_tui.domain import commands as cmd
from peon_tui.domain import events as ev
from peon_tui.domain import provider_events as pe
from peon_tui.domain.messages import Prompt
from peon_tui.domain.requests import Answer, Approval
from peon_tui.domain.rules.decision import Rejected
from peon_tui.domain.state import Settings, Setup
from peon_tui.domain.turns import Usage
from peon_tui.orchestration import engine as engine_module
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.reactors import provider_reactor
from peon_tui.orchestration.reactors.provider_reactor import ProviderReactor
from peon_tui.providers.adapter import SessionLost
from peon_tui.providers.manager import ProviderManager
from peon_tui.store.store import Store
from tests.fakes import FakeAdapter

THREADS = ("a", "b")
threads, sides = st.sampled_from(THREADS), st.sampled_from([0, 1])
names, texts = st.sampled_from("xy"), st.text("ab\n\0é", max_size=4)
parents = st.none() | names
calls = st.builds(
    pe.ToolCall,
    call_id=names,
    name=names,
    kind=st.sampled_from(["agent", "execute", "edit"]),
    parent=parents,
)
outputs = st.one_of(
    st.builds(pe.TextDelta, text=texts, parent=parents),
    st.builds(pe.TextDelta, text=texts),
    st.builds(pe.ThinkingDelta, text=texts, parent=parents),
    st.builds(pe.MessageBreak, parent=parents),
    calls,
    st.builds(pe.ToolOutput, call_id=names, text=texts),
    st.builds(pe.ToolResult, call_id=names, text=texts),
    st.builds(pe.Notice, text=texts),
    st.builds(pe.AwaitingApproval, request=st.builds(Approval, id=names, call=calls)),
    st.builds(pe.RequestWithdrawn, request_id=names),
    st.builds(pe.SessionReached, session_id=names),
    st.builds(pe.Activity, text=texts),
    st.just(pe.UsageReported(usage=Usage(output=1, cost=0.25))),
    st.sampled_from([pe.Woke(), pe.TurnComplete(), pe.Error(message="no"), FakeAdapter.END]),
    st.builds(RuntimeError) | st.builds(SessionLost, texts),
)
prompts = st.builds(Prompt, text=names)
verdicts = st.builds(Answer, verdict=st.sampled_from(["allow", "always", "deny"]))
modes = st.builds(Settings, mode=st.sampled_from(["ask", "plan", "full"]))
commands = st.one_of(
    st.builds(cmd.StartTurn, thread_id=threads, prompt=prompts),
    st.builds(cmd.SteerTurn, thread_id=threads, prompt=prompts),
    st.builds(cmd.InterruptTurn, thread_id=threads),
    st.builds(cmd.ResumeQueue, thread_id=threads),
    st.builds(cmd.AnswerRequest, thread_id=threads, request_id=names, answer=verdicts),
    st.builds(cmd.UpdateThread, thread_id=threads, settings=modes),
    st.builds(cmd.RewindThread, thread_id=threads, size=st.integers(0, 5), sessions=st.just({})),
    st.builds(cmd.IngestProviderEvent, thread_id=threads, turn=st.none(), event=st.just(pe.Woke())),
)


class Process:
    """An engine with its own connection and locks."""

    async def start(self, folder, adapter):
        self.stack = contextlib.AsyncExitStack()
        self.store = await self.stack.enter_async_context(Store.open(folder))
        self.engine = OrchestrationEngine(self.store)
        self.engine.add_reactor(ProviderReactor(self.engine, ProviderManager(lambda _: adapter)))
        await self.stack.enter_async_context(self.engine.running())
        return self


class Engines(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = contextlib.ExitStack()
        self.stack.enter_context(patch.object(provider_reactor, "STOP_SECONDS", 0.005))
        self.stack.enter_context(patch.object(engine_module, "RECOVERY_SECONDS", 0.02))
        self.folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        self.run = self.stack.enter_context(asyncio.Runner()).run
        self.adapter = FakeAdapter()
        self.processes = [self.run(Process().start(self.folder, self.adapter)) for _ in range(2)]
        for side, id in enumerate(THREADS):
            setup = Setup(project="/p", cwd="/p", agent="fake")
            self.command(side, cmd.CreateThread(thread_id=id, setup=setup, prompt=Prompt(text="x")))

    @rule(side=sides, command=commands)
    def command(self, side, command):
        with contextlib.suppress(Rejected):
            self.run(self.processes[side].engine.dispatch(command))

    @rule(thread_id=threads, events=st.lists(outputs, min_size=1, max_size=8), wait=st.booleans())
    def agent_speaks(self, thread_id, events, wait):
        self.adapter.feed(thread_id, *events)
        for process in self.processes * wait:
            self.run(process.engine.flush())

    @rule(obeys=st.booleans(), steers=st.booleans())
    def agent_changes_its_ways(self, obeys, steers):
        self.adapter.obeys_interrupts, self.adapter.takes_steers = obeys, steers

    @rule(side=sides)
    def process_ends_mid_turn(self, side):
        self.run(self.processes[side].stack.aclose())
        self.processes[side] = self.run(Process().start(self.folder, self.adapter))

    def teardown(self):
        with self.stack:
            try:
                self.run(asyncio.wait_for(self.check(), 30))
            finally:
                for process in self.processes:
                    self.run(process.stack.aclose())

    async def check(self):
        engine, store = self.processes[0].engine, self.processes[0].store
        for id in THREADS:
            while (await store.thread(id)).busy:
                await engine.dispatch(cmd.InterruptTurn(thread_id=id))
                await engine.wait_until(id, lambda thread: not thread.unsettled)
        for process in self.processes:
            await process.engine.flush()

        async def projections():
            stored = [(await store.thread(id), await store.entries(id)) for id in THREADS]
            return stored, await store.usage()

        before = await projections()
        for thread, entries in before[0]:
            check_turns_and_requests(await store.events(thread.id))
            assert not thread.requests
            assert [entry.index for entry in entries] == list(range(thread.size))
        await store.rebuild_projections()
        assert await projections() == before


def check_turns_and_requests(events):
    running, endings = None, Counter()
    for event in events:
        if isinstance(event, ev.TurnStarted):
            assert running is None
            running, endings[event.turn] = event.turn, 0
        elif isinstance(event, ev.TurnEnded):
            assert event.turn == running
            running = None
            endings[event.turn] += 1
        elif isinstance(event, ev.RequestOpened | ev.RequestAnswered | ev.MessageChunkReceived):
            assert running is not None
    assert set(endings.values()) == {1}


TestEngines = Engines.TestCase
# Runs depend on how threads interleave, so a failure cannot be shrunk.
TestEngines.settings = settings(max_examples=40, stateful_step_count=30, phases=[Phase.generate])
