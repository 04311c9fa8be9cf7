"""peon's own slash commands, as far as the composer needs to know them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from textual.message import Message

Keys = Mapping[str, Sequence[str]]
"""The keys of each action, by its id."""


@dataclass(frozen=True)
class PeonCommand:
    name: str
    description: str
    key: str = ""
    needs_argument: bool = False
    takes_argument: bool = True


@dataclass
class CommandEntered(Message, namespace="input_area"):
    name: str
    argument: str
