"""One agent process: its conversation, and the events that wait to be streamed."""

import asyncio
import logging
import os
import signal
from collections import Counter
from collections.abc import AsyncIterator, Coroutine
from dataclasses import replace
from typing import Any, TypeVar

from peon_tui.config import THREAD_VARIABLE
from peon_tui.domain import provider_events as pe
from peon_tui.domain.agents import AgentProfile
from peon_tui.domain.basics import Mode
from peon_tui.domain.messages import Prompt
from peon_tui.domain.requests import Approval
from peon_tui.domain.shell_runs import port_environment
from peon_tui.processes.child import ChildProcess
from peon_tui.providers import json_lines
from peon_tui.providers.adapter import AdapterListener, AgentError, SessionConfig
from peon_tui.providers.conversation import Conversation, ProcessLink
from peon_tui.providers.long_lines import MAX_OUTPUT_SIZE
from peon_tui.providers.pacing import PacedEvents
from peon_tui.providers.presets import Agent
from peon_tui.providers.request_parts import is_routine_edit
from peon_tui.providers.sandbox.reports import SandboxReports
from peon_tui.tasks import Tasks

log = logging.getLogger(__name__)
T = TypeVar("T")

STDERR_LINES_SHOWN = 12
OUTPUT_CUT = "\n[This output is too long to follow. Its result will be shown.]\n"
_NOT_CONFINED = "The agent was started outside the sandbox, so it was stopped. Send a prompt."


