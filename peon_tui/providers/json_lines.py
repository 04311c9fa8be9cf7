"""Encodes and decodes JSON lines, which every agent protocol uses."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path

from pydantic_core import from_json

from peon_tui.providers.adapter import AgentError
from peon_tui.providers.conversation import Frame
from peon_tui.providers.long_lines import UnfinishedLine

log = logging.getLogger(__name__)

MAX_LINE_BYTES = 128_000_000


def encode(frame: Frame) -> bytes:
    return json.dumps(frame).encode() + b"\n"


class FrameReader:
    def __init__(self, output_folder: str = "") -> None:
        """Given an `output_folder`, it shortens very long output, and saves the whole there."""
        self._unfinished = UnfinishedLine(Path(output_folder) if output_folder else None, _unescape)

    def feed(self, data: bytes) -> Iterator[Frame]:
        """The frames that `data` completes. Other lines are skipped."""
        *lines, rest = bytearray(data).split(b"\n")
        if lines and self._unfinished.size:
            self._unfinished.add(lines[0])
            lines[0] = self._unfinished.take()
        if rest:
            self._unfinished.add(rest)
        for line in lines:
            if (frame := decode(line)) is not None:
                yield frame
            elif line.strip():
                log.info("Skipped a line of %d bytes that is not a JSON object", len(line))
        if self._unfinished.size > MAX_LINE_BYTES:
            self._unfinished.take()
            raise AgentError(
                f"The agent sent a single message of over {MAX_LINE_BYTES // 10**6} MB, which is "
                "the limit, and was stopped. Ask it for less output at a time."
            )


def decode(line: bytes | bytearray) -> Frame | None:
    try:
        frame = from_json(line)
    except ValueError:
        frame = _decode_leniently(line)
    return frame if isinstance(frame, dict) else None


def _unescape(piece: bytearray) -> str:
    """Decode a piece of a JSON string."""
    frame = decode(b'{"": "' + piece + b'"}')
    return str(frame[""]) if frame else piece.decode(errors="replace")


def _decode_leniently(line: bytes | bytearray) -> object:
    """Decode a line that holds half a character, as when an agent cuts text inside an emoji."""
    try:
        frame = json.loads(line.decode(errors="replace"))
        return json.loads(json.dumps(frame, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
