"""The last that a thread's agent said or did, for a list of threads."""

from typing import NamedTuple

_END = 2_000


class LatestWords(NamedTuple):
    """What a thread's agent last said, and the tool that it has called since, if any."""

    reply: str = ""
    call: str = ""

    def shortened(self) -> "LatestWords":
        """Keep only the two ends of each, which is all that a row can show."""
        return LatestWords(*(t if len(t) <= 2 * _END else f"{t[:_END]}\n{t[-_END:]}" for t in self))
