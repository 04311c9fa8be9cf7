"""An `Api` whose operations run at the other end of a link.

What the server sends is outside text. It is bounded, checked against the operation's types, and
reaches only the caller that asked for it.
"""

import asyncio
import contextlib
import itertools
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, cast

from peon_tui.api import Api
from peon_tui.api.command_ids import current_command_id
from peon_tui.api.events import Unsubscribe
from peon_tui.api.wire.frames import (
    MAX_PARSED_BYTES,
    STREAM_WINDOW,
    STREAM_WINDOW_BYTES,
    Frame,
    Link,
)
from peon_tui.api.wire.operations import Operation, api_of, dump, load, load_error
from peon_tui.domain.basics import Disconnected, PeonError
from peon_tui.tasks import Tasks

log = logging.getLogger(__name__)

PATIENCE_BEATS = 4
"""How many heartbeats a server may miss."""
MAX_UNREAD_BYTES = MAX_PARSED_BYTES + 8 * STREAM_WINDOW_BYTES
"""How much may wait for all callers together, by `parsed_size`."""
MAX_UNANSWERED_CALLS = 2_000
"""A server's news leads to calls, which it could otherwise leave to pile up."""
_FLOODED = "The server sent more than it was asked for."


class Connection(NamedTuple):
    """A server's API, and the task that ends with the reason once the link is lost."""

    api: Api
    lost: asyncio.Task[str]


@contextlib.asynccontextmanager
async def connect(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, *, heartbeat: bool = False
) -> AsyncIterator[Connection]:
    """Shake hands with a server. Once the link is lost, every call raises `Disconnected`.

    With `heartbeat`, a link that hangs without closing counts as lost, at both ends.
    """
    with contextlib.closing(Link(reader, writer)) as link:
        await link.shake_hands(speaks_first=False)
        client = _Client(link)
        listening = asyncio.create_task(client.listen())
        beating = Tasks()
        if heartbeat:
            beating.spawn(link.keep_alive(PATIENCE_BEATS))
        try:
            yield Connection(cast(Api, api_of(client.method)), listening)
        finally:
            link.close()
            beating.abandon()
            await asyncio.wait([listening])


class _Replies:
    """The frames that wait for one caller. None follows them when the link is lost."""

    def __init__(self) -> None:
        self._queue: asyncio.Queue[tuple[Frame | None, int]] = asyncio.Queue()
        self.bytes = self._taken = self._taken_bytes = 0

    def empty(self) -> bool:
        return self._queue.empty()

    def put(self, frame: Frame, size: int) -> None:
        if self._queue.qsize() > STREAM_WINDOW:
            raise Disconnected(_FLOODED)
        self.bytes += size
        self._queue.put_nowait((frame, size))

    def end(self) -> None:
        self._queue.put_nowait((None, 0))

    async def get(self) -> Frame | None:
        frame, size = await self._queue.get()
        self.bytes -= size
        self._taken, self._taken_bytes = self._taken + 1, self._taken_bytes + size
        return frame

    def count_to_confirm(self) -> int:
        """Give the number of items taken, once they fill a quarter of the server's window."""
        if 4 * self._taken < STREAM_WINDOW and 4 * self._taken_bytes < STREAM_WINDOW_BYTES:
            return 0
        taken, self._taken, self._taken_bytes = self._taken, 0, 0
        return taken


class _Client:
    def __init__(self, link: Link) -> None:
        self._link, self._ids, self._lost = link, itertools.count(1), ""
        self._replies: dict[int, _Replies] = {}
        self._unanswered = 0
        self._listeners: dict[int, tuple[Operation, Callable[..., object]]] = {}

    def method(self, operation: Operation) -> object:
        shapes: dict[str, Callable[..., object]] = {
            "call": self._call,
            "stream": self._stream,
            "subscription": self._subscribe,
            "hint": self._hint,
        }
        return partial(shapes[operation.shape], operation)

    async def listen(self) -> str:
        try:
            while True:
                self._take(await self._link.receive())
        except Disconnected as error:
            self._lost = str(error)
        self._link.close()
        for replies in self._replies.values():
            replies.end()
        return self._lost

    def _take(self, frame: Frame) -> None:
        if replies := self._replies.get(frame.id):
            size = self._link.received_bytes
            if size + sum(each.bytes for each in self._replies.values()) > MAX_UNREAD_BYTES:
                raise Disconnected(_FLOODED)
            replies.put(frame, size)
        elif frame.id in self._listeners:
            operation, listener = self._listeners[frame.id]
            if frame.kind != "item":
                raise Disconnected(f"The server refused {operation.name}.")
            arguments = _value_in(frame, operation)
            try:
                listener(*arguments)
            except Exception:
                log.exception("A listener failed")

    async def _call(self, operation: Operation, /, *args: object, **kwargs: object) -> Any:
        if self._unanswered >= MAX_UNANSWERED_CALLS:
            raise PeonError("The host has left too many calls unanswered.")
        self._unanswered += 1
        try:
            await self._link.drain()
            with self._under_way(self._send(operation, args, kwargs)) as id:
                return _value_in(await self._reply(id), operation)
        finally:
            self._unanswered -= 1

    async def _stream(
        self, operation: Operation, /, *args: object, **kwargs: object
    ) -> AsyncGenerator[Any, None]:
        with self._under_way(self._send(operation, args, kwargs)) as id:
            replies = self._replies[id]
            while (frame := await self._reply(id)).kind != "result":
                yield _value_in(frame, operation)
                if taken := replies.count_to_confirm():
                    self._link.send(Frame(kind="more", id=id, body=taken))

    def _subscribe(self, operation: Operation, /, listener: Callable[..., object]) -> Unsubscribe:
        id = self._send(operation, (listener,), {})
        self._listeners[id] = operation, listener

        def unsubscribe() -> None:
            if self._listeners.pop(id, None):
                self._link.send(Frame(kind="cancel", id=id))

        return unsubscribe

    def _hint(self, operation: Operation, /, *args: object, **kwargs: object) -> None:
        self._send(operation, args, kwargs)

    def _send(self, operation: Operation, args: tuple[object, ...], kwargs: dict[str, Any]) -> int:
        given = operation.signature.bind(None, *args, **kwargs).arguments
        body = {n: dump(kind, given[n]) for n, kind in operation.parameters.items() if n in given}
        id, name, command_id = next(self._ids), operation.name, current_command_id()
        self._link.send(Frame(kind="call", id=id, operation=name, command_id=command_id, body=body))
        return id

    @contextlib.contextmanager
    def _under_way(self, id: int) -> Iterator[int]:
        """Collect a call's replies. If it is left before the last, the server is told to stop."""
        self._replies[id] = _Replies()
        try:
            yield id
        finally:
            if self._replies.pop(id, None):
                self._link.send(Frame(kind="cancel", id=id))

    async def _reply(self, id: int) -> Frame:
        replies = self._replies[id]
        if (self._lost and replies.empty()) or (frame := await replies.get()) is None:
            raise Disconnected(self._lost)
        if frame.kind != "item":
            del self._replies[id]
        return frame


def _value_in(frame: Frame, operation: Operation) -> Any:
    """Return what a reply holds, or raise the refusal that it is."""
    try:
        if frame.kind != "error":
            return load(operation.output, frame.body)
        refusal = load_error(frame.body)
    except (ValueError, LookupError, TypeError) as error:
        raise Disconnected(f"The server's reply to {operation.name} cannot be read.") from error
    raise refusal
