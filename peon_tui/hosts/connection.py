"""One link to a host: the program that carries it, and the reason for which it ended."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from peon_tui import __version__
from peon_tui.api import Api
from peon_tui.api.wire.client import connect
from peon_tui.api.wire.frames import VersionMismatch
from peon_tui.config import HostTable
from peon_tui.domain.basics import Disconnected
from peon_tui.hosts.program import Program, start_program
from peon_tui.hosts.ssh import serve_command

HANDSHAKE_SECONDS = 30
"""How long a host may take to answer, unless the user may be typing a passphrase."""
_NOT_FOUND = 127
_WITHOUT_SERVE = "peon: serve is not a folder"
"""How peon 0.1.0 refuses `peon serve`."""


class NeedsInstall(Disconnected):
    """The host has no peon, or another version, so trying again soon would not help."""

    def __init__(self, host: HostTable, problem: str) -> None:
        super().__init__(f"{problem} `peon doctor --host {host.name}` says how to install it.")
        self.problem = problem


class HostConnection:
    """A running `peon serve`. Make one with `open_connection`."""

    def __init__(self, api: Api, lost: asyncio.Task[str], program: Program) -> None:
        self.api, self._lost, self._program = api, lost, program

    async def lost(self) -> str:
        """Wait until the link has ended, and say why."""
        reason = await asyncio.shield(self._lost)
        return await self._program.last_words() or reason


@contextlib.asynccontextmanager
async def open_connection(host: HostTable, *, may_ask: bool) -> AsyncIterator[HostConnection]:
    """Start the host's server. With `may_ask`, ssh may use the terminal. Raises `Disconnected`."""
    async with contextlib.AsyncExitStack() as stack:
        command = serve_command(host, may_ask=may_ask)
        program = await stack.enter_async_context(start_program(command, may_ask=may_ask))
        link = connect(program.reader, program.writer, heartbeat=True)
        try:
            async with asyncio.timeout(None if may_ask else HANDSHAKE_SECONDS):
                api, lost = await stack.enter_async_context(link)
        except TimeoutError:
            raise Disconnected(f"It did not answer within {HANDSHAKE_SECONDS} seconds.") from None
        except VersionMismatch as error:
            raise NeedsInstall(host, f"It has peon {error.theirs}, not {__version__}.") from error
        except Disconnected as error:
            words = await program.last_words()
            if program.process.returncode == _NOT_FOUND:
                raise NeedsInstall(host, "peon was not found there.") from error
            if words.startswith(_WITHOUT_SERVE):
                raise NeedsInstall(host, f"It has peon 0.1.0, not {__version__}.") from error
            raise Disconnected(words or str(error)) from error
        program.errors = b""  # what the login printed explains no later failure
        yield HostConnection(api, lost, program)
