"""The last that a thread's agent said or did, for a list of threads."""

from typing import NamedTuple


class LatestWords(NamedTuple):
    """What a thread's agent last said, and the tool that it has called since, if any."""

    reply: str = ""
    call: str = ""
