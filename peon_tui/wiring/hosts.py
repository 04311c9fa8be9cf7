"""Gives the command line the API of another host, or of all hosts together."""

import contextlib
import os
from collections.abc import AsyncGenerator, AsyncIterator, Callable

from peon_tui.api import Api
from peon_tui.api.doctor import Finding
from peon_tui.api.hosts import HostState
from peon_tui.config import THREAD_VARIABLE, Config, ConfigError
from peon_tui.hosts.doctor import examine_host
from peon_tui.hosts.remote_host import RemoteHost
from peon_tui.hosts.router import Router

COMMAND_PATIENCE_SECONDS = 300


@contextlib.asynccontextmanager
async def open_host(
    config: Config, name: str, *, may_ask: bool = True, tell: Callable[[str], object] | None = None
) -> AsyncIterator[RemoteHost]:
    """Connect to a host, with any question of ssh's on the terminal. Raises `Unreachable`.

    With `tell`, calls wait for a lost link to come back, and it is told of both.
    """
    table = config.host(name)
    if os.environ.get(THREAD_VARIABLE):
        # The host would take the agent for the user, and hold it to none of its thread's limits.
        raise ConfigError("An agent cannot use peon on another host.")
    host = RemoteHost(table, COMMAND_PATIENCE_SECONDS if tell else 0)
    try:
        await host.connect(may_ask=may_ask and _has_terminal())
        if tell:
            host.on_change = _link_reporter(tell)
        yield host
    finally:
        host.on_change = lambda _: None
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
    router = Router(config, local, hosts.values())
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


def _link_reporter(tell: Callable[[str], object]) -> Callable[[HostState], None]:
    linked = True

    def report(state: HostState) -> None:
        nonlocal linked
        if linked != (linked := state.link == "connected"):
            lost = f"Lost the link to {state.name}. Reconnecting… ({state.cause})"
            tell(f"{state.name} is back." if linked else lost)

    return report


def _has_terminal() -> bool:
    return os.isatty(0) or os.isatty(2)
