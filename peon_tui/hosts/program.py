"""Runs ssh, or a host's own command, with a socket for its input and output.

It needs no watchdog. If peon dies the socket closes, which ends the program at the far end.
"""

import asyncio
import contextlib
import os
import shutil
import signal
import socket
from collections.abc import AsyncIterator
from dataclasses import dataclass

from peon_tui.domain.basics import Disconnected
from peon_tui.domain.safe_text import one_line

EXIT_SECONDS = 1
KILL_SECONDS = 5
_KEPT_ERROR_BYTES = 2_000
# The program shares the terminal, where Ctrl+C is meant for the turn and must leave the link up.
_IGNORING_INTERRUPTS = ("/bin/sh", "-c", 'trap "" INT; exec "$@"', "sh")
# BatchMode does not reach a jump host's ssh, which would ask on the desktop at every retry.
_NO_DIALOGS = {"SSH_ASKPASS_REQUIRE": "never"}


@dataclass
class Program:
    """A running program, and the end of what it has printed to stderr."""

    process: asyncio.subprocess.Process
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    stderr: asyncio.StreamReader
    leads_group: bool
    errors: bytes = b""

    def __post_init__(self) -> None:
        self._reading = asyncio.create_task(self._read_errors())

    async def _read_errors(self) -> None:
        while data := await self.stderr.read(1 << 16):
            self.errors = (self.errors + data)[-_KEPT_ERROR_BYTES:]

    async def last_words(self) -> str:
        """Give its last line, if it is about to exit with a failure."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(EXIT_SECONDS):
                await self.process.wait()
                await asyncio.wait([self._reading])
        lines = self.errors.decode(errors="replace").strip().splitlines()
        return one_line(lines[-1])[:300] if lines and self.process.returncode else ""

    async def end(self) -> None:
        """Hang up on it. SIGTERM would make a `peon serve` stop its turns."""
        self._reading.cancel()
        self.writer.transport.abort()
        for number in (signal.SIGHUP, signal.SIGKILL):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                if self.leads_group and self.process.returncode is None:
                    os.killpg(self.process.pid, number)
                else:
                    self.process.send_signal(number)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.process.wait(), KILL_SECONDS)


@contextlib.asynccontextmanager
async def start_program(command: list[str], *, may_ask: bool) -> AsyncIterator[Program]:
    """Start a program. With `may_ask`, it can use the terminal. Raises `Disconnected`."""
    if not shutil.which(command[0]):
        raise Disconnected(f"`{command[0]}` was not found on this machine.")
    (near, far), (near_errors, far_errors) = socket.socketpair(), socket.socketpair()
    async with contextlib.AsyncExitStack() as stack:
        with far, far_errors:
            reader, writer = await asyncio.open_connection(sock=near)
            stack.callback(writer.transport.abort)
            stderr, unused = await asyncio.open_connection(sock=near_errors)
            stack.callback(unused.close)
            try:
                process = await asyncio.create_subprocess_exec(
                    *_IGNORING_INTERRUPTS * may_ask,
                    *command,
                    stdin=far.fileno(),
                    stdout=far.fileno(),
                    stderr=far_errors.fileno(),
                    start_new_session=not may_ask,
                    env=None if may_ask else os.environ | _NO_DIALOGS,
                )
            except OSError as error:
                raise Disconnected(f"`{command[0]}` cannot be run: {error.strerror}.") from error
        # An ssh that is still connecting would leave its jump host's ssh behind.
        program = Program(process, reader, writer, stderr, command[0] == "ssh" and not may_ask)
        stack.push_async_callback(program.end)
        yield program
