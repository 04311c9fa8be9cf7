"""The circumstances in which an ACP agent starts, on which its flags and variables depend."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class AcpLaunch:
    cwd: str
    env: Mapping[str, str]
    readable: str = ""
    """A folder outside `cwd` that the agent must be able to read without asking."""
