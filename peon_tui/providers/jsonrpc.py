"""A JSON-RPC client, for ACP and Codex. It handles frames strictly in the order they arrive."""

import asyncio
import itertools
import logging
from collections.abc import Callable
from typing import Any

from peon_tui.providers.adapter import AgentError
from peon_tui.providers.conversation import Frame

log = logging.getLogger(__name__)

METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602

RequestId = int | str


class RpcError(AgentError):
    """The agent answered a request with an error."""

    def __init__(self, error: Any) -> None:
        fields = error if isinstance(error, dict) else {"message": error}
        super().__init__(str(fields.get("message") or "The agent gave no reason."))
        self.code: object = fields.get("code")
        self.data: object = fields.get("data")


Reply = Frame | RpcError


class JsonRpc:
    def __init__(
        self,
        send: Callable[[Frame], None],
        on_notification: Callable[[str, Frame], None],
        on_request: Callable[[RequestId, str, Frame], bool],
        *,
        versioned: bool = True,
    ) -> None:
        """`on_request` says whether it knows the method, and if so calls `respond`, now or later.

        Codex is not `versioned`: its frames have no `jsonrpc` field.
        """
        self._send, self._on_notification, self._on_request = send, on_notification, on_request
        self._envelope = {"jsonrpc": "2.0"} if versioned else {}
        self._ids = itertools.count(1)
        self._waiting: dict[RequestId, Callable[[Reply], None]] = {}

    def call(self, method: str, params: Frame | None, on_reply: Callable[[Reply], None]) -> None:
        """Send a request. `on_reply` runs in the reply's own place among the agent's frames."""
        request_id = next(self._ids)
        self._waiting[request_id] = on_reply
        self._write(id=request_id, method=method, params=params)

    async def request(
        self, method: str, params: Frame | None, then: Callable[[Frame], None] | None = None
    ) -> Frame:
        """Send a request, and return its result or raise `RpcError`.

        Later frames may be handled before the caller wakes. What must precede them goes in `then`.
        """
        result: asyncio.Future[Frame] = asyncio.get_running_loop().create_future()

        def settle(reply: Reply) -> None:
            if result.cancelled():
                return
            try:
                if isinstance(reply, RpcError):
                    raise reply
                if then:
                    then(reply)
                result.set_result(reply)
            except Exception as error:
                result.set_exception(error)

        self.call(method, params, settle)
        return await result

    def notify(self, method: str, params: Frame | None = None) -> None:
        self._write(method=method, **({} if params is None else {"params": params}))

    def respond(self, request_id: RequestId, result: Frame) -> None:
        self._write(id=request_id, result=result)

    def receive(self, frame: Frame) -> None:
        # Each side numbers its own requests, so only `method` tells a request from a reply.
        if "method" not in frame:
            self._replied(frame)
        elif frame.get("id") is None:
            self._on_notification(frame["method"], frame.get("params") or {})
        else:
            self._requested(frame["id"], frame["method"], frame.get("params") or {})

    def _replied(self, frame: Frame) -> None:
        if (on_reply := self._waiting.pop(frame.get("id", ""), None)) is None:
            log.info("Skipped a reply to no request")
        elif frame.get("error") is not None:
            on_reply(RpcError(frame["error"]))
        else:
            result = frame.get("result")
            on_reply(result if isinstance(result, dict) else {})

    def _requested(self, request_id: RequestId, method: str, params: Frame) -> None:
        try:
            known = self._on_request(request_id, method, params)
        except Exception:
            # Unanswered, the agent would wait for ever.
            self._refuse(request_id, INVALID_PARAMS, "Invalid params")
            raise
        if not known:
            log.info("Refused an unknown request: %.80s", method)
            self._refuse(request_id, METHOD_NOT_FOUND, "Method not found")

    def _refuse(self, request_id: RequestId, code: int, message: str) -> None:
        self._write(id=request_id, error={"code": code, "message": message})

    def _write(self, **fields: Any) -> None:
        self._send(self._envelope | fields)
