"""The link between two processes: a handshake, and then frames, each one line of JSON."""

import asyncio
import base64
import contextlib
import json
from datetime import date
from io import FileIO
from pathlib import PurePath
from typing import Any, Literal

from peon_tui import __version__
from peon_tui.domain.basics import Disconnected, PeonError
from peon_tui.domain.json_sizes import parsed_size
from peon_tui.domain.safe_text import one_line
from peon_tui.domain.value import Value

MAX_FRAME_BYTES = 64_000_000
MAX_PARSED_BYTES = 256_000_000
"""The most for one frame, by `parsed_size`."""
MAX_BANNER_BYTES = 64_000
"""How much a login shell may print before the handshake."""
STREAM_WINDOW = 16
"""How many items of a stream the server may send ahead of those that the client has taken."""
STREAM_WINDOW_BYTES = 8_000_000
"""The server also waits while it is this many bytes ahead, by `parsed_size`."""
HEARTBEAT_SECONDS = 2.5
"""How often each end sends an empty line, once the client has sent one."""

_HELLO = b'{"peon":'
_BYTES = "\0bytes"
"""The key that marks bytes. No path holds a NUL, so no map by path can be taken for them."""
_BYTES_AS_SENT = json.dumps(_BYTES)


class VersionMismatch(Disconnected):
    """The other end is another version of peon."""

    def __init__(self, theirs: str = "") -> None:
        super().__init__(
            f"This is peon {__version__}, and the other end is peon {theirs}. "
            "Install the same version on both."
        )
        self.theirs = theirs


class Frame(Value):
    """One message. The client sends `call`, `more` and `cancel`, and the server the others."""

    kind: Literal["call", "more", "cancel", "item", "result", "error"]
    id: int
    """Chosen by the client for each call."""
    operation: str = ""
    command_id: str = ""
    body: Any = None


class Link:
    """One end of the pipes."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._unread = bytearray()
        self._missed_beats, self._ending = 0, "The connection has closed."
        self.heard_heartbeat = asyncio.Event()
        self.received_bytes = 0
        """The parsed size of the frame that was received last."""

    async def shake_hands(self, *, speaks_first: bool = True) -> None:
        """Exchange versions, and refuse any but this one, since the models may differ.

        A client speaks second, as writing to a program that has failed would lose its last words.
        """
        hello = _encode({"peon": __version__})
        if speaks_first:
            self._writer.write(hello)
        room, ending = MAX_BANNER_BYTES, self._ending
        while _HELLO not in (line := await self._read_line(room)):
            room -= len(line) + 1
            # If no handshake follows, this says why. docker prints its errors here.
            self._ending = one_line(line[:300].decode(errors="replace")) or self._ending
        self._ending = ending
        if not speaks_first:
            self._writer.write(hello)
        theirs = _decode(line[line.index(_HELLO) :])["peon"]
        if theirs != __version__:
            raise VersionMismatch(f"{ascii(theirs)[1:-1]:.40}")

    async def keep_alive(self, patience: int) -> None:
        """Send heartbeats, and close the link once the peer has been silent for `patience` of them.

        Beats are counted, not timed, so a process that was suspended does not blame its peer.
        """
        while self._missed_beats < patience and not self._writer.is_closing():
            self._writer.write(b"\n")
            self._missed_beats += 1
            await asyncio.sleep(HEARTBEAT_SECONDS)
        if not self._writer.is_closing():
            self._ending = "It has stopped answering."
            self.close()

    def send(self, frame: Frame) -> int:
        """Queue a frame, and return its parsed size. A peer that has stopped reading is cut off."""
        fields = {name: value for name, value in frame if value != "" or name == "body"}
        if len(line := _encode(fields)) > MAX_FRAME_BYTES:
            raise PeonError(f"That is over {MAX_FRAME_BYTES // 10**6} MB, the most for a message.")
        if (size := parsed_size(line)) > MAX_PARSED_BYTES:
            raise PeonError("That has too many parts for one message.")
        if self._writer.is_closing():
            return size
        if self._writer.transport.get_write_buffer_size() > MAX_FRAME_BYTES:
            self.close()
        else:
            self._writer.write(line)
        return size

    async def drain(self) -> None:
        """Wait until the peer has read most of what is queued, or has gone."""
        with contextlib.suppress(OSError):
            await self._writer.drain()

    async def receive(self) -> Frame:
        """Read the next frame. Raises `Disconnected`."""
        while not (line := await self._read_line(MAX_FRAME_BYTES)):
            self.heard_heartbeat.set()
        self.received_bytes = parsed_size(line)
        if self.received_bytes > MAX_PARSED_BYTES:
            raise Disconnected("The other end sent more than a message may hold.")
        try:
            return Frame.model_validate(_decode(line))
        except ValueError as error:
            raise Disconnected("The other end sent something that is not a frame.") from error

    def close(self) -> None:
        """End the link, and drop whatever the peer has not yet been sent."""
        if not self._writer.is_closing():
            self._writer.transport.abort()
        self._reader.set_exception(ConnectionAbortedError())

    async def _read_line(self, limit: int) -> bytes:
        searched = 0
        while (end := self._unread.find(b"\n", searched)) < 0 and len(self._unread) <= limit:
            searched, data = len(self._unread), b""
            with contextlib.suppress(OSError):
                data = await self._reader.read(1 << 16)
            if not data:
                raise Disconnected(self._ending)
            self._missed_beats = 0
            self._unread += data
        if not 0 <= end <= limit:
            raise Disconnected("The other end sent more than a message may hold.")
        line = bytes(self._unread[:end])
        del self._unread[: end + 1]
        return line


async def open_pipes(
    incoming: int, outgoing: int
) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """Take over the descriptors of two pipes, as the streams of a link."""
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), FileIO(incoming))
    transport, protocol = await loop.connect_write_pipe(
        lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader()), FileIO(outgoing, "w")
    )
    return reader, asyncio.StreamWriter(transport, protocol, None, loop)


def _encode(value: object) -> bytes:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_to_json)
    # A file name's undecodable bytes are lone surrogates, which this turns into JSON's escapes.
    return text.encode(errors="backslashreplace") + b"\n"


def _decode(line: bytes) -> Any:
    try:
        # Given bytes, it would take UTF-16 too, whose marks `parsed_size` would misread.
        text = line.decode()
        return json.loads(text, object_hook=_from_json if _BYTES_AS_SENT in text else None)
    except (ValueError, RecursionError) as error:
        raise Disconnected("The other end sent something that is not JSON.") from error


def _to_json(value: object) -> object:
    if isinstance(value, bytes):
        return {_BYTES: base64.b64encode(value).decode()}
    if isinstance(value, set | frozenset):
        return list(value)
    if isinstance(value, PurePath | date):
        return str(value)
    raise TypeError(f"The wire cannot carry a {type(value).__name__}.")


def _from_json(fields: dict[str, Any]) -> object:
    return base64.b64decode(text) if isinstance(text := fields.get(_BYTES), str) else fields
