"""Runs the turns of the threads that this process owns.

Each busy thread has one worker, which takes its turns strictly in sequence: the steps before,
the stream, the wait until the agent has really stopped, and the steps after.
"""

import asyncio
import contextlib
import logging
import weakref
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from peon_tui.config import ConfigError
from peon_tui.domain import commands as cmd
from peon_tui.domain import events as ev
from peon_tui.domain import provider_events as pe
from peon_tui.domain.basics import PeonError
from peon_tui.domain.messages import Prompt
from peon_tui.domain.requests import Approval
from peon_tui.domain.rules.decision import Rejected
from peon_tui.domain.safe_text import storable
from peon_tui.domain.state import Settings, Setup, Thread
from peon_tui.orchestration.agent_reports import AgentReports
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.lasting_edits import LastingEdits
from peon_tui.orchestration.reactor import TurnStep
from peon_tui.orchestration.recovery import CUT_SHORT
from peon_tui.orchestration.secret_replies import SecretReplies, asks_for_secret
from peon_tui.orchestration.turn_input import session_config
from peon_tui.providers.adapter import AgentError, ProviderAdapter, SessionLost
from peon_tui.providers.manager import ProviderManager
from peon_tui.store.database import StoreError
from peon_tui.tasks import Tasks

log = logging.getLogger(__name__)

STOP_SECONDS = 2.0
STORE_RETRY_SECONDS = 1.0


class TurnInputSource(Protocol):
    async def wrapper(self, setup: Setup) -> tuple[str, ...]: ...

    async def sandbox(self, thread_id: str, setup: Setup) -> tuple[str, ...]: ...

    async def prompt(self, thread: Thread, prompt: Prompt) -> Prompt: ...

    def rename_new_settings(self) -> None: ...

    def transcript(self, thread_id: str) -> str: ...

    def output_folder(self, thread_id: str) -> str: ...


