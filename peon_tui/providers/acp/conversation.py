"""The turns of one ACP agent process.

A turn is one `session/prompt`, or more: a denial cannot carry the user's words, so those follow
as a prompt of their own, and an agent that goes on without them is cancelled first.
"""

import logging
import os
from collections.abc import Iterable
from typing import ClassVar

from peon_tui.domain import provider_events as pe
from peon_tui.domain.agents import Capabilities
from peon_tui.domain.basics import Mode
from peon_tui.domain.messages import Prompt
from peon_tui.domain.requests import Answer
from peon_tui.providers.acp import requests
from peon_tui.providers.acp.content import blocks_of, text_block
from peon_tui.providers.acp.dialects import PROTOCOL_CAPABILITIES, dialect_of
from peon_tui.providers.acp.failures import stop_notice
from peon_tui.providers.acp.launch import AcpLaunch
from peon_tui.providers.acp.session import AcpSession
from peon_tui.providers.acp.translator import AcpTranslator
from peon_tui.providers.acp.usage import tokens_spent
from peon_tui.providers.adapter import AgentError, SessionConfig
from peon_tui.providers.conversation import Frame, ProcessLink
from peon_tui.providers.jsonrpc import JsonRpc, Reply, RequestId, RpcError

log = logging.getLogger(__name__)

_GOING_ON = ("agent_message_chunk", "agent_thought_chunk", "tool_call")
_WORD_JOINER = "\u2060"


