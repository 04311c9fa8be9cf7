"""Runs a short command, such as git, and collects its output.

Cancelling the call ends the program with its children. An *attached* program shares peon's
terminal, for hooks, signing keys and credentials that ask: the screen must release it first.
"""

import asyncio
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE

from peon_tui.git.errors import FolderError
from peon_tui.processes.child import ChildProcess
from peon_tui.processes.watchdog import ProcessTree

_tree: ContextVar[ProcessTree | None] = ContextVar("tree", default=None)


@contextmanager
def started_in(tree: ProcessTree) -> Iterator[None]:
    """Make the programs that this task starts meanwhile, and their hooks, members of `tree` too."""
    token = _tree.set(tree)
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
    def error_text(self) -> str:
        """The end of a failed program's output."""
        said = (self.stderr or self.stdout).decode(errors="replace").strip()
        return said[-2000:] or f"exit status {self.status}"


async def run_program(
    argv: Sequence[str | Path],
    cwd: Path,
    env: Mapping[str, str],
    *,
    stdin: bytes | None = None,
    attached: bool = False,
) -> ProgramResult:
    stdout, stderr = bytearray(), bytearray()

    def on_errors(data: bytes) -> None:
        stderr.extend(data)
        if attached:
            with suppress(OSError):
                os.write(2, data)

    if tree := _tree.get():
        env = {**env, **tree.environment}
    child = ChildProcess(stdout.extend, on_errors, attached=attached, brief=True)
    no_input = None if attached else DEVNULL
    try:
        await child.start(argv, cwd, env, no_input if stdin is None else PIPE)
    except OSError as error:
        if not cwd.is_dir():
            raise FolderError(f"The folder {cwd} no longer exists.") from error
        raise FolderError(
            f"{argv[0]} could not be run ({error.strerror}). Is it installed and on PATH?"
        ) from error
    try:
        child.write(stdin or b"")
        child.close_input()
        status = await asyncio.shield(child.ended)
    except asyncio.CancelledError:
        await child.terminate()  # on SIGTERM, git removes the lock files that it has noted
        raise
    child.release()
    return ProgramResult(status, bytes(stdout), bytes(stderr))
