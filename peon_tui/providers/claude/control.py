"""Claude Code's control channel: requests and replies, in both directions, between messages."""

import asyncio
from collections.abc import Callable
from typing import Any
from uuid import uuid4

from peon_tui.providers.adapter import AgentError
from peon_tui.providers.conversation import Frame


class ControlChannel:
    def __init__(self, send: Callable[[Frame], None]) -> None:
        self._send = send
        self._waiting: dict[str, asyncio.Future[Frame]] = {}

    async def request(self, subtype: str, **fields: Any) -> Frame:
        """Send a request and return its response. Raises `AgentError` if the agent refuses."""
        request_id = str(uuid4())
        request = {"subtype": subtype, **fields}
        self._waiting[request_id] = waiting = asyncio.get_running_loop().create_future()
        try:
            self._send({"type": "control_request", "request_id": request_id, "request": request})
            reply = await waiting
        finally:
            del self._waiting[request_id]
        if reply.get("subtype") == "error":
            raise AgentError(f"Claude Code refused {subtype}: {reply.get('error')}")
        return reply.get("response") or {}

    def resolve(self, reply: Frame) -> None:
        waiting = self._waiting.get(reply["request_id"])
        if waiting and not waiting.done():
            waiting.set_result(reply)

    def reply(self, request_id: str, response: Frame) -> None:
        self._respond(subtype="success", request_id=request_id, response=response)

    def refuse(self, request_id: str, reason: str) -> None:
        self._respond(subtype="error", request_id=request_id, error=reason)

    def _respond(self, **response: Any) -> None:
        self._send({"type": "control_response", "response": response})
