"""Holds what a window's `!commands` and servers have printed, whichever pane started them."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from peon_tui.tasks import Tasks

if TYPE_CHECKING:
    from peon_tui.domain.shell_runs import ShellRun
    from peon_tui.domain.state import Thread

MAX_OUTPUT_CHARACTERS = 50_000


@dataclass(eq=False)
class ShellOutput:
    """One command, with the end of its output."""

    thread_id: str
    command: str
    turns: int | None
    """The number of its thread's turns at its start, or None if one was running."""
    run: ShellRun | None = None
    task: asyncio.Task[None] | None = None
    tail: str = ""
    dropped: int = 0
    ending: str = ""
    """Empty while it runs."""

    def add(self, text: str) -> None:
        text = self.tail + text
        self.tail = text[-MAX_OUTPUT_CHARACTERS:]
        self.dropped += len(text) - len(self.tail)

    def in_foreground(self, thread: Thread | None) -> bool:
        """Say whether a key that means "stop" can be meant only for this command."""
        if self.ending or thread is None:
            return not self.ending
        serves = self.run is not None and (self.run.server or bool(self.run.url))
        return not (serves or thread.stoppable) and thread.turns == self.turns

    def text(self) -> str:
        note = f"[{self.dropped:,} earlier characters left out]\n" if self.dropped else ""
        return note + self.tail.rstrip("\r\n")


class ShellOutputs:
    """The commands of one window. They run until they are stopped, or the window closes."""

    def __init__(self) -> None:
        self.running: list[ShellOutput] = []
        self.shown: dict[str, ShellOutput] = {}
        """The output that each thread shows, by its id."""
        self.listeners: list[Callable[[ShellOutput], None]] = []
        self.tasks = Tasks()

    def announce(self, output: ShellOutput) -> None:
        """Tell the listeners that a command has printed more, or has ended."""
        for listener in self.listeners:
            listener(output)
