"""Turns an agent's own record of a conversation into batches of entries for a thread.

The steps go through the rules of a live turn, so they give the entries that it would have given.
"""

import math
from collections.abc import Iterable, Iterator

from peon_tui.domain import events as ev
from peon_tui.domain import provider_events as pe
from peon_tui.domain.messages import Entry, Prompt
from peon_tui.domain.rules.decision import Decision
from peon_tui.domain.rules.entry_projector import project_entry, user_text
from peon_tui.domain.rules.ingest import end_turn, ingest
from peon_tui.domain.state import Thread
from peon_tui.domain.turn_batches import TurnBatch, in_batches
from peon_tui.providers.history import HistoryStep, Interrupted

_Opening = Prompt | pe.Woke
_Work = pe.TextDelta | pe.ThinkingDelta | pe.ToolCall


class HistoryReplay:
    """Replays recorded steps onto the end of a thread."""

    def __init__(self, thread: Thread, since: float = -math.inf, *, mid_turn: bool = False) -> None:
        """Only what came after `since` is told. With `mid_turn`, that may be the rest of a turn."""
        self._decision = Decision(thread.but(race=None), thread.updated_at)
        self._since, self._mid_turn = since, mid_turn
        self._entries: dict[int, Entry] = {}

    def batches(self, steps: Iterable[HistoryStep]) -> Iterator[TurnBatch]:
        """Yield the entries lazily, so that a conversation of any length fits in memory."""
        for entries in in_batches(self._finished_entries(steps)):
            thread = self._decision.thread
            yield TurnBatch(
                entries=entries,
                sessions={thread.agent: thread.sessions[thread.agent]},
                todos=thread.todos,
                context=thread.context,
            )

    def _finished_entries(self, steps: Iterable[HistoryStep]) -> Iterator[Entry]:
        decision = self._decision
        for step in steps:
            self._decide(step)
            events, decision.events = decision.events, []
            for event in events:
                if isinstance(event, ev.EntryEvent):
                    self._project(event)
                if isinstance(event, ev.TurnEnded):
                    decision.emit(ev.TurnSettled, turn=event.turn)
                    entries, self._entries = self._entries, {}
                    yield from entries.values()

    def _decide(self, step: HistoryStep) -> None:
        decision, what = self._decision, step.what
        decision.at = step.at
        if turn := decision.thread.turn:
            if isinstance(what, Prompt):
                decision.append(user_text(what))
            elif isinstance(what, Interrupted):
                end_turn(decision, turn, "interrupted")
            else:
                ingest(decision, turn.number, what)
        elif step.at > self._since:
            if isinstance(what, _Opening):
                decision.start_turn(what if isinstance(what, Prompt) else None)
                # The agent's own app told it nothing of what had happened in peon.
                thread = decision.thread
                decision.thread = thread.but(turn=thread.turn and thread.turn.but(briefs=False))
            elif self._mid_turn and isinstance(what, _Work):
                decision.start_turn(None)
                self._decide(step)

    def _project(self, event: ev.EntryEvent) -> None:
        if entry := project_entry(self._entries.get(event.index), event):
            self._entries[event.index] = entry