@dataclass
class _RunningTurn:
    """A turn, from its `TurnStarted` until its agent has stopped."""

    thread_id: str
    turn: int
    prompt: Prompt | None
    stop: asyncio.Event = field(default_factory=asyncio.Event)
    adapter: ProviderAdapter | None = None
    """The agent's adapter, set once the agent has been given the turn."""
    unrecorded: StoreError | None = None
    wrappers: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By the folders in which its agent may start. A step may move it to another."""
    calls: Tasks = field(default_factory=Tasks)


class ProviderReactor:
    def __init__(
        self,
        engine: OrchestrationEngine,
        manager: ProviderManager,
        steps: Sequence[TurnStep] = (),
        turn_input: TurnInputSource | None = None,
        gate: Callable[[Thread, int], Awaitable[None]] | None = None,
        reports: AgentReports | None = None,
        secrets: SecretReplies | None = None,
        edits: LastingEdits | None = None,
    ) -> None:
        self._engine: OrchestrationEngine = weakref.proxy(engine)
        self._manager, self._steps, self._turn_input = manager, steps, turn_input
        self._gate, self._reports, self._secrets, self._edits = gate, reports, secrets, edits
        self._runs: dict[str, _RunningTurn] = {}
        self._workers: set[str] = set()
        self._tasks = Tasks()
        engine.on_failure(self._stop_unrecorded)

    def react(self, commit: ev.Commit) -> None:
        if (thread := commit.thread) is None:
            return
        for event in commit.events:
            run = self._runs.get(thread.id)
            adapter = run.adapter if run else None
            match event:
                case ev.TurnStarted(turn=turn, prompt=prompt):
                    self._runs[thread.id] = _RunningTurn(thread.id, turn, prompt)
                case ev.TurnInterrupted() if run:
                    run.stop.set()
                case ev.RequestAnswered(request_id=request_id, answer=answer) if run and adapter:
                    answer = self._secrets.reveal(thread.id, answer) if self._secrets else answer
                    run.calls.spawn(adapter.answer(thread.id, request_id, answer))
                case ev.TurnSteered(prompt=prompt) if run and adapter:
                    run.calls.spawn(self._steer(adapter, thread.id, prompt))
                case ev.TaskStopRequested(task_id=task_id):
                    self._tasks.spawn(self._stop_task(thread, task_id))
                case ev.ThreadUpdated(settings=Settings(mode=mode)) if mode:
                    self._tasks.spawn(self._set_mode(thread))
        if thread.busy and thread.id not in self._workers:
            self._workers.add(thread.id)
            self._tasks.spawn(self._work(thread.id))

    async def close(self) -> None:
        await self._tasks.cancel()

    def _stop_unrecorded(self, error: StoreError, thread_ids: set[str]) -> None:
        """Stop the agents whose output the store could not record."""
        for run in filter(None, map(self._runs.get, thread_ids)):
            run.unrecorded = error
            run.stop.set()

    async def _work(self, thread_id: str) -> None:
        try:
            while (thread := self._engine.read_model.get(thread_id)) and thread.busy:
                run = self._runs.get(thread_id)
                if thread.unsettled:
                    await self._settle(thread, min(thread.unsettled))
                elif run and run.turn == thread.turns:
                    await self._run(run)
                else:
                    await self._dispatch_with_retry(_ingest(thread_id, thread.turns, CUT_SHORT))
        finally:
            self._workers.discard(thread_id)
            self._runs.pop(thread_id, None)

    async def _run(self, run: _RunningTurn) -> None:
        stream = self._tasks.spawn(self._stream(run))
        stopping = self._tasks.spawn(run.stop.wait())
        await asyncio.wait([stream, stopping], return_when=asyncio.FIRST_COMPLETED)
        stopping.cancel()
        if not stream.done():
            await self._stop(run, stream)
        # No answer, steer or interrupt that is under way may land in the next turn.
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(run.calls.finish(), STOP_SECONDS)
        await run.calls.cancel()
        await self._end(run, None if stream.cancelled() else stream.result())

    async def _end(self, run: _RunningTurn, error: Exception | None) -> None:
        await self._engine.flush()
        if (turn := self._thread(run).turn) and turn.number == run.turn:
            cause = run.unrecorded or error
            ending = _failure(cause) if cause else pe.TurnComplete()
            await self._dispatch_with_retry(_ingest(run.thread_id, run.turn, ending))

    async def _stop(self, run: _RunningTurn, stream: asyncio.Task[Exception | None]) -> None:
        if run.adapter:
            run.calls.spawn(run.adapter.interrupt(run.thread_id))
            await asyncio.wait([stream], timeout=STOP_SECONDS)
            if stream.done():
                return
        stream.cancel()
        if run.adapter:
            await run.adapter.kill(run.thread_id)
        else:
            # A warm agent may have begun work by itself while the turn was being prepared.
            run.calls.spawn(self._manager.interrupt(run.thread_id))
        await asyncio.wait([stream])

    async def _stream(self, run: _RunningTurn) -> Exception | None:
        try:
            if self._gate:
                await self._gate(self._thread(run), run.turn)
            if self._turn_input:
                thread = self._thread(run)
                run.wrappers[thread.cwd] = await self._turn_input.wrapper(thread)
            for step in self._steps:
                await step.before(self._thread(run), run.turn)
            try:
                await self._stream_session(run)
            except SessionLost:
                run.adapter = None
                if not run.stop.is_set():
                    await self._forget_session(self._thread(run))
                    await self._stream_session(run)
        except Exception as error:
            return error
        return None

    async def _stream_session(self, run: _RunningTurn) -> None:
        thread, prompt, wrapper = self._thread(run), run.prompt, tuple[str, ...]()
        transcript, folder, sandbox = "", "", tuple[str, ...]()
        adapter = self._manager.adapter(thread.agent)
        await self._manager.close(thread.id, but=thread.agent)
        if self._turn_input:
            if thread.cwd not in run.wrappers:
                run.wrappers[thread.cwd] = await self._turn_input.wrapper(thread)
            wrapper = run.wrappers[thread.cwd]
            sandbox = await self._turn_input.sandbox(thread.id, thread)
            prompt = prompt and await self._turn_input.prompt(thread, prompt)
            transcript = self._turn_input.transcript(thread.id)
            folder = self._turn_input.output_folder(thread.id)
        config = replace(session_config(thread.id, self._thread(run)), output_folder=folder)
        config = replace(
            config, prompt=prompt, wrapper=wrapper, sandbox=sandbox, transcript=transcript
        )
        if run.stop.is_set():
            return
        run.adapter = adapter
        try:
            async for event in adapter.start_session(config):
                if sandbox and self._turn_input and isinstance(event, pe.TurnComplete | pe.Error):
                    self._turn_input.rename_new_settings()  # before the turn's checkpoint
                if run.unrecorded is None:
                    await self._pass_on(thread, run.turn, event)
        finally:
            if self._secrets:
                self._secrets.close(thread.id)
            if sandbox and self._turn_input:
                self._turn_input.rename_new_settings()

    async def _pass_on(self, thread: Thread, turn: int, event: pe.ProviderEvent) -> None:
        if self._reports and isinstance(event, pe.AgentReport):
            await self._reports.record(thread, turn, event)
            return
        if (
            isinstance(event, pe.AwaitingApproval)
            and asks_for_secret(event.request)
            and self._secrets
        ):
            self._secrets.listen(thread.id)
        match event:
            case pe.AwaitingApproval(request=Approval() as approval) if self._edits:
                event = event.but(request=await self._edits.judged(thread, turn, approval))
        await self._engine.submit(_ingest(thread.id, turn, event))

    async def _stop_task(self, thread: Thread, task_id: str) -> None:
        try:
            await self._manager.adapter(thread.agent).stop_task(thread.id, task_id)
        except AgentError as error:
            notice = pe.Notice(text=storable(f"A task was not stopped. {error}"), level="warning")
            self._engine.post(cmd.AddNotice(thread_id=thread.id, notice=notice))

    async def _forget_session(self, thread: Thread) -> None:
        session = thread.sessions.get(thread.agent)
        where = " in another folder" if session and session.ran_outside(thread.cwd) else ""
        text = f"{thread.agent} cannot resume its session{where}, so it starts a new one."
        await self._engine.submit(cmd.AddNotice(thread_id=thread.id, notice=pe.Notice(text=text)))
        await self._engine.dispatch(cmd.ForgetSession(thread_id=thread.id, agent=thread.agent))

    async def _set_mode(self, thread: Thread) -> None:
        await self._manager.adapter(thread.agent).set_mode(thread.id, thread.mode)

    async def _steer(self, adapter: ProviderAdapter, thread_id: str, prompt: Prompt) -> None:
        if await adapter.steer(thread_id, prompt):
            await self._engine.dispatch(cmd.ConfirmSteer(thread_id=thread_id, prompt_id=prompt.id))

    async def _settle(self, thread: Thread, turn: int) -> None:
        run = self._runs.get(thread.id)
        if run and run.turn == turn and run.prompt is None and run.adapter is None:
            # The agent began this turn by itself, and was interrupted before it was streamed.
            await self._manager.adapter(thread.agent).kill(thread.id)
        for step in self._steps:
            try:
                await step.after(thread, turn)
            except Exception as error:
                log.exception("A step after a turn failed")
                text = storable(
                    f"A step after turn {turn} failed: {str(error) or type(error).__name__}"
                )
                notice = pe.Notice(text=text, level="warning")
                await self._dispatch_with_retry(cmd.AddNotice(thread_id=thread.id, notice=notice))
        await self._dispatch_with_retry(cmd.SettleTurn(thread_id=thread.id, turn=turn))

    async def _dispatch_with_retry(self, command: cmd.Command) -> None:
        """Dispatch a command until the store takes it: a turn must end even after a full disk."""
        while True:
            try:
                with contextlib.suppress(Rejected):
                    await self._engine.dispatch(command)
                return
            except StoreError:
                await asyncio.sleep(STORE_RETRY_SECONDS)

    def _thread(self, run: _RunningTurn) -> Thread:
        return self._engine.read_model[run.thread_id]


def _ingest(thread_id: str, turn: int, event: pe.ProviderEvent) -> cmd.IngestProviderEvent:
    return cmd.IngestProviderEvent(thread_id=thread_id, turn=turn, event=event)


def _failure(error: Exception) -> pe.Error:
    if not isinstance(error, PeonError | ConfigError):
        log.error("A turn failed unexpectedly", exc_info=error)
    message = storable(str(error) or type(error).__name__)
    return pe.Error(message=message, kind=error.kind if isinstance(error, AgentError) else "error")
