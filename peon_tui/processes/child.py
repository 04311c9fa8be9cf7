"""A watched child process, with its pipes."""

import asyncio
import contextlib
import os
import signal
from collections.abc import Callable, Mapping, Sequence
from typing import cast

from peon_tui.processes.spawn import spawn
from peon_tui.processes.watchdog import ProcessTree, load_sweeper

STDERR_KEPT = 4000
DRAIN_SECONDS = 0.25
EXIT_SECONDS = 1.0


class ChildProcess(asyncio.SubprocessProtocol):
    def __init__(self, on_output: Callable[[bytes], None]) -> None:
        self._on_output = on_output
        self._tree = ProcessTree()
        self._transport: asyncio.SubprocessTransport | None = None
        self._stderr = b""
        self.ended: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        """Its exit status, once it has exited and its output has been read."""

    async def start(self, command: Sequence[str], cwd: str, env: Mapping[str, str]) -> None:
        env = {**env, **self._tree.environment, "PWD": cwd}
        await spawn(self, command, cwd=cwd, env=env, start_new_session=True)
        load_sweeper()

    @property
    def stderr(self) -> str:
        """The end of it."""
        return self._stderr.decode(errors="replace")

    def write(self, data: bytes) -> None:
        if pipe := self._pipe(0):
            cast(asyncio.WriteTransport, pipe).write(data)

    def close_input(self) -> None:
        if pipe := self._pipe(0):
            pipe.close()

    def pause(self) -> None:
        """Read no more of its output until `resume`, or until it exits."""
        if (pipe := self._pipe(1)) and self._status is None:
            cast(asyncio.ReadTransport, pipe).pause_reading()

    def resume(self) -> None:
        if pipe := self._pipe(1):
            cast(asyncio.ReadTransport, pipe).resume_reading()

    async def stop(self) -> None:
        """Ask it to exit. What has left its process group is a daemon, and stays."""
        self.close_input()
        await asyncio.wait([self.ended], timeout=EXIT_SECONDS)
        if self._transport:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._transport.get_pid(), signal.SIGTERM)
        await asyncio.wait([self.ended], timeout=EXIT_SECONDS)
        if self.ended.done():
            self.let_go()
        else:
            await self.kill()

    async def kill(self) -> None:
        await self._tree.end()
        if self._transport:
            await asyncio.wait([self.ended], timeout=EXIT_SECONDS)

    def let_go(self) -> None:
        self._tree.let_go()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        self._tree.led_by(self._transport.get_pid())

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        if fd == 1:
            self._on_output(data)
        else:
            self._stderr = (self._stderr + data)[-STDERR_KEPT:]

    def process_exited(self) -> None:
        # A descendant may hold the pipes open for ever.
        self.resume()
        asyncio.get_running_loop().call_later(DRAIN_SECONDS, self.connection_lost, None)

    def connection_lost(self, exc: Exception | None) -> None:
        if self._transport and self._status is not None and not self.ended.done():
            self.ended.set_result(self._status)
            self._transport.close()

    @property
    def _status(self) -> int | None:
        return self._transport.get_returncode() if self._transport else None

    def _pipe(self, fd: int) -> asyncio.BaseTransport | None:
        pipe = self._transport.get_pipe_transport(fd) if self._transport else None
        return pipe if pipe and not pipe.is_closing() else None
