"""JSON lines, as every agent protocol uses them."""

import json
import logging
import re
from collections.abc import Iterator

from peon_tui.providers.adapter import AgentError
from peon_tui.providers.conversation import Frame

log = logging.getLogger(__name__)

MAX_LINE_BYTES = 128_000_000
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")


def encode(frame: Frame) -> bytes:
    return json.dumps(frame).encode() + b"\n"


class FrameReader:
    def __init__(self) -> None:
        self._unfinished = bytearray()

    def feed(self, data: bytes) -> Iterator[Frame]:
        """The frames that `data` completes. Other lines are skipped."""
        *lines, rest = data.split(b"\n")
        if lines and self._unfinished:
            lines[0] = bytes(self._unfinished) + lines[0]
            self._unfinished.clear()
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


def decode(line: bytes) -> Frame | None:
    try:
        frame = json.loads(line.decode(errors="replace"))
        if _SURROGATE.search(line):
            # An agent that cuts text in the middle of an emoji sends half a surrogate pair.
            frame = json.loads(json.dumps(frame, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return frame if isinstance(frame, dict) else None
