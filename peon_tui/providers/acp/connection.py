"""An ACP agent that is started for one job outside any thread, such as a login or an import."""

import asyncio
import contextlib
import os
import tempfile
from collections.abc import AsyncIterator, Callable
from typing import Any

from peon_tui.processes.child import ChildProcess
from peon_tui.providers import json_lines
from peon_tui.providers.acp.handshake import INITIALIZE, Handshake
from peon_tui.providers.adapter import AgentError
from peon_tui.providers.conversation import Frame
from peon_tui.providers.jsonrpc import JsonRpc
from peon_tui.providers.presets import Agent

ANSWER_SECONDS = 60


class AcpConnection:
    """Sends requests to the agent, and refuses all of the agent's own."""

    def __init__(self, agent: Agent, folder: str, on_stderr: Callable[[bytes], object] | None):
        self.agent, self.folder = agent, folder
        self.handshake = Handshake()
        self.on_update: Callable[[Frame], object] = lambda params: None
        """Called with the parameters of each `session/update`."""
        self._frames = json_lines.FrameReader()
        self._child = ChildProcess(self._read, on_stderr)
        self._rpc = JsonRpc(self._write, self._notified, lambda *request: False)
        self._unreadable: asyncio.Future[AgentError] = asyncio.get_running_loop().create_future()

    @classmethod
    @contextlib.asynccontextmanager
    async def open(
        cls, agent: Agent, on_stderr: Callable[[bytes], object] | None = None
    ) -> AsyncIterator["AcpConnection"]:
        """Start the agent in an empty folder, where there are no project's hooks for it to run."""
        if not agent.path:
            raise AgentError(agent.missing)
        with tempfile.TemporaryDirectory(prefix="peon-", ignore_cleanup_errors=True) as folder:
            connection = cls(agent, os.path.realpath(folder), on_stderr)
            try:
                await connection._start()
                yield connection
            finally:
                await connection._stop()

    async def request(self, method: str, params: Frame, seconds: float = ANSWER_SECONDS) -> Frame:
        """Return the agent's result. Raises `RpcError`, or `AgentError` if there is no answer."""
        name, ended = self.agent.name, self._child.ended
        reply = asyncio.ensure_future(self._rpc.request(method, params))
        try:
            outcomes: list[asyncio.Future[Any]] = [reply, ended, self._unreadable]
            await asyncio.wait(outcomes, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            if reply.done():
                return reply.result()
        finally:
            reply.cancel()
        if self._unreadable.done():
            raise self._unreadable.result()
        if ended.done():
            last_words = self._child.stderr.strip().rpartition("\n")[2]
            raise AgentError(f"{name} exited with status {ended.result()}. {last_words}".strip())
        raise AgentError(f"{name} did not answer `{method}` in {seconds:g} s.")

    async def _start(self) -> None:
        command = self.agent.command_line()
        try:
            await self._child.start(command, self.folder, {**os.environ, **self.agent.env})
        except OSError as error:
            raise AgentError(f"Could not run `{command[0]}`: {error.strerror}.") from error
        self.handshake = Handshake.checked(await self.request("initialize", INITIALIZE), self.agent)

    async def _stop(self) -> None:
        await self._child.stop()

    def _write(self, frame: Frame) -> None:
        self._child.write(json_lines.encode(frame))

    def _read(self, data: bytes) -> None:
        try:
            for frame in self._frames.feed(data):
                with contextlib.suppress(TypeError, AttributeError):  # not a frame of JSON-RPC
                    self._rpc.receive(frame)
        except AgentError as error:
            if not self._unreadable.done():
                self._unreadable.set_result(error)

    def _notified(self, method: str, params: Frame) -> None:
        if method == "session/update":
            self.on_update(params)
