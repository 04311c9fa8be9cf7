"""The state of Codex's MCP servers, from its notifications and its listing."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from peon_tui.domain.agents import McpServer
from peon_tui.providers.conversation import Frame
from peon_tui.providers.jsonrpc import JsonRpc, RpcError
from peon_tui.providers.presets import Agent
from peon_tui.providers.sign_in import mcp_sign_in

_STATES: dict[str, Any] = {
    "connected": "connected",
    "notStarted": "starting",
    "starting": "starting",
    "authenticationRequired": "needs_login",
    "disabled": "disabled",
}


class McpWatcher:
    def __init__(self, rpc: JsonRpc, agent: Agent, changed: Callable[[], None]) -> None:
        self._rpc, self._agent, self._changed = rpc, agent, changed
        self.servers: tuple[McpServer, ...] | None = None
        self._statuses: dict[str, str] = {}
        self._errors: dict[str, str] = {}
        self._asking = self._stale = False

    def expect(self, configured: Frame) -> None:
        """Take the enabled servers of Codex's settings to be starting, until it says otherwise."""
        for name, table in configured.items():
            if table.get("enabled") is not False:
                self._statuses.setdefault(name, "starting")

    def note(self, update: Frame) -> None:
        """Keep a server's status, and the reason for a failure, which the listing may leave out."""
        self._statuses[update["name"]] = update["status"]
        self._errors[update["name"]] = update.get("error") or ""

    async def refresh(self, session_id: str) -> None:
        # Listed while it starts, a server would be started a second time.
        if starting := [name for name, status in self._statuses.items() if status == "starting"]:
            known = {server.name: server for server in self.servers or ()}
            known |= {name: McpServer(name=name, state="starting") for name in starting}
            self._report(tuple(known.values()))
            return
        self._stale = True
        if self._asking:
            return
        self._asking = True
        try:
            while self._stale:
                self._stale = False
                with suppress(RpcError):
                    self._report(tuple(map(self._server, await self._rows(session_id))))
        finally:
            self._asking = False

    def _report(self, servers: tuple[McpServer, ...]) -> None:
        if servers != self.servers:
            self.servers = servers
            self._changed()

    async def _rows(self, session_id: str) -> list[Frame]:
        rows: list[Frame] = []
        params = {"threadId": session_id, "detail": "toolsAndAuthOnly"}
        while True:
            page = await self._rpc.request("mcpServerStatus/list", params)
            rows += page.get("data", ())
            if not page.get("nextCursor"):
                return rows
            params = {**params, "cursor": page["nextCursor"]}

    def _server(self, row: Frame) -> McpServer:
        name, status = row["name"], row.get("runtimeStatus")
        state = _STATES.get(status or ("connected" if row.get("serverInfo") else ""), "failed")
        if state == "failed" and row["authStatus"] == "notLoggedIn":
            state = "needs_login"
        error = self._errors.get(name) or row.get("toolsError") or ""
        return McpServer(
            name=name,
            state=state,
            tools=len(row["tools"]) if state == "connected" else None,
            error=error if state == "failed" else "",
            sign_in=mcp_sign_in(self._agent, name) if state == "needs_login" else "",
        )
