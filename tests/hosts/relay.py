"""A host in this process, behind a relay that can cut, stall and delay its links."""

import asyncio
import contextlib
import socket

from peon_tui.api.wire.client import connect
from peon_tui.api.wire.server import serve
from peon_tui.domain.basics import Disconnected
from peon_tui.tasks import Tasks


class Relay:
    """`open_connection` stands in for the one that starts ssh."""

    def __init__(self, api, delay=0.0):
        self.api, self.delay = api, delay
        self.refusal, self.links, self.servers, self.bytes_down = "", 0, 0, 0
        self.passes = {"up": True, "down": True}
        """What is sent in a direction that does not pass is lost, and the link stays open."""
        self.cut_after = None
        """How many more bytes pass before the link is cut."""
        self.tasks, self._ends = Tasks(), []

    def cut(self, refusal=""):
        """Close every link. With a refusal, no new one is made until `restore`."""
        self.refusal, self.cut_after, self.passes = refusal, None, {"up": True, "down": True}
        while self._ends:
            self._ends.pop().transport.abort()

    def restore(self):
        self.refusal = ""

    @contextlib.asynccontextmanager
    async def open_connection(self, table, *, may_ask):
        if self.refusal:
            raise Disconnected(self.refusal)
        self.links += 1
        (near, left), (right, far) = await _pair(), await _pair()
        self._ends += [left[1], right[1]]
        self.tasks.spawn(self._pass(left[0], right[1], "up"))
        self.tasks.spawn(self._pass(right[0], left[1], "down"))
        self.tasks.spawn(self._serve(far))
        async with connect(*near, heartbeat=True) as (api, lost):
            yield _Connection(api, lost)

    async def _serve(self, end):
        self.servers += 1
        with contextlib.suppress(Disconnected):
            await serve(self.api, *end)
        self.servers -= 1

    async def _pass(self, reader, writer, direction):
        def write(data):
            if not writer.is_closing():
                writer.write(data)

        with contextlib.suppress(OSError):
            while data := await reader.read(1 << 16):
                self.bytes_down += len(data) * (direction == "down")
                if self.cut_after is not None:
                    if len(data) >= self.cut_after:
                        write(data[: self.cut_after])
                        self.cut()
                        return
                    self.cut_after -= len(data)
                if self.passes[direction] and self.delay:
                    asyncio.get_running_loop().call_later(self.delay, write, data)
                elif self.passes[direction]:
                    write(data)
        writer.transport.abort()


class _Connection:
    def __init__(self, api, lost):
        self.api, self._lost = api, lost

    async def lost(self):
        return await asyncio.shield(self._lost)


async def _pair():
    return [await asyncio.open_connection(sock=end) for end in socket.socketpair()]


async def until(condition):
    while not condition():
        await asyncio.sleep(0.005)
