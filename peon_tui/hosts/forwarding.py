"""Makes a server on a host reachable from this machine's browser, through ssh."""

import contextlib
import socket
import tempfile
from urllib.parse import urlsplit

from peon_tui.config import HostTable
from peon_tui.domain.basics import PeonError
from peon_tui.hosts import ssh
from peon_tui.hosts.program import Program, start_program


class Forwards:
    """The ports that are forwarded. Each is open on loopback only, and until `close`."""

    def __init__(self) -> None:
        self._stack = contextlib.AsyncExitStack()
        self._open: dict[tuple[str, int], tuple[int, Program]] = {}

    async def forward(self, host: HostTable, url: str) -> str:
        """Forward the port of an address on the host, and return the address to open here."""
        try:
            parts = urlsplit(url)
            port = parts.port if parts.scheme in ("http", "https") else None
        except ValueError:
            port = None
        if not port:
            raise PeonError("That is not a web address with a port.")
        known = self._open.get((host.name, port))
        if known is None or known[1].process.returncode is not None:
            known = self._open[host.name, port] = await self._start(host, port)
        return parts._replace(netloc=f"127.0.0.1:{known[0]}").geturl()

    async def close(self) -> None:
        await self._stack.aclose()

    async def _start(self, host: HostTable, port: int) -> tuple[int, Program]:
        async with contextlib.AsyncExitStack() as stack:
            # A socket's path must be short, which one under TMPDIR may not be.
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="peon-", dir="/tmp"))
            command = ssh.carrier_command(host, control := f"{folder}/ssh")
            carrier = await stack.enter_async_context(start_program(command, may_ask=True))
            if not await carrier.reader.read(1):
                raise PeonError(f"Port {port} could not be forwarded. {await carrier.last_words()}")
            with socket.create_server(("127.0.0.1", 0)) as free:
                local: int = free.getsockname()[1]
            command = ssh.forward_command(control, local, port)
            async with start_program(command, may_ask=False) as adding:
                if await adding.process.wait():
                    words = await adding.last_words()
                    raise PeonError(f"Port {port} could not be forwarded. {words}")
            self._stack.push_async_exit(stack.pop_all())
        return local, carrier
