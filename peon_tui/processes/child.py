"""The one way to run a program: as a child process that the watchdog ends if peon dies."""

import asyncio
import contextlib
import os
import signal
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from subprocess import PIPE
from typing import cast

from peon_tui.processes.watchdog import ProcessTree, load_sweeper

STDERR_KEPT = 4000
DRAIN_SECONDS = 0.25
EXIT_SECONDS = 1.0


class ChildProcess(asyncio.SubprocessProtocol):
    """A program with its pipes. Finish with `release`, `stop`, `terminate` or `kill`.

    It gets a session of its own, so it cannot draw on the terminal or wait for an answer there,
    unless it is `attached`. One that is `brief` is a short command, whose output must be whole.
    """

    def __init__(
        self,
        on_output: Callable[[bytes], object],
        on_errors: Callable[[bytes], object] | None = None,
        *,
        attached: bool = False,
        brief: bool = False,
    ) -> None:
        self._on_output, self._on_errors = on_output, on_errors or self._keep_stderr
        self._attached, self._brief = attached, brief
        self._tree = ProcessTree()
        self._transport: asyncio.SubprocessTransport | None = None
        self._stderr = b""
        self.ended: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        """Its exit status, once it has exited and its output has been read."""

    async def start(
        self,
        command: Sequence[str | Path],
        cwd: str | Path,
        env: Mapping[str, str],
        stdin: int | None = PIPE,
    ) -> None:
        """Start it. A cancellation is put off to the caller's next `await`, which can end it.

        Cancelled while it connects the pipes, asyncio would kill the process alone, and then wait
        for as long as any child of that process holds them.
        """
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        env = {**env, **self._tree.environment, "PWD": str(cwd)}
        alone = not self._attached
        starting = asyncio.Task(
            loop.subprocess_exec(
                lambda: self, *command, cwd=cwd, env=env, stdin=stdin, start_new_session=alone
            )
        )
        try:
            await asyncio.shield(starting)
        except asyncio.CancelledError:
            await asyncio.wait([starting])
            if task is None or starting.exception():
                raise
            task.uncancel()
            task.cancel()
        finally:
            if self._transport is None:
                self.release()
        if not self._brief:
            load_sweeper()

    @property
    def stderr(self) -> str:
        """The end of what it wrote to stderr, unless `on_errors` took that."""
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
        """Close its input and give it a moment to exit, then `terminate` it."""
        self.close_input()
        await asyncio.wait([self.ended], timeout=EXIT_SECONDS)
        await self.terminate()

    async def terminate(self) -> None:
        """Send its process group SIGTERM, and `kill` it if that fails. Daemons are left alone."""
        if self._transport:
            # macOS refuses to signal a group that holds only zombies.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                send = os.kill if self._attached else os.killpg
                send(self._transport.get_pid(), signal.SIGTERM)
        await asyncio.wait([self.ended], timeout=EXIT_SECONDS)
        if self._status is None:
            await self.kill()
        else:
            self.release()

    async def kill(self) -> None:
        """End it and all that it started."""
        await self._tree.end()
        if self._transport:
            await asyncio.wait([self.ended], timeout=EXIT_SECONDS)

    def release(self) -> None:
        """Stop watching it, so that whatever it left running outlives peon."""
        self._tree.release()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        self._tree.set_leader(self._transport.get_pid())

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        (self._on_output if fd == 1 else self._on_errors)(data)

    def process_exited(self) -> None:
        # A descendant, such as ssh's control master, may hold the pipes open for ever.
        self.resume()
        seconds = EXIT_SECONDS if self._brief else DRAIN_SECONDS
        timer = asyncio.get_running_loop().call_later(seconds, self.connection_lost, None)
        self.ended.add_done_callback(lambda _: timer.cancel())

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

    def _keep_stderr(self, data: bytes) -> None:
        self._stderr = (self._stderr + data)[-STDERR_KEPT:]
