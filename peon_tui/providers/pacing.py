"""Holds the events of an agent, and chooses when to read its output and to pass them on.

Deltas are passed on once a frame, and anything else at once. Waking for a delta costs more than
reading it, so while they only trickle in, the pipe too is read once a frame.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import Protocol, cast

from peon_tui.domain import provider_events as pe
from peon_tui.domain.frame_clock import next_frame

MAX_WAITING_EVENTS = 1000
MAX_HELD_DELTAS = 100
TRICKLE_BYTES = 8000
"""The most that a trickle brings in one frame. A pipe holds twice that, or more."""
TRICKLE_FRAMES = 2
"""How many frames show that it is one. The first may be the start of a flood."""


class Output(Protocol):
    def pause(self) -> None: ...

    def resume(self) -> None: ...


class PacedEvents:
    """A bounded queue of provider events. It calls `wake` when they are due to be taken."""

    def __init__(self, output: Output, wake: Callable[[], object]) -> None:
        self._output, self._wake = output, wake
        self._events: deque[pe.ProviderEvent] = deque()
        self._frame_timer: asyncio.TimerHandle | None = None
        self._woken = self._paused = self._closed = False
        self._frame_bytes = self._slow_frames = 0

    def put(self, event: pe.ProviderEvent) -> None:
        self._events.append(event)
        if not isinstance(event, pe.Delta) or len(self._events) > MAX_HELD_DELTAS:
            self._slow_frames = 0
            self._wake()
        elif self._frame_timer is None:
            self._begin_frame()

    def count_read(self, size: int) -> None:
        """Note a read of so many bytes, after putting the events that they held."""
        self._frame_bytes += size
        if self._frame_bytes > TRICKLE_BYTES:
            self._slow_frames = 0
        self._pause_or_resume()

    def take(self) -> pe.ProviderEvent | None:
        """Take the next event, if there is one. Deltas of one text come joined."""
        if not self._events:
            self._woken = False
            self._pause_or_resume()
            return None
        if not isinstance(first := self._events.popleft(), pe.Delta):
            return first
        run = [first]
        while self._events and pe.continues(first, self._events[0]):
            run.append(cast(pe.Delta, self._events.popleft()))
        return pe.joined(run)

    def close(self) -> None:
        """Hold the output back no more, so that the agent can exit."""
        self._closed = True
        self._pause_or_resume()

    def _begin_frame(self) -> None:
        loop = asyncio.get_running_loop()
        self._frame_timer = loop.call_at(next_frame(loop.time()), self._end_frame)
        self._woken = True
        self._wake()

    def _end_frame(self) -> None:
        self._slow_frames += self._frame_bytes <= TRICKLE_BYTES
        self._frame_timer, self._frame_bytes = None, 0
        if self._events and not (self._woken or self._closed):
            self._begin_frame()
        self._pause_or_resume()

    def _pause_or_resume(self) -> None:
        # Deltas that are held would be passed on first, and those in the pipe be a frame late.
        rests = self._frame_timer is not None and (self._woken or not self._events)
        trickles = rests and self._slow_frames >= TRICKLE_FRAMES
        paused = not self._closed and (trickles or len(self._events) > MAX_WAITING_EVENTS)
        if paused != self._paused:
            self._paused = paused
            (self._output.pause if paused else self._output.resume)()