class AgentProcess:
    def __init__(
        self,
        agent: Agent,
        protocol: type[Conversation],
        config: SessionConfig,
        listener: AdapterListener,
    ) -> None:
        self._agent, self._config, self._listener = agent, config, listener
        self._session, self._mode = _session_key(config), config.mode
        self._profile = AgentProfile(capabilities=protocol.capabilities)
        self._frames = json_lines.FrameReader(config.output_folder)
        self._reports = SandboxReports(self._emit) if config.sandbox else None
        self._child = ChildProcess(self._read, self._reports.feed if self._reports else None)
        self._calls = Tasks()
        self._changed = asyncio.Event()
        self._events = PacedEvents(self._child, self._changed.set)
        self.is_open = False
        self._in_turn = False
        self._streaming = False
        self._interrupted = False
        self._unprompted_turns = 0
        self._printed: Counter[str] = Counter()
        """The length of each call's output in this turn."""
        self.failure: Exception | None = None
        """The error that made it unusable. The adapter then disposes of it."""
        self.failed = asyncio.Event()

        def send(frame: dict[str, Any]) -> None:
            self._child.write(json_lines.encode(frame))

        link = ProcessLink(agent, send, self._emit, self._described, self._calls.spawn)
        self.conversation = protocol(link, replace(config, mode=_agents_mode(config.mode)))
        self._opening = self._calls.spawn(self._open())

    def fits(self, config: SessionConfig) -> bool:
        """Whether it can serve this turn, or the thread has since been moved or rewound."""
        same_place = _start_options(config) == _start_options(self._config)
        return self.failure is None and same_place and _session_key(config) == self._session

    async def opened(self) -> None:
        await asyncio.wait([self._opening])
        if self.failure:
            raise self.failure

    async def stream(self, config: SessionConfig) -> AsyncIterator[pe.ProviderEvent]:
        if config.mode == "sandbox" and not self._reports:
            self._fail(error := AgentError(_NOT_CONFINED))
            raise error
        self._streaming, self._interrupted, self._mode = True, False, _agents_mode(config.mode)
        try:
            while not (self.is_open or self._interrupted):
                await self._wait_for_change()
            if config.prompt is None:
                turns = min(1, self._unprompted_turns)
                self._unprompted_turns -= turns
            else:
                # Work that the agent began just before the prompt becomes part of its turn.
                while self._unprompted_turns:
                    self._unprompted_turns -= 1
                    while not _ends_turn(event := await self._next_event()):
                        yield event
                if turns := int(not self._interrupted):
                    self._in_turn = True
                    self._calls.spawn(self._prompt(config, config.prompt))
            while turns:
                yield (event := await self._next_event())
                turns -= _ends_turn(event)
        finally:
            self._streaming = False
        self._announce_unprompted_turn()

    async def interrupt(self) -> None:
        self._interrupted = True
        self._changed.set()
        if self._in_turn:
            await self.call(self.conversation.interrupt())

    async def set_mode(self, mode: Mode) -> None:
        """Change the mode. An agent that is still starting gets it with its prompt.

        A turn stops if its new mode promises a restraint that the agent cannot keep.
        """
        if mode == "sandbox" and not self._reports:
            self._fail(AgentError(_NOT_CONFINED))
        self._mode = _agents_mode(mode)
        problem = self._profile.mode_problem(self._agent.name, self._mode)
        if problem and self._in_turn and self._mode not in ("auto", "full"):
            self._emit(pe.Notice(text=f"The turn was stopped. {problem}", level="warning"))
            await self.interrupt()
            return
        await self.call(self.conversation.set_mode(self._mode))

    async def call(self, work: Coroutine[Any, Any, T]) -> T | None:
        """Run a method of the open conversation. None if the agent is not there to finish it."""
        if self.failure or not self.is_open:
            work.close()
            return None
        await asyncio.wait([task := self._calls.spawn(work)])
        return None if task.cancelled() else task.result()

    @property
    def is_working(self) -> bool:
        return self._in_turn

    async def end(self, *, gently: bool) -> None:
        """End the process. One that is in a turn or not yet open is killed, even if `gently`."""
        gently = gently and self.is_open and not self._in_turn
        self._fail(AgentError(f"{self._agent.name} was stopped."))
        await self._calls.finish()
        await (self._child.stop() if gently else self._child.kill())

    async def _open(self) -> None:
        agent, config, conversation = self._agent, self._config, self.conversation
        try:
            if not (config.wrapper or agent.path):
                raise AgentError(agent.missing)
            command = [*agent.command_line(config.wrapper), *conversation.arguments()]
            env = {**conversation.environment(), **os.environ, **agent.env}
            env[THREAD_VARIABLE] = config.thread_id
            env |= port_environment(config.port)
            try:
                await self._child.start([*config.sandbox, *command], config.cwd, env)
            except OSError as error:
                raise AgentError(f"Could not run `{command[0]}`: {error.strerror}.") from error
            self._child.ended.add_done_callback(self._exited)
            await conversation.open()
            self.is_open = True
            self._changed.set()
        except Exception as error:
            self._fail(error)

    async def _prompt(self, config: SessionConfig, prompt: Prompt) -> None:
        try:
            if problem := self._profile.mode_problem(self._agent.name, self._mode):
                raise AgentError(problem)
            await self.conversation.prompt(replace(config, mode=self._mode), prompt)
        except AgentError as error:
            self._emit(pe.Error(message=str(error), kind=error.kind))
        except Exception as error:
            self._fail(error)

    def _read(self, data: bytes) -> None:
        if self.failure:
            return
        try:
            for frame in self._frames.feed(data):
                try:
                    self.conversation.receive(frame)
                except Exception:
                    log.exception("Skipped a frame from %s", self._agent.name)
        except AgentError as error:
            self._fail(error)
        self._events.count_read(len(data))

    def _described(self, profile: AgentProfile) -> None:
        modes = profile.capabilities.modes
        offered = tuple(mode for mode in modes if _agents_mode(mode) in modes)
        self._profile = profile = profile.but(capabilities=profile.capabilities.but(modes=offered))
        self._listener.described(self._config, profile)

    def _emit(self, event: pe.ProviderEvent) -> None:
        if self._reports and _ends_turn(event):
            self._reports.flush()
        match event:
            case pe.ModeChanged() if self._reports:
                pass  # only the user takes a thread out of the sandbox
            case pe.Woke():
                if not self._in_turn:
                    self._in_turn = True
                    self._unprompted_turns += 1
                    self._announce_unprompted_turn()
            case pe.BackgroundChanged() | pe.TitleSuggested() | pe.ModeChanged():
                self._listener.reported(self._config.thread_id, event)
            case _ if self._in_turn or isinstance(
                event, pe.Notice | pe.UsageReported | pe.AgentReport
            ):
                self._events.put(self._track(event))

    def _track(self, event: pe.ProviderEvent) -> pe.ProviderEvent:
        match event:
            case pe.TurnComplete() | pe.Error():
                self._in_turn = False
                self._printed.clear()
            case pe.ToolOutput(call_id=call_id, text=text):
                room = MAX_OUTPUT_SIZE - self._printed[call_id]
                self._printed[call_id] += len(text)
                if len(text) > room:
                    return event.but(text=text[:room] + OUTPUT_CUT if room >= 0 else "")
            case pe.SessionReached(session_id=session_id):
                self._session = (session_id, None)
            case pe.AwaitingApproval(request=Approval(call=call) as approval):
                routine = approval.routine_edit or is_routine_edit(call, self._config.cwd)
                # The mode can change in the middle of a turn, to one that the agent does not offer.
                has_full = "full" in self._profile.capabilities.modes
                by_rule = approval.by_rule or not (routine or has_full)
                return event.but(request=approval.but(routine_edit=routine, by_rule=by_rule))
        return event

    def _announce_unprompted_turn(self) -> None:
        """Report `Woke`, but only between streams, so that it follows the end of the last turn."""
        if self._unprompted_turns and not self._streaming:
            self._listener.reported(self._config.thread_id, pe.Woke())

    async def _next_event(self) -> pe.ProviderEvent:
        while (event := self._events.take()) is None:
            await self._wait_for_change()
        return event

    async def _wait_for_change(self) -> None:
        if self.failure:
            raise self.failure
        self._changed.clear()
        await self._changed.wait()

    def _exited(self, ended: asyncio.Future[int]) -> None:
        status, stderr = ended.result(), (self._reports or self._child).stderr
        if self._reports and (failure := self._reports.failure):
            self._fail(AgentError(str(failure)))
        how = f"exited with status {status}"
        if status < 0:
            how = f"was ended by signal {-status} ({signal.strsignal(-status)})"
        stderr_tail = stderr.strip().splitlines()[-STDERR_LINES_SHOWN:]
        plain = AgentError("\n".join([f"{self._agent.name} {how}.", *stderr_tail]))
        self._fail(self.conversation.explain_exit(stderr) or plain)

    def _fail(self, error: Exception) -> None:
        if self.failure is None:
            self.failure = error
            self.failed.set()
            self._changed.set()
            self._calls.abandon()
            self._events.close()


def _agents_mode(mode: Mode) -> Mode:
    """In the sandbox, the agent itself holds nothing back."""
    return "full" if mode == "sandbox" else mode


def _start_options(config: SessionConfig) -> tuple[object, ...]:
    return config.cwd, config.wrapper, config.sandbox, config.port, config.transcript


def _session_key(config: SessionConfig) -> tuple[str, str | None] | None:
    session = config.session
    return (session.id, session.anchor if session.fork else None) if session else None


def _ends_turn(event: pe.ProviderEvent) -> bool:
    return isinstance(event, pe.TurnComplete | pe.Error)
