"""Checks the whole way to a host, and then has the host check itself."""

import shlex
import time
from collections.abc import AsyncGenerator

from peon_tui.api.doctor import Finding
from peon_tui.config import HostTable
from peon_tui.domain.basics import PeonError
from peon_tui.hosts.connection import NeedsInstall, open_connection
from peon_tui.hosts.install import install_command


async def examine_host(host: HostTable, *, may_ask: bool) -> AsyncGenerator[Finding, None]:
    """Stream a finding for the link, and then the host's own for its store, git and agents."""
    way = f"ssh {host.ssh}" if host.ssh else shlex.join(host.command)
    try:
        async with open_connection(host, may_ask=may_ask) as connection:
            await connection.api.events.position()  # the first call waits for the server's start
            began = time.monotonic()
            await connection.api.events.position()
            trip = f"{1000 * (time.monotonic() - began):.0f} ms there and back"
            yield Finding("well", "link", f"{way} · the same version of peon · {trip}")
            async for finding in connection.api.doctor.examine():
                yield finding
    except NeedsInstall as error:
        yield Finding("well", "link", way)
        remedy = (
            f"With uv there, run this here:\n{install_command(host)}\n"
            "It goes to ~/.local/bin, which must be on the PATH there."
        )
        yield Finding("broken", "peon", f"{error.problem} {remedy}")
    except PeonError as error:
        yield Finding("broken", "link", f"{error}\nSee that `{way}` works by itself.")
