"""peon's side of one `codex app-server` process, which holds one session."""

import asyncio
import re
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import ClassVar

from peon_tui.domain import provider_events as pe
from peon_tui.domain.agents import Capabilities
from peon_tui.domain.basics import Mode
from peon_tui.domain.limits import PlanLimits
from peon_tui.domain.messages import Prompt
from peon_tui.domain.requests import Answer, Approval
from peon_tui.providers.adapter import AgentError, SessionConfig
from peon_tui.providers.codex import commands, failures, handshake, limits, terminals, warnings
from peon_tui.providers.codex.catalogue import (
    CAPABILITIES,
    COMMANDS,
    Catalogue,
    command_in,
    text_input,
)
from peon_tui.providers.codex.mcp import McpWatcher
from peon_tui.providers.codex.requests import CodexRequest, read_request
from peon_tui.providers.codex.settings import CodexSettings, overrides
from peon_tui.providers.codex.translator import CodexTranslator
from peon_tui.providers.codex.turn import CodexTurn
from peon_tui.providers.conversation import Frame, ProcessLink
from peon_tui.providers.jsonrpc import JsonRpc, RequestId, RpcError

_READ_ONLY = Answer(verdict="deny", message="We are in plan mode now. Change nothing.")
_MODE_NARROWED = "I stopped you only to change to {} mode. Carry on under the new permissions."


@dataclass(frozen=True)
class _PendingRequest:
    rpc_id: RequestId
    thread: str | None
    asking: CodexRequest


