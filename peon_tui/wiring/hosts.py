"""Gives the command line the API of another host, or of all hosts together."""

import contextlib
import os
from collections.abc import AsyncGenerator, AsyncIterator

from peon_tui.api import Api
from peon_tui.api.doctor import Finding
from peon_tui.config import THREAD_VARIABLE, Config, ConfigError
from peon_tui.hosts.doctor import examine_host
from peon_tui.hosts.remote_host import RemoteHost
from peon_tui.hosts.router import Router


@contextlib.asynccontextmanager
async def open_host(
    config: Config, name: str, *, may_ask: bool = True
) -> AsyncIterator[RemoteHost]:
    """Connect to a host, with any question of ssh's on the terminal. Raises `Unreachable`."""
    table = config.host(name)
    if os.environ.get(THREAD_VARIABLE):
        # The host would take the agent for the user, and hold it to none of its thread's limits.
        raise ConfigError("An agent cannot use peon on another host.")
    host = RemoteHost(table)
    try:
        await host.connect(may_ask=may_ask and _has_terminal())
        yield host
    finally:
        await host.close()


@contextlib.asynccontextmanager
async def join_hosts(
    config: Config, local: Api, connected: RemoteHost | None = None
) -> AsyncIterator[Api]:
    """Join every host to the local API. They connect in the background, and ask nothing."""
    hosts = {name: RemoteHost(table) for name, table in config.hosts.items()}
    if os.environ.get(THREAD_VARIABLE):
        hosts = {}
    if connected:
        hosts[connected.name] = connected
    router = Router(local, hosts.values())
    try:
        for host in hosts.values():
            if host is not connected:
                host.start()
        yield router.api
    finally:
        await router.close()


def findings_of_host(config: Config, name: str) -> AsyncGenerator[Finding, None]:
    """Check the way to a host, and all that `Api.doctor` checks there."""
    return examine_host(config.host(name), may_ask=_has_terminal())


def _has_terminal() -> bool:
    return os.isatty(0) or os.isatty(2)
