"""Encodes and decodes JSON lines, which every agent protocol uses."""

import json
import logging
from collections.abc import Iterator

from pydantic_core import from_json

from peon_tui.providers.adapter import AgentError
from peon_tui.providers.conversation import Frame

log = logging.getLogger(__name__)

MAX_LINE_BYTES = 128_000_000


def encode(frame: Frame) -> bytes:
    return json.dumps(frame).encode() + b"\n"


class FrameReader:
    def __init__(self) -> None:
        self._unfinished = bytearray()

    def feed(self, data: bytes) -> Iterator[Frame]:
        """The frames that `data` completes. Other lines are skipped."""
        *lines, rest = bytearray(data).split(b"\n")
        if lines and self._unfinished:
            # Extended in place: to copy a line of many megabytes would stall the loop.
            self._unfinished += lines[0]
            lines[0], self._unfinished = self._unfinished, bytearray()
        self._unfinished += rest
        for line in lines:
            if (frame := decode(line)) is not None:
                yield frame
            elif line.strip():
                log.info("Skipped a line of %d bytes that is not a JSON object", len(line))
        if len(self._unfinished) > MAX_LINE_BYTES:
            self._unfinished.clear()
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


def _decode_leniently(line: bytes | bytearray) -> object:
    """Decode a line that holds half a character, as when an agent cuts text inside an emoji."""
    try:
        frame = json.loads(line.decode(errors="replace"))
        return json.loads(json.dumps(frame, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