class CodexConversation:
    capabilities: ClassVar[Capabilities] = CAPABILITIES

    _catalogue: Catalogue
    _settings: CodexSettings
    _fast: commands.FastMode

    def __init__(self, link: ProcessLink, config: SessionConfig) -> None:
        self._link, self._config = link, config
        self._rpc = JsonRpc(link.send, self._notified, self._asked, versioned=False)
        self._translator = CodexTranslator("", config.cwd)
        self._turn: CodexTurn | None = None
        self._turn_mode: Mode = "ask"
        """The mode in which Codex's latest turn began, whose sandbox it cannot leave."""
        self._waiting: dict[str, _PendingRequest] = {}
        self._warned: set[str] = set()
        self._reset_time: float | None = None
        self._skills_changed = False
        self._mcp = McpWatcher(self._rpc, link.agent, self._describe)
        self._is_open = False

    def arguments(self) -> list[str]:
        return ["app-server", *overrides(self._config.cwd)]

    def environment(self) -> dict[str, str]:
        return {}

    def receive(self, frame: Frame) -> None:
        self._rpc.receive(frame)

    async def open(self) -> None:
        rpc, config = self._rpc, self._config

        def opened(reply: Frame) -> None:
            is_new = config.session is None
            self._translator = CodexTranslator(reply["thread"]["id"], config.cwd, is_new=is_new)

        version = await handshake.initialize(rpc)
        sandbox = await handshake.read_sandbox(rpc, config.cwd)
        session, git_folders = await asyncio.gather(
            handshake.open_session(rpc, config, sandbox, opened),
            handshake.git_folders(rpc, config.cwd),
        )
        self._catalogue = await handshake.read_catalogue(rpc, version, config.cwd)
        usual_model = sandbox.user.get("model") or self._catalogue.default_model or session["model"]
        self._settings = CodexSettings(usual_model, replace(sandbox, git_folders=git_folders))
        self._describe()
        # Failing here ends the process, so the next prompt gets one that sees the new login.
        if self._catalogue.logged_in is False:
            raise AgentError(failures.NOT_LOGGED_IN, "login")
        if config.session is None and (files := await handshake.unreviewed_hooks(rpc, config.cwd)):
            self._warn_once(warnings.unreviewed_hooks(files))
        self._fast, self._is_open = commands.FastMode(rpc, session), True
        self._mcp.expect(sandbox.user.get("mcp_servers") or {})
        self._link.spawn(self._mcp.refresh(self._translator.session_id))
        self._link.spawn(self._read_limits())

    def explain_exit(self, stderr: str) -> Exception | None:
        if re.search("(unrecognized subcommand|unexpected argument) '(app-server|-c)'", stderr):
            return handshake.too_old()
        return None

    async def prompt(self, config: SessionConfig, prompt: Prompt) -> None:
        self._config = config
        if reply := await self._run_app_command(prompt):
            self._link.emit(reply)
            if self._turn is None:
                self._link.emit(pe.TurnComplete())
            return
        if self._turn:
            # Codex has this moment begun work by itself.
            await self._turn.tell(self._catalogue.inputs(prompt))
            return
        turn = self._new_turn()
        if self._skills_changed:
            await self._reload_skills()
        match command_in(prompt):
            case "compact", _:
                await turn.begin_task("thread/compact/start")
            case "review", "":
                await turn.begin_task("review/start", target={"type": "uncommittedChanges"})
            case "review", text:
                target = {"type": "custom", "instructions": text}
                await turn.begin_task("review/start", target=target)
            case _:
                await turn.begin(self._catalogue.inputs(prompt))
        await self._run_to_end(turn)

    async def interrupt(self) -> None:
        if self._turn:
            self._turn.interrupt()

    async def answer(self, request_id: str, answer: Answer) -> None:
        if (turn := self._turn) is None:
            return
        if waiting := self._waiting.pop(request_id, None):
            # A refusal has no room for words. Sent first, they reach the model along with it.
            if not answer.allowed and answer.message:
                words = text_input(f"I declined your request. {answer.message}")
                await turn.tell([words], waiting.thread)
            self._rpc.respond(waiting.rpc_id, waiting.asking.result(answer))
        elif request := turn.requests.get(request_id):
            if request.type == "PlanReview" and answer.allowed:
                self._config = replace(self._config, mode=answer.mode)
            await turn.answer(request_id, answer)

    async def steer(self, prompt: Prompt) -> bool:
        name = command_in(prompt)[0]
        if self._turn is None or name in commands.APP_ONLY | {c.name for c in COMMANDS}:
            return False
        return await self._turn.steer(prompt, self._catalogue.inputs(prompt))

    async def set_mode(self, mode: Mode) -> None:
        self._config = replace(self._config, mode=mode)
        if (turn := self._turn) is None or mode == self._turn_mode:
            return
        if self._turn_mode in ("auto", "full") and mode != "full" and turn.is_busy:
            self._turn_mode = mode
            await turn.begin_anew([text_input(_MODE_NARROWED.format(mode))])
        elif self._turn_mode == "plan" and turn.is_running:
            self._link.emit(
                pe.Notice(text="Codex stays read-only until it has finished its reply.")
            )
        elif mode == "auto" and turn.is_running:
            self._link.emit(pe.Notice(text="Codex's reviewer takes over after this reply."))

    async def stop_task(self, task_id: str) -> None:
        """Stop a subagent, whose id is its thread's, or a command, whose id is its call's."""
        translator = self._translator
        if task_id in translator.threads:
            if self._turn:
                await self._turn.stop_subagent(task_id)
            await terminals.end(self._rpc, [task_id], set(translator.calls))
            return
        await terminals.end(self._rpc, list(translator.threads), {task_id})
        if task_id not in await terminals.running(self._rpc, list(translator.threads)):
            self._emit_all(translator.task_stopped(task_id))

    async def _run_app_command(self, prompt: Prompt) -> pe.Notice | None:
        """Carry out or refuse a command of Codex's own app. None means that it is not one."""
        name, argument = command_in(prompt)
        if name in self._catalogue.skills:
            return None
        if name == "fast":
            model = self._config.model or self._settings.default_model
            return await self._fast.switch(argument.lower(), self._catalogue, model)
        return commands.app_only(name) if name in commands.APP_ONLY else None

    async def _read_limits(self) -> None:
        """Report the plan, and all its limits. A turn reports only those of its own model."""
        if limits.pays_by_use(self._catalogue.account):
            self._link.emit(pe.LimitsReported(limits=PlanLimits(at=time.time(), subscribed=False)))
            return
        with suppress(RpcError, KeyError):
            reply = await self._rpc.request("account/rateLimits/read", None)
            for snapshot in (
                reply.get("rateLimitsByLimitId") or {"": reply["rateLimits"]}
            ).values():
                self._report_limits(snapshot)

    def _report_limits(self, snapshot: Frame) -> None:
        if reported := limits.limits_of(snapshot, time.time()):
            self._link.emit(pe.LimitsReported(limits=reported))

    def _new_turn(self) -> CodexTurn:
        session_id = self._translator.session_id
        self._turn = CodexTurn(self._rpc, session_id, self._link.emit, self._turn_settings)
        return self._turn

    def _turn_settings(self) -> Frame:
        config = self._config
        self._turn_mode = config.mode
        return self._settings.for_turn(config.mode, config.model, config.effort)

    async def _run_to_end(self, turn: CodexTurn) -> None:
        while True:
            await turn.finish()
            still_running = await self._settle_commands(turn)
            # Meanwhile Codex may have gone on by itself.
            if not turn.is_busy:
                break
        self._turn = None
        self._waiting.clear()
        self._emit_all(self._translator.end_turn(still_running))
        if turn.error is None or turn.interrupted:
            self._link.emit(pe.TurnComplete())
        else:
            self._link.emit(failures.failure(turn.error, self._reset_time))

    async def _settle_commands(self, turn: CodexTurn) -> Collection[str]:
        """End an interrupted turn's commands, or return the calls that go on in the background."""
        calls, threads = set(self._translator.calls), list(self._translator.threads)
        if not calls:
            return ()
        if not turn.interrupted:
            return await terminals.running(self._rpc, threads)
        # Codex leaves a running command alive after `turn/interrupt`.
        await terminals.end(self._rpc, threads, calls)
        return ()

    def _notified(self, method: str, params: Frame) -> None:
        thread = params.get("threadId", self._translator.session_id)
        match method:
            case "turn/started":
                self._thread_started(thread, params["turn"])
            case "turn/completed" | "thread/closed" if self._turn:
                self._turn.thread_stopped(thread, params.get("turn") or {})
            case "serverRequest/resolved":
                self._withdraw(params["requestId"])
            case "account/rateLimits/updated":
                self._reset_time = failures.reset_time(params["rateLimits"])
                self._report_limits(params["rateLimits"])
            case "deprecationNotice":
                self._link.emit(warnings.deprecation(params))
            case "mcpServer/startupStatus/updated":
                self._mcp.note(params)
                if self._is_open:
                    self._link.spawn(self._mcp.refresh(self._translator.session_id))
            case "skills/changed":
                self._skills_changed = True
        if warning := warnings.warning_in(method, params):
            self._warn_once(warning)
        self._emit_all(self._translator.translate(method, params))
        if method == "item/completed" and self._turn and thread == self._translator.session_id:
            self._turn.item_completed(params["item"])

    def _thread_started(self, thread: str, started: Frame) -> None:
        turn = self._turn
        # A subagent may start before the call that made it has named it.
        if thread in self._translator.threads or (turn and started.get("rootTurnId") in turn.ids):
            turn_id = str(started["id"])
            if turn is None:
                self._link.emit(pe.Woke())
                self._link.spawn(self._run_to_end(turn := self._new_turn()))
            turn.thread_started(thread, turn_id)

    def _asked(self, rpc_id: RequestId, method: str, params: Frame) -> bool:
        if not (asked := read_request(method, params, self._translator.calls, self._config.cwd)):
            return False
        request = asked.request
        if self._turn is None:
            self._rpc.respond(rpc_id, asked.result(Answer(verdict="deny")))
        elif asked.harmless:
            self._rpc.respond(rpc_id, asked.result(Answer(verdict="allow")))
        else:
            self._waiting[request.id] = _PendingRequest(rpc_id, params.get("threadId"), asked)
            may_write = isinstance(request, Approval) and request.call.kind in ("execute", "edit")
            # Codex is not confined if its turn began in another mode, so peon holds the line.
            if may_write and self._config.mode == "plan":
                self._link.spawn(self.answer(request.id, _READ_ONLY))
            else:
                self._link.emit(pe.AwaitingApproval(request=request))
        return True

    def _withdraw(self, rpc_id: RequestId) -> None:
        for request_id in [key for key, w in self._waiting.items() if w.rpc_id == rpc_id]:
            del self._waiting[request_id]
            self._link.emit(pe.RequestWithdrawn(request_id=request_id))

    async def _reload_skills(self) -> None:
        self._skills_changed = False
        skills = await handshake.read_skills(self._rpc, self._config.cwd)
        self._catalogue = replace(self._catalogue, skills=skills)
        self._describe()

    def _warn_once(self, warning: pe.Notice) -> None:
        # Codex tries a broken MCP server again, and says so again, in turn after turn.
        if warning.text not in self._warned:
            self._warned.add(warning.text)
            self._link.emit(warning)

    def _describe(self) -> None:
        settings = self._settings
        profile = self._catalogue.profile(settings.default_model, settings.sandbox.modes)
        self._link.describe(profile.but(mcp_servers=self._mcp.servers))

    def _emit_all(self, events: Iterable[pe.ProviderEvent]) -> None:
        for event in events:
            self._link.emit(event)
