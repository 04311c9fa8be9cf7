"""Keeps what is typed for other hosts' threads in this machine's store, so no link can lose it."""

import asyncio
from collections import defaultdict
from collections.abc import Callable

from peon_tui.api import Api
from peon_tui.api.wire.operations import Operation
from peon_tui.config import ConfigError
from peon_tui.domain.basics import PeonError
from peon_tui.domain.draft import Draft
from peon_tui.domain.host_paths import on_host, split_host
from peon_tui.hosts.remote_host import RemoteHost
from peon_tui.hosts.routes import Arguments, for_host
from peon_tui.tasks import Tasks

LOCAL_PREFIX = "/@"
SEND_SECONDS = 3
"""How long the composer waits for a prompt to be confirmed, before it is left to go by itself."""


def local_scope(host: str, scope: str) -> str:
    """Name the local notes on a host's thread or project, as a folder that does not exist."""
    return LOCAL_PREFIX + on_host(host, split_host(scope)[1])


async def forget_drafts(local: Api, scope: str) -> None:
    """Erase what was typed for a thread that has been deleted."""
    # Nothing is kept for an id that no thread has.
    await local.drafts.adopt(scope, "deleted", seen=await local.drafts.load(scope), writer="")


class Outbox:
    """Sends each prompt once and in order, even if the link drops while it is on its way."""

    def __init__(self, local: Api, tasks: Tasks, on_unsent: Callable[[str], object]) -> None:
        self._local, self._tasks, self._on_unsent = local, tasks, on_unsent
        self._in_order: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def send(self, host: RemoteHost, operation: Operation, arguments: Arguments) -> None:
        """Send a prompt. While the host is known to be away it is refused, and stays a draft."""
        if host.state.link == "unreachable":
            raise PeonError(f"{host.name} is unreachable. Your prompt is kept: send it later.")
        sending = self._tasks.spawn(self._deliver(host, operation, for_host(arguments)))
        await asyncio.wait([sending], timeout=SEND_SECONDS)
        if sending.done():
            if refusal := sending.result():
                raise refusal
            return
        host.update(waiting_prompts=host.state.waiting_prompts + 1)
        self._tasks.spawn(self._report(host, sending))
        # It may have arrived, so it cannot go back to the composer. The history outlasts a window.
        prompt, setup = arguments["prompt"], arguments.get("setup")
        scope = local_scope(host.name, setup.project if setup else arguments["thread_id"])
        await self._local.drafts.keep_unsent(scope, Draft.recalled(prompt.text, prompt.images))

    async def _deliver(
        self, host: RemoteHost, operation: Operation, arguments: Arguments
    ) -> Exception | None:
        async with self._in_order[host.name]:
            try:
                await host.call_until_answered(operation, arguments)
            except (PeonError, ConfigError) as refusal:
                return refusal
        return None

    async def _report(self, host: RemoteHost, sending: asyncio.Task[Exception | None]) -> None:
        refusal = await sending
        host.update(waiting_prompts=host.state.waiting_prompts - 1)
        if refusal:
            self._on_unsent(f"{host.name} refused a prompt, which is in the history. {refusal}")
