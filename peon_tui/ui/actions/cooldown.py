"""A short time after a key, during which the next key means something else."""

import math
import time


class Cooldown:
    """A period that `begin` starts. It needs no timer, as nothing happens at its end."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._until = -math.inf

    @property
    def active(self) -> bool:
        return time.monotonic() < self._until

    def begin(self) -> None:
        self._until = time.monotonic() + self.seconds

    def end(self) -> None:
        self._until = -math.inf
