"""What the stub model can be told to do, in words that belong to no agent."""

import re
import threading
import time
from dataclasses import dataclass


class Gate:
    """A place in a text where the stream stays open and silent until the test opens it."""

    def __init__(self):
        self.reached = False
        self._opened = threading.Event()

    def open(self):
        self._opened.set()

    def wait(self):
        self.reached = True
        self._opened.wait()


class Text:
    """Strings, streamed a word at a time with `delay` seconds before each, and gates."""

    def __init__(self, *parts, delay=0):
        self._parts = parts
        self._delay = delay

    def __iter__(self):
        for part in self._parts:
            if isinstance(part, Gate):
                part.wait()
                continue
            for word in re.findall(r"\S+\s*|\s+", part):
                time.sleep(self._delay)
                yield word


class Say(Text):
    pass


class Think(Text):
    pass


@dataclass
class Call:
    """A call of any tool, by the agent's own name for it. Codex's free-form tools take a string."""

    name: str
    arguments: dict | str


@dataclass
class Run:
    command: str


@dataclass
class Read:
    path: str


@dataclass
class Write:
    path: str
    content: str


@dataclass
class Edit:
    """Replace whole lines. Most agents refuse to change a file until they have `Read` it."""

    path: str
    old: str
    new: str


@dataclass
class Ask:
    question: str
    choices: tuple[str, ...]
    multiple: bool = False


@dataclass
class ListTodo:
    """Begin a to-do list with this item."""

    text: str


@dataclass
class Delegate:
    """Start a subagent. Script its replies with `when=prompt`."""

    prompt: str


@dataclass
class Usage:
    """The tokens that its reply reports."""

    input: int = 100
    output: int = 20


@dataclass
class Fail:
    """An HTTP error in place of a reply. A lasting one answers the retries too."""

    status: int
    lasting: bool = False
    message: str = "The stub model was told to fail."


@dataclass
class BreakOff:
    """Ends Claude Code's stream inside the step before: with an overload, or with nothing."""

    overloaded: bool = False
