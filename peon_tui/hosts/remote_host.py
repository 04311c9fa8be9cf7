"""A host's API that outlasts its links: it reconnects, catches up, and repeats lost calls."""

import asyncio
import contextlib
import itertools
import logging
import re
import time
from collections.abc import AsyncGenerator, Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, cast

from peon_tui.api import Api
from peon_tui.api.command_ids import command_id, current_command_id
from peon_tui.api.events import Unsubscribe
from peon_tui.api.hosts import HostState
from peon_tui.api.wire.operations import Operation, api_of
from peon_tui.config import ConfigError, HostTable
from peon_tui.domain.basics import Disconnected, PeonError, new_id
from peon_tui.domain.events import Commit
from peon_tui.domain.host_hints import name_host_in
from peon_tui.domain.query_results import LogPosition
from peon_tui.hosts.connection import HostConnection, NeedsInstall, open_connection
from peon_tui.hosts.turn_stream import run_turn
from peon_tui.tasks import Tasks

log = logging.getLogger(__name__)

RETRY_SECONDS: tuple[float, ...] = (0, 1, 2, 4, 8, 15, 30, 60)
"""The waits between attempts. The last is repeated."""
STEADY_SECONDS = 10
"""A link that has lasted this long starts the waits afresh."""
_REFUSED_LOGIN = re.compile("Permission denied|Host key verification failed|Too many auth")
"""Trying again soon would not help, and may get the user's address banned."""
_STOPS = ("turns.interrupt", "turns.stop", "turns.unqueue")
"""They come from Ctrl+C or a timeout, so they never wait for a host that is away."""


class Unreachable(Disconnected):
    """A call was not made, because its host has no link."""


