"""Keeps drawing from stalling the event loop, by retrying a step or by colouring it later."""

import math
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

T = TypeVar("T")

COLOURING_SECONDS = 0.008


class NotReady(Exception):
    """Raised by a step that must first await `prepare`.

    It has changed nothing, and can be retried.
    """

    def __init__(self, prepare: Callable[[], Awaitable[None]]) -> None:
        self.prepare = prepare


async def when_ready(step: Callable[[], T]) -> T:
    """Run a step, and again after each `NotReady`, until it returns."""
    while True:
        try:
            return step()
        except NotReady as missing:
            await missing.prepare()


class FrameBudget:
    """The time that a frame may spend on colouring code. What is left over is drawn plain."""

    def __init__(self, seconds: float = math.inf) -> None:
        self._deadline = time.perf_counter() + seconds
        self.fell_short = False
        """Another frame would look better."""

    @property
    def unlimited(self) -> bool:
        return self._deadline == math.inf

    @property
    def spent(self) -> bool:
        return time.perf_counter() >= self._deadline
