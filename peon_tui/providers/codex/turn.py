"""One of peon's turns, which may take several of Codex's.

Codex's turn is over once it has proposed a plan, and does not wait for its subagents or for the
reply to a question asked in a message. peon's turn lasts until all of those are dealt with.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from peon_tui.domain import provider_events as pe
from peon_tui.domain.messages import Prompt
from peon_tui.domain.requests import Answer, PlanReview, Questions
from peon_tui.providers.codex.catalogue import text_input
from peon_tui.providers.codex.requests import questions_in, replies_as_text
from peon_tui.providers.conversation import Frame
from peon_tui.providers.jsonrpc import JsonRpc, RpcError


class CodexTurn:
    def __init__(
        self,
        rpc: JsonRpc,
        session_id: str,
        emit: Callable[[pe.ProviderEvent], None],
        settings: Callable[[], Frame],
    ) -> None:
        self._rpc, self._session, self._emit, self._settings = rpc, session_id, emit, settings
        self.error: Frame | None = None
        self.interrupted = False
        self.ids: set[str] = set()
        """The ids of Codex's turns so far."""
        self.requests: dict[str, PlanReview | Questions] = {}
        """The open requests that Codex itself is not waiting for."""
        self._running: dict[str, str] = {}
        """The id of the turn that each busy thread is in."""
        self._starting = False
        self._restarting = False
        self._unsent: list[Frame] = []
        self._steers: dict[str, Prompt] = {}
        self._has_plan = False
        self._changed = asyncio.Event()

    @property
    def is_running(self) -> bool:
        """Whether Codex itself is at work, whatever its subagents are doing."""
        return self._starting or self._session in self._running

    @property
    def is_busy(self) -> bool:
        return self._starting or bool(self._running)

    async def begin(self, inputs: list[Frame]) -> None:
        await self._begin("turn/start", {"input": inputs, **self._settings()})

    async def begin_task(self, method: str, **params: object) -> None:
        """Begin a review or a compaction, whose request cannot carry the settings."""
        await self._request("thread/settings/update", self._settings())
        await self._begin(method, params)

    async def finish(self) -> None:
        """Return when there is no more to do, and all of Codex's threads have stopped."""
        while not self.interrupted and self.error is None:
            if self.is_running or self._restarting:
                await self._wait_for_change()
            elif self._unsent:
                inputs, self._unsent, self._has_plan = self._unsent, [], False
                await self.begin(inputs)
            elif self._has_plan:
                self._has_plan = False
                self._ask(PlanReview())
            elif self._running or self.requests:
                if self._running:
                    self._emit(pe.Activity(text="Waiting for subagents"))
                await self._wait_for_change()
            else:
                return
        await self._stop()

    def interrupt(self) -> None:
        self.interrupted = True
        self._changed.set()

    async def stop_subagent(self, thread: str) -> None:
        if thread != self._session and (turn_id := self._running.get(thread)):
            await self._rpc.request("turn/interrupt", {"threadId": thread, "turnId": turn_id})

    async def begin_anew(self, inputs: list[Frame]) -> None:
        """Stop Codex's threads, and go on with these inputs under the settings of the moment."""
        self._unsent += inputs
        if self._restarting:
            return
        self._restarting = True
        try:
            await self._stop()
        finally:
            self._restarting = False
            self._changed.set()

    async def steer(self, prompt: Prompt, inputs: list[Frame]) -> bool:
        if self.is_busy and not self.is_running:
            self._emit(pe.SteerRead(prompt=prompt))
            await self.tell(inputs)
            return True
        self._steers[prompt.id] = prompt
        return await self._steer(inputs, self._session, clientUserMessageId=prompt.id)

    async def tell(self, inputs: list[Frame], thread: str | None = None) -> None:
        """Steer the thread, or else the session, or else follow up with another turn."""
        for listener in dict.fromkeys([thread or self._session, self._session]):
            if await self._steer(inputs, listener):
                return
        self._unsent += inputs
        self._changed.set()

    async def answer(self, request_id: str, answer: Answer) -> None:
        match self.requests[request_id]:
            case PlanReview() if answer.allowed:
                text = "Carry out the plan."
            case Questions() as asked if answer.allowed:
                text = replies_as_text(asked, answer)
            case _:
                text = answer.message
        if text:
            await self.tell([text_input(text)])
        self.requests.pop(request_id, None)
        self._changed.set()

    def thread_started(self, thread: str, turn_id: str) -> None:
        self._running[thread] = turn_id
        self.ids.add(turn_id)
        if thread == self._session:
            self._starting = False
            self._emit(pe.SessionReached(session_id=thread))
        self._changed.set()

    def thread_stopped(self, thread: str, outcome: Frame) -> None:
        self._running.pop(thread, None)
        self._changed.set()
        if thread == self._session:
            self._starting = False
            match outcome:
                case {"status": "failed" | "interrupted", "error": dict(error)}:
                    self.error = error
                case {"status": "failed"}:
                    self.error = {}
            self._emit(pe.SessionReached(session_id=thread, anchor=outcome.get("id") or ""))

    def item_completed(self, item: Frame) -> None:
        if prompt := self._steers.pop(item.get("clientId") or "", None):
            self._emit(pe.SteerRead(prompt=prompt))
        elif item["type"] == "plan":
            self._has_plan = True
        elif questions := questions_in(item):
            self._ask(questions)

    async def _begin(self, method: str, params: Frame) -> None:
        if not self.interrupted and self.error is None:
            self._starting = True
            await self._request(method, params)

    async def _request(self, method: str, params: Frame) -> None:
        try:
            await self._rpc.request(method, {"threadId": self._session, **params})
        except RpcError as error:
            self._starting, self.error = False, {"message": str(error)}

    async def _steer(self, inputs: list[Frame], thread: str, **more: str) -> bool:
        if turn_id := self._running.get(thread):
            with suppress(RpcError):
                params = {"threadId": thread, "expectedTurnId": turn_id, "input": inputs, **more}
                await self._rpc.request("turn/steer", params)
                return True
        return False

    def _ask(self, request: PlanReview | Questions) -> None:
        self.requests[request.id] = request
        self._emit(pe.AwaitingApproval(request=request))

    async def _stop(self) -> None:
        # A turn cannot be interrupted before `turn/started`, even if its id is already known.
        stopped: set[tuple[str, str]] = set()
        while self._starting or self._running:
            if not (unstopped := self._running.items() - stopped):
                await self._wait_for_change()
                continue
            thread, turn_id = unstopped.pop()
            stopped.add((thread, turn_id))
            with suppress(RpcError):
                await self._rpc.request("turn/interrupt", {"threadId": thread, "turnId": turn_id})

    async def _wait_for_change(self) -> None:
        self._changed.clear()
        await self._changed.wait()
