"""The state of Claude Code's MCP servers, which it gives only when it is asked."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from peon_tui.domain.agents import McpServer
from peon_tui.providers.adapter import AgentError
from peon_tui.providers.claude.control import ControlChannel
from peon_tui.providers.conversation import Frame
from peon_tui.providers.presets import Agent
from peon_tui.providers.sign_in import mcp_sign_in

POLL_SECONDS = 0.5
MOST_POLLS = 120

_STATES: dict[str, Any] = {
    "connected": "connected",
    "pending": "starting",
    "needs-auth": "needs_login",
    "disabled": "disabled",
}


class McpWatcher:
    def __init__(
        self,
        control: ControlChannel,
        agent: Agent,
        report: Callable[[tuple[McpServer, ...]], None],
    ) -> None:
        self._control, self._agent, self._report = control, agent, report
        self._asking = False

    async def refresh(self) -> None:
        """Report the servers, and go on doing so until none is still starting."""
        if self._asking:
            return
        self._asking = True
        try:
            with suppress(AgentError):
                for _ in range(MOST_POLLS):
                    rows = (await self._control.request("mcp_status")).get("mcpServers", ())
                    self._report(servers := tuple(map(self._server, rows)))
                    if all(server.state != "starting" for server in servers):
                        return
                    await asyncio.sleep(POLL_SECONDS)
        finally:
            self._asking = False

    def _server(self, row: Frame) -> McpServer:
        state = _STATES.get(row["status"], "failed")
        return McpServer(
            name=row["name"],
            state=state,
            tools=len(row["tools"]) if "tools" in row else None,
            error=row.get("error") or "",
            sign_in=mcp_sign_in(self._agent, row["name"]) if state == "needs_login" else "",
        )
