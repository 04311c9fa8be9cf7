"""Prints a turn as it happens: the reply to stdout, and all else to stderr."""

import asyncio
import json
import os
import textwrap
from collections.abc import Callable, Iterable, Iterator

from peon_tui.cli.common import print_err
from peon_tui.cli.hints import with_host
from peon_tui.domain import events as ev
from peon_tui.domain.messages import Notice, ThinkingBlock, ToolCall, ToolResult
from peon_tui.domain.rules.entry_projector import WITHDRAWN
from peon_tui.domain.safe_text import one_line, printable

SUBJECT_CHARACTERS = 160
MOST_REMEMBERED = 10_000
"""How many messages of each kind a printer keeps track of."""


def print_event(event: ev.Event) -> None:
    """Print an event as one line of JSON."""
    print(
        json.dumps(event.model_dump(mode="json", exclude=None if event.actor else {"actor"})),
        flush=True,
    )


async def print_in_thread(show: Callable[[ev.Event], None], events: Iterable[ev.Event]) -> None:
    """Print events in one hop to a thread. Printing waits for the reader, which a turn must not."""
    await asyncio.to_thread(lambda: [*map(show, events)])


def with_request_last(events: Iterable[ev.Event]) -> Iterator[list[ev.Event]]:
    """Cut events into batches, so that a request is answered before what follows is printed."""
    batch = []
    for event in events:
        batch.append(event)
        if isinstance(event, ev.RequestOpened):
            yield batch
            batch = []
    if batch:
        yield batch


def _line_for(call: ToolCall) -> str:
    subject = one_line(call.text[: SUBJECT_CHARACTERS * 2])
    if len(subject) > SUBJECT_CHARACTERS:
        [subject] = textwrap.wrap(subject, SUBJECT_CHARACTERS, max_lines=1, placeholder="…")
    return " ".join([call.name[:SUBJECT_CHARACTERS], *filter(None, [subject])])


class TurnPrinter:
    """Prints one turn's events for a person to read."""

    def __init__(self) -> None:
        self._calls: dict[int, str] = {}
        """The line for each call that has no result yet."""
        self._not_replies: dict[int, None] = {}
        self._printed: dict[int, int] = {}
        """How much of each reply has been printed. Another process's chunks can overlap."""
        self._mid_line = False

    def show(self, event: ev.Event) -> None:
        match event:
            case ev.MessageChunkReceived(parent=None) if event.index not in self._not_replies:
                self._reply(event)
            case ev.MessageAppended(message=ThinkingBlock()):
                self._not_replies.setdefault(event.index)
            case ev.MessageAppended(message=ToolCall() as call) | ev.ToolCallRevised(call=call):
                self._not_replies.setdefault(event.index)
                self._calls[event.index] = _line_for(call)
            case ev.MessageAppended(message=ToolResult() as result) if event.index in self._calls:
                self._aside(" ".join(["✗" if result.failed else "✓", self._calls.pop(event.index)]))
            case ev.MessageAppended(message=Notice(text=text)) | ev.ActivityChanged(text=text):
                self._aside(with_host(text))
            case ev.MessageWithdrawn(index=index) if index in self._printed:
                self._end_line()
                self._aside(WITHDRAWN)
            case ev.TurnFailed(message=message):
                self._end_line()
                self._aside(f"peon: {with_host(message)}")
            case ev.TurnEnded() | ev.RequestOpened():
                self._end_line()
        for notes in (self._calls, self._not_replies, self._printed):
            if len(notes) > MOST_REMEMBERED:
                del notes[next(iter(notes))]

    def _reply(self, chunk: ev.MessageChunkReceived) -> None:
        if self._printed and chunk.index not in self._printed:
            self._end_line()
            print()
        printed = self._printed.get(chunk.index, 0)
        self._printed[chunk.index] = max(printed, chunk.offset + len(chunk.text))
        if text := printable(chunk.text[max(0, printed - chunk.offset) :]):
            print(text, end="", flush=True)
            self._mid_line = not text.endswith("\n")

    def _aside(self, text: str) -> None:
        if text:
            if os.path.sameopenfile(1, 2):  # one terminal, pipe or log
                self._end_line()
            print_err(text)

    def _end_line(self) -> None:
        if self._mid_line:
            print(flush=True)
            self._mid_line = False
