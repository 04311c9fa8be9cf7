"""Keeps toasts short and few."""

import time
from collections import deque

MOST_LINES, MOST_CHARACTERS = 5, 400
MOST_TOASTS, WITHIN_SECONDS = 10, 5
MOST_KEPT_CHARACTERS = 1_000_000
"""How much of one message /messages keeps."""


class ToastLimit:
    """Counts the latest toasts, so that a flood of errors cannot fill the screen or memory."""

    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=MOST_TOASTS)

    def admit(self) -> bool:
        """Say whether there is room for one more, and count it if so."""
        now = time.monotonic()
        if len(self._times) == MOST_TOASTS and now - self._times[0] < WITHIN_SECONDS:
            return False
        self._times.append(now)
        return True

    def reset(self) -> None:
        self._times.clear()


def shortened(message: str) -> str:
    """Cut a long message, such as a hook's report, and say where the rest is."""
    start = "\n".join(message.strip().split("\n")[:MOST_LINES])[:MOST_CHARACTERS]
    return message if start == message.strip() else f"{start}…\n/messages shows all of it."
