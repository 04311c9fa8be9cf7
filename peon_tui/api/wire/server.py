"""Answers the frames of one client with an `Api`."""

import asyncio
import contextlib
import logging
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from peon_tui.api import Api
from peon_tui.api.command_ids import command_id
from peon_tui.api.wire.frames import STREAM_WINDOW, STREAM_WINDOW_BYTES, Frame, Link
from peon_tui.api.wire.operations import Operation, dump, dump_error, load, operations_of
from peon_tui.config import ConfigError
from peon_tui.domain.basics import Disconnected, PeonError
from peon_tui.domain.query_results import LogPage
from peon_tui.tasks import Tasks

log = logging.getLogger(__name__)

PATIENCE_BEATS = 24
"""How many heartbeats a client may miss."""
CATCH_UP_SECONDS = 2
"""How long a result waits for a client that follows the log to be sent the call's commits."""
_FINISHED_WITHOUT_CLIENT = ("forks.fork",)
"""Cancelled, it would delete the thread that a repeat on the next link has just returned."""


async def serve(api: Api, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Serve until the link closes, and then cancel the calls that are under way. Turns go on.

    Raises `Disconnected` only if the handshake fails.
    """
    server = _Server(api, link := Link(reader, writer))

    async def answer_heartbeats() -> None:
        await link.heard_heartbeat.wait()
        await link.keep_alive(PATIENCE_BEATS)

    (beating := Tasks()).spawn(answer_heartbeats())
    try:
        await link.shake_hands()
        with contextlib.suppress(Disconnected):
            while True:
                server.take(await link.receive())
    finally:
        link.close()
        beating.abandon()
        await server.close()


class _Window:
    """The sizes of a stream's items that have been sent, and that the client has yet to take."""

    def __init__(self) -> None:
        self.sizes: deque[int] = deque()
        self._released = asyncio.Event()

    async def wait_for_room(self) -> None:
        while len(self.sizes) >= STREAM_WINDOW or sum(self.sizes) >= STREAM_WINDOW_BYTES:
            self._released.clear()
            await self._released.wait()

    def release(self, count: object) -> None:
        for _ in range(min(count if isinstance(count, int) else 1, len(self.sizes))):
            self.sizes.popleft()
        self._released.set()


class _Server:
    def __init__(self, api: Api, link: Link) -> None:
        self._api, self._link, self._tasks = api, link, Tasks()
        self._cancels: dict[int, Callable[[], object]] = {}
        self._lasting: set[int] = set()
        self._windows: dict[int, _Window] = {}
        self._followed: dict[int, int] = {}
        """How far each stream of the log has been sent."""
        self._page_sent = asyncio.Event()

    def take(self, frame: Frame) -> None:
        if frame.kind == "call" and frame.id not in self._cancels:
            with self._reporting(frame):
                self._begin(frame)
        elif frame.kind == "more":
            if window := self._windows.get(frame.id):
                window.release(frame.body)
        elif frame.kind == "cancel":
            if cancel := self._cancels.pop(frame.id, None):
                cancel()
        else:
            raise Disconnected("The client sent a frame out of turn.")

    async def close(self) -> None:
        while self._cancels:
            id, cancel = self._cancels.popitem()
            if id not in self._lasting:
                cancel()
        await self._tasks.finish()

    def _begin(self, frame: Frame) -> None:
        topic, _, name = frame.operation.partition(".")
        if (operation := operations_of(topic).get(name)) is None:
            raise PeonError(f"There is no operation {frame.operation!a}.")
        method = partial(operation.of(self._api), **_arguments(operation, frame))
        if operation.shape == "hint":
            method()
        elif operation.shape == "subscription":
            self._cancels[frame.id] = method(listener=partial(self._notify, frame.id, operation))
        else:
            task = self._tasks.spawn(self._run(frame, operation, method))
            if operation.output is LogPage and self._link.heard_heartbeat.is_set():
                self._followed[frame.id] = method.keywords["after"].number
                task.add_done_callback(lambda _: self._followed.pop(frame.id, None))
            task.add_done_callback(lambda _: self._cancels.pop(frame.id, None))
            self._cancels[frame.id] = task.cancel
            if operation.name in _FINISHED_WITHOUT_CLIENT:
                self._lasting.add(frame.id)

    async def _run(self, frame: Frame, operation: Operation, method: Callable[[], Any]) -> None:
        with self._reporting(frame), command_id(frame.command_id):
            result = None
            if operation.shape == "call":
                result = dump(operation.output, await method())
                await self._send_commits_first()
            else:
                await self._stream(frame.id, operation, method())
            await self._link.drain()
            self._link.send(Frame(kind="result", id=frame.id, body=result))

    async def _send_commits_first(self) -> None:
        """Wait until a client that follows the log has all of it, as a local listener would."""
        if self._followed:
            end = (await self._api.events.position()).number
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(CATCH_UP_SECONDS):
                    while min(self._followed.values(), default=end) < end:
                        self._page_sent.clear()
                        await self._page_sent.wait()

    async def _stream(self, id: int, operation: Operation, items: Any) -> None:
        window = self._windows[id] = _Window()
        try:
            async for item in items:
                await window.wait_for_room()
                await self._link.drain()
                frame = Frame(kind="item", id=id, body=dump(operation.output, item))
                window.sizes.append(self._link.send(frame))
                if id in self._followed:
                    self._followed[id] = item.position.number
                    self._page_sent.set()
        finally:
            del self._windows[id]
            await items.aclose()

    def _notify(self, id: int, operation: Operation, *arguments: object) -> None:
        try:
            self._link.send(Frame(kind="item", id=id, body=dump(operation.output, arguments)))
        except PeonError:
            self._link.close()  # a listener that missed something must not seem up to date

    @contextlib.contextmanager
    def _reporting(self, frame: Frame) -> Iterator[None]:
        try:
            yield
        except (PeonError, ConfigError) as refusal:
            self._link.send(Frame(kind="error", id=frame.id, body=dump_error(refusal)))
        except Exception as fault:
            log.exception("An operation failed")
            text = f"That failed, through a fault in peon ({type(fault).__name__}). See peon.log."
            self._link.send(Frame(kind="error", id=frame.id, body=dump_error(PeonError(text))))


def _arguments(operation: Operation, frame: Frame) -> dict[str, Any]:
    given = frame.body or {}
    try:
        arguments = {name: load(operation.parameters[name], given[name]) for name in given}
        listener = {"listener": None} if operation.shape == "subscription" else {}
        operation.signature.bind(None, **arguments, **listener)
    except (ValueError, LookupError, TypeError) as error:
        raise PeonError(f"The arguments of {operation.name} are wrong: {error}") from error
    return arguments
