"""Gives the terminal to a shell or an editor on another host, and opens a server's page there."""

import asyncio
import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from textual.app import App

from peon_tui.api import Api
from peon_tui.api.hosts import hosts_of
from peon_tui.domain.basics import PeonError
from peon_tui.domain.host_paths import split_host
from peon_tui.ui.terminal.driver import release_terminal
from peon_tui.ui.text.links import is_web

_SSH_FAILED = 255
_LOOPBACK = re.compile(r"https?://(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):")


async def run_on_host(
    app: App[Any], api: Api, folder: str, script: str, variables: Mapping[str, str] | None = None
) -> int:
    """Run a script, or else the user's shell, in a host's folder, and return its exit status."""
    hosts = hosts_of(api)
    assert hosts, "only an API that joins hosts gives such folders"
    command = await hosts.terminal_command(folder, script, variables or {})
    async with release_terminal(app):
        status = await (await asyncio.create_subprocess_exec(*command)).wait()
    if status == _SSH_FAILED:
        raise PeonError(f"ssh could not reach {split_host(folder)[0]}.")
    return status


async def open_server(app: App[Any], api: Api, folder: str, url: str) -> None:
    """Open a command's address in the browser. A port on another host is forwarded first."""
    if not is_web(url):
        raise PeonError("That is not a web address.")
    if (hosts := hosts_of(api)) and split_host(folder)[0] and _LOOPBACK.match(url):
        async with release_terminal(app):
            url = await hosts.forward(folder, url)
        app.notify(f"Forwarded to {url}")
    app.run_worker(partial(app.open_url, url), thread=True)
