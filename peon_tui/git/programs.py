"""Runs a program without blocking the loop.

A program gets a session of its own, so it cannot draw on the terminal or wait for an answer there,
and cancelling the call ends it with its children. An *attached* program shares peon's terminal
instead, for hooks, signing keys and credentials that ask: the screen must step aside first.
"""

import asyncio
import os
import signal
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import cast

from peon_tui.git.errors import FolderError
from peon_tui.processes.spawn import spawn
from peon_tui.processes.watchdog import ProcessTree

_STDOUT, _STDERR = 1, 2
_LINGER_SECONDS = 1.0

_tree: ContextVar[ProcessTree | None] = ContextVar("family", default=None)


@contextmanager
def started_in(family: ProcessTree) -> Iterator[None]:
    """The programs that this task starts meanwhile, and their hooks, end if peon dies."""
    token = _tree.set(family)
    try:
        yield
    finally:
        _tree.reset(token)


@dataclass(frozen=True)
class ProgramResult:
    status: int
    stdout: bytes
    stderr: bytes

    @property
    def complaint(self) -> str:
        """The end of what a failed program said."""
        said = (self.stderr or self.stdout).decode(errors="replace").strip()
        return said[-2000:] or f"exit status {self.status}"


class _Collector(asyncio.SubprocessProtocol):
    def __init__(self, attached: bool) -> None:
        self.output = {_STDOUT: bytearray(), _STDERR: bytearray()}
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()
        self._attached = attached

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.output[fd] += data
        if self._attached and fd == _STDERR:
            with suppress(OSError):
                os.write(_STDERR, data)

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


async def run_program(
    argv: Sequence[str | Path],
    cwd: Path,
    env: Mapping[str, str],
    *,
    stdin: bytes | None = None,
    attached: bool = False,
) -> ProgramResult:
    collector = _Collector(attached)
    if family := _tree.get():
        env = {**env, **family.environment}
    try:
        transport = await spawn(
            collector,
            argv,
            cwd=cwd,
            env=env,
            stdin=PIPE if stdin is not None else None if attached else DEVNULL,
            start_new_session=not attached,
        )
    except OSError as error:
        if not cwd.is_dir():
            raise FolderError(f"The folder {cwd} no longer exists.") from error
        raise FolderError(
            f"{argv[0]} could not be run ({error.strerror}). Is it installed and on PATH?"
        ) from error
    try:
        if stdin is not None:
            pipe = cast(asyncio.WriteTransport, transport.get_pipe_transport(0))
            pipe.write(stdin)
            pipe.write_eof()
        await collector.exited.wait()
        # A daemon that the program left behind (ssh's control master) holds the pipes for ever.
        with suppress(TimeoutError):
            await asyncio.wait_for(collector.drained.wait(), _LINGER_SECONDS)
    except asyncio.CancelledError:
        # SIGTERM first, on which git removes its lock files. macOS refuses to signal a group
        # that holds only zombies.
        with suppress(ProcessLookupError, PermissionError, TimeoutError):
            (os.kill if attached else os.killpg)(transport.get_pid(), signal.SIGTERM)
            await asyncio.wait_for(collector.exited.wait(), _LINGER_SECONDS)
        raise
    finally:
        transport.close()
    status = cast(int, transport.get_returncode())
    return ProgramResult(status, bytes(collector.output[_STDOUT]), bytes(collector.output[_STDERR]))
