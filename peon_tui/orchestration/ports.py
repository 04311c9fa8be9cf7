"""Gives each worktree ten ports that no other has."""

import errno
import socket
import sys
from collections.abc import Callable, Collection
from contextlib import AbstractAsyncContextManager

from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import AssignPort
from peon_tui.domain.shell_runs import CHECKOUT_PORT, PORTS_EACH
from peon_tui.domain.state import Thread
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.store.store import Store

HoldByName = Callable[[str], AbstractAsyncContextManager[object]]
"""Takes a lock that works across processes."""

_EPHEMERAL = 32_760
"""From about here on, the system gives ports to outgoing connections."""
_REFUSED_BY_BROWSERS = (4190, 5060, 6000, 10080)


class Ports:
    def __init__(self, engine: OrchestrationEngine, store: Store, hold: HoldByName) -> None:
        self._engine, self._store, self._hold = engine, store, hold

    async def assign(self, thread: Thread) -> Thread:
        """Return the thread, after giving it ports if it has a worktree without any."""
        if thread.port or not thread.worktree:
            return thread
        async with self._hold("ports"):
            port = free_ports({CHECKOUT_PORT, *await self._store.ports()})
            await self._engine.dispatch(AssignPort(thread_id=thread.id, port=port))
        return await self._engine.existing_thread(thread.id)

    async def spare(self) -> int:
        """Find ports for a server outside any worktree. Another project's may have the usual."""
        return free_ports(await self._store.ports())


def free_ports(taken: Collection[int]) -> int:
    """Find the first of ten ports that are not taken, and that no program is using."""
    for first in range(CHECKOUT_PORT, _EPHEMERAL, PORTS_EACH):
        usable = first not in taken and first not in _REFUSED_BY_BROWSERS
        if usable and not any(map(_is_in_use, range(first, first + PORTS_EACH))):
            return first
    raise PeonError("No ten ports are free. Remove the worktrees that you no longer need.")


def _is_in_use(port: int) -> bool:
    for family, host in ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")):
        try:
            with socket.socket(family) as probe:
                # Or the closed connections of a server that has just stopped would count.
                # On other systems this option would also hide a server on all addresses.
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, sys.platform == "linux")
                probe.bind((host, port))
        except OSError as error:
            # Any other error is of a sandbox, or of a machine without IPv6.
            if error.errno == errno.EADDRINUSE:
                return True
    return False