class RemoteHost:
    """One host. `api` is its API, with its own paths. Call `start` first, and `close` last."""

    def __init__(self, table: HostTable, patience: float = 0) -> None:
        """`patience` is how many seconds a call waits for the host to come back.

        It is for a command, which keeps the terminal, so ssh may go on asking there.
        """
        self._patience = patience
        self.table, self.name, self.state = table, table.name, HostState(table.name)
        self.api = cast(Api, api_of(self._method))
        self.on_change: Callable[[HostState], object] = lambda _: None
        self._tasks = Tasks()
        self._linked: Api | None = None
        self._position: LogPosition | None = None
        self._changed = asyncio.Event()
        self._commit_listeners: list[Callable[[Commit], object]] = []
        self._subscriptions: dict[tuple[Operation, Callable[..., object]], Unsubscribe] = {}

    def start(self, *, may_ask: bool = False) -> None:
        """Begin to connect, and keep at it. With `may_ask`, the first try may use the terminal."""
        self.update(link="connecting")
        self._tasks.spawn(self._stay_connected(may_ask))

    async def connect(self, *, may_ask: bool) -> None:
        """Try now, unless there is a link, and wait for the outcome. Raises `Unreachable`."""
        if self._linked is None:
            await self._tasks.cancel()
            self.start(may_ask=may_ask)
            await self._link()

    async def close(self) -> None:
        await self._tasks.cancel()
        self.update(link="unreachable", cause="The link has been closed.")

    def update(self, **changes: Any) -> None:
        self.state = replace(self.state, **changes)
        self._changed.set()
        self._changed = asyncio.Event()
        self.on_change(self.state)

    async def call_until_answered(self, operation: Operation, arguments: dict[str, Any]) -> Any:
        """Make a call once, however long the host stays away."""
        with command_id(new_id()):
            while True:
                with contextlib.suppress(Unreachable):
                    return await self._call(operation, **arguments)
                await self._changed.wait()

    async def _stay_connected(self, may_ask: bool) -> None:
        failures = 0
        while True:
            try:
                async with open_connection(self.table, may_ask=may_ask) as connection:
                    began = time.monotonic()
                    cause = await self._use(connection)
                    failures *= time.monotonic() - began < STEADY_SECONDS
                    self.update(link="unreachable", cause=cause)
            except Disconnected as error:
                self.update(link="unreachable", cause=str(error))
                if isinstance(error, NeedsInstall) or _REFUSED_LOGIN.search(str(error)):
                    failures += len(RETRY_SECONDS)
            await asyncio.sleep(RETRY_SECONDS[min(failures, len(RETRY_SECONDS) - 1)])
            failures, may_ask = failures + 1, may_ask and bool(self._patience)

    async def _use(self, connection: HostConnection) -> str:
        """Offer the link to callers until it is lost, and say why it was."""
        api, work = connection.api, Tasks()
        following = work.spawn(self._follow(api))
        lost = work.spawn(connection.lost())
        try:
            await asyncio.wait([following, lost], return_when=asyncio.FIRST_COMPLETED)
            return following.result() if following.done() and following.result() else await lost
        finally:
            if self._linked:
                self._linked, self.state = None, replace(self.state, lost_at=time.time())
            await work.cancel()

    async def _follow(self, api: Api) -> str:
        """Go on from the last position. Returns what went wrong, unless the link just ended."""
        try:
            end = await api.events.position()
            # A shorter log is another store's, as in a container that has been made anew.
            if self._position is None or self._position.number > end.number:
                self._position = end
            for operation, listener in self._subscriptions:
                self._subscriptions[operation, listener] = operation.of(api)(listener)
            self._linked = api
            self.update(link="connected", cause="", lost_at=None)
            async with contextlib.aclosing(api.events.follow(self._position)) as pages:
                async for page in pages:
                    self._position = page.position
                    for commit, hear in itertools.product(page.commits, self._commit_listeners):
                        try:
                            hear(commit)
                        except Exception:
                            log.exception("A listener failed")
        except Disconnected as error:
            # With a cause, the reply could not be read, and the link is still open.
            return str(error) if error.__cause__ else ""
        except (PeonError, ConfigError) as error:
            return str(error)[:300]
        return "It stopped sending its events."

    async def _link(self, other_than: Api | None = None) -> Api:
        """Return the link, after any first attempt that is under way. Raises `Unreachable`."""
        while self.state.link != "unreachable":
            if self._linked and self._linked is not other_than:
                return self._linked
            await self._changed.wait()
        raise Unreachable(f"{self.name} is unreachable. {self.state.cause}")

    async def _link_within(self, seconds: float, other_than: Api | None = None) -> Api:
        """Return the link, once the host is back. Raises `Unreachable`."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not self._linked or self._linked is other_than:
                    await self._changed.wait()
                return self._linked
        raise Unreachable(f"{self.name} did not come back. {self.state.cause}")

    async def _next_reconnection(self) -> None:
        """Wait until the link has been lost, and the host is back. Raises `Unreachable`."""
        link = self._linked
        while link and self._linked is link:
            await self._changed.wait()
        await self._link_within(self._patience or STEADY_SECONDS)

    def _method(self, operation: Operation) -> Callable[..., Any]:
        if operation.name == "turns.run":
            return partial(run_turn, self.api, self._next_reconnection)
        shapes: dict[str, Callable[..., Any]] = {
            "call": self._call,
            "stream": self._stream,
            "subscription": self._subscribe,
            "hint": self._hint,
        }
        return partial(shapes[operation.shape], operation)

    async def _call(self, operation: Operation, /, *args: object, **kwargs: object) -> Any:
        """Make a call. If the link drops and comes back in time, make it again."""
        patience = 0 if operation.name in _STOPS else self._patience
        api, note = await (self._link_within(patience) if patience else self._link()), ""
        with command_id(current_command_id() or new_id()):
            while True:
                try:
                    with self._explaining(note):
                        return await operation.of(api)(*args, **kwargs)
                except Disconnected as error:
                    if error.__cause__:
                        raise
                api = await (self._link_within(patience, api) if patience else self._next_link(api))
                note = f"\nThe link to {self.name} dropped meanwhile, so it may be done already."

    @contextlib.contextmanager
    def _explaining(self, note: str = "") -> Iterator[None]:
        """Name the host in the commands that its refusal suggests, and add the note."""
        try:
            yield
        except (PeonError, ConfigError) as refusal:
            refusal.args = (name_host_in(str(refusal), self.name) + note,)
            raise

    async def _next_link(self, lost: Api) -> Api:
        with contextlib.suppress(Unreachable):
            return await self._link(other_than=lost)
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._changed.wait(), STEADY_SECONDS)
        if self._linked is None or self._linked is lost:
            raise Unreachable(self._cut_short())
        return self._linked

    async def _stream(
        self, operation: Operation, /, *args: object, **kwargs: object
    ) -> AsyncGenerator[Any, None]:
        api = await self._link()
        try:
            with self._explaining():
                async with contextlib.aclosing(operation.of(api)(*args, **kwargs)) as items:
                    async for item in items:
                        yield item
        except Disconnected as error:
            raise Disconnected(self._cut_short()) from error

    def _cut_short(self) -> str:
        return f"The link to {self.name} was lost before this had finished. Turns go on there."

    def _subscribe(self, operation: Operation, /, listener: Callable[..., object]) -> Unsubscribe:
        if operation.name == "events.subscribe":
            self._commit_listeners.append(listener)
            return partial(self._commit_listeners.remove, listener)
        key, api = (operation, partial(listener)), self._linked
        self._subscriptions[key] = operation.of(api)(key[1]) if api else lambda: None
        return lambda: self._subscriptions.pop(key, lambda: None)()

    def _hint(self, operation: Operation, /, *args: object, **kwargs: object) -> None:
        if self._linked:
            operation.of(self._linked)(*args, **kwargs)