class AcpConversation:
    capabilities: ClassVar[Capabilities] = PROTOCOL_CAPABILITIES

    def __init__(self, link: ProcessLink, config: SessionConfig) -> None:
        self._link, self._config = link, config
        self._dialect = dialect_of(link.agent)
        self._rpc = JsonRpc(link.send, self._notified, self._requested)
        env = {**os.environ, **link.agent.env}
        self._launch = AcpLaunch(config.cwd, env, readable=os.path.dirname(config.transcript))
        withheld = self._dialect.withheld_modes(self._launch)
        self._session = AcpSession(self._rpc, link, self._dialect, withheld)
        cost_so_far = config.session.usage.cost if config.session else None
        self._translator = AcpTranslator(
            config.cwd, cost_so_far or 0, self._dialect.titles_are_commands
        )
        self._waiting: dict[str, tuple[RequestId, requests.AcpRequest]] = {}
        self._follow_ups: list[str] = []
        self._prompting = False
        self._interrupted = False

    def arguments(self) -> list[str]:
        return list(self._dialect.arguments(self._launch))

    def environment(self) -> dict[str, str]:
        return dict(self._dialect.environment(self._launch))

    def receive(self, frame: Frame) -> None:
        self._rpc.receive(frame)

    async def open(self) -> None:
        await self._session.open(self._config.cwd, self._config.session)

    def explain_exit(self, stderr: str) -> Exception | None:
        return None

    async def prompt(self, config: SessionConfig, prompt: Prompt) -> None:
        self._interrupted = False
        await self._session.apply(config)
        prompt = prompt.but(text=self._guarded(prompt.text))
        blocks = await blocks_of(prompt, images=self._session.capabilities.images)
        if self._interrupted:
            self._link.emit(pe.TurnComplete())
        else:
            provisional = self._dialect.drops_unfinished_turns
            self._link.emit(pe.SessionReached(session_id=self._session.id, provisional=provisional))
            self._send(blocks)

    async def interrupt(self) -> None:
        self._interrupted = True
        self._cancel()

    async def answer(self, request_id: str, answer: Answer) -> None:
        if request_id not in self._waiting:
            return
        rpc_id, asked = self._waiting.pop(request_id)
        self._rpc.respond(rpc_id, result := asked.result(answer))
        if answer.allowed and result == asked.cancelled:
            text = "The call was cancelled: the agent offered no way to allow it just once."
            self._link.emit(pe.Notice(text=text, level="warning"))
        elif answer.message and not answer.allowed:
            self._follow_ups.append(answer.message)

    async def steer(self, prompt: Prompt) -> bool:
        return False

    async def set_mode(self, mode: Mode) -> None:
        try:
            await self._session.set_mode(mode)
        except AgentError as error:
            # peon's own answers follow the mode meanwhile, and the next prompt tries again.
            self._link.emit(pe.Notice(text=str(error), level="warning"))

    def _guarded(self, text: str) -> str:
        if self._dialect.swallows_slashes and text.lstrip().startswith("/"):
            name = text.split(maxsplit=1)[0][1:]
            return text if self._session.may_have_command(name) else _WORD_JOINER + text
        return text

    def _send(self, blocks: list[Frame]) -> None:
        self._prompting = True
        self._translator.begin_prompt()
        params = {"sessionId": self._session.id, "prompt": blocks}
        self._rpc.call("session/prompt", params, self._stopped)

    def _cancel(self) -> None:
        if self._prompting and not self._translator.cancelled:
            self._translator.cancelled = True
            self._rpc.notify("session/cancel", {"sessionId": self._session.id})
            self._withdraw(list(self._waiting))

    def _withdraw(self, request_ids: Iterable[str]) -> None:
        for request_id in request_ids:
            rpc_id, asked = self._waiting.pop(request_id)
            self._rpc.respond(rpc_id, asked.cancelled)
            self._link.emit(pe.RequestWithdrawn(request_id=request_id))

    def _stopped(self, reply: Reply) -> None:
        emit, self._prompting = self._link.emit, False
        self._withdraw(list(self._waiting))
        follow_ups, self._follow_ups = self._follow_ups, []
        if not isinstance(reply, RpcError):
            if isinstance(usage := reply.get("usage"), dict):
                emit(tokens_spent(usage))
            if notice := stop_notice(reply.get("stopReason")):
                emit(notice)
        elif not self._translator.cancelled:  # some agents report a cancellation as an error
            error = self._session.explain(reply)
            emit(pe.Error(message=str(error), kind=error.kind))
            return
        if follow_ups and not self._interrupted:
            emit(pe.MessageBreak())
            self._send([text_block("\n\n".join(follow_ups))])
        else:
            emit(pe.TurnComplete())

    def _notified(self, method: str, params: Frame) -> None:
        match method:
            case "session/update":
                if update := self._dialect.rewrite(params["update"]):
                    self._updated(update)
            case "$/cancel_request":
                meant = params["requestId"]
                self._withdraw(
                    [key for key, (rpc_id, _) in self._waiting.items() if rpc_id == meant]
                )
            case _:
                log.info("Skipped a notification: %.80s", method)

    def _updated(self, update: Frame) -> None:
        if self._session.apply_update(update) or not self._session.id:
            return
        if self._follow_ups and not self._waiting and update["sessionUpdate"] in _GOING_ON:
            self._cancel()
            if update["sessionUpdate"] != "tool_call":
                return  # half a sentence, written without the user's words
        for event in self._translator.translate(update):
            self._link.emit(event)

    def _requested(self, rpc_id: RequestId, method: str, params: Frame) -> bool:
        match method:
            case "session/request_permission":
                call = self._dialect.rewrite(params["toolCall"]) or params["toolCall"]
                by_rule = self._dialect.may_ask_by_rule(self._launch, call)
                events, asked = self._translator.permission(params | {"toolCall": call}, by_rule)
            case "elicitation/create":
                events, asked = [], requests.elicitation(params)
            case _ if own := self._dialect.own_request(method, params):
                events, asked = own
            case _:
                return False
        if self._prompting and not self._translator.cancelled:
            self._waiting[asked.request.id] = rpc_id, asked
            for event in (*events, pe.AwaitingApproval(request=asked.request)):
                self._link.emit(event)
        else:
            self._rpc.respond(rpc_id, asked.cancelled)
        return True
