"""Copies a thread's finished turns into a new thread, which outlives the original."""

import asyncio
import contextlib
from collections.abc import Sequence
from pathlib import Path

from peon_tui.domain.commands import CopyTurns
from peon_tui.domain.messages import Entry, TurnEnd, UserText
from peon_tui.domain.rules.projector import sessions_after
from peon_tui.domain.state import Setup, Thread
from peon_tui.domain.turn_batches import TurnBatch, in_batches
from peon_tui.domain.turns import TurnSummary
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.store.attachments import Attachments
from peon_tui.store.store import Store


class ThreadCopies:
    def __init__(self, engine: OrchestrationEngine, store: Store, attachments: Attachments) -> None:
        self._engine, self._store, self._attachments = engine, store, attachments

    async def copy(
        self, original: Thread, turns: Sequence[TurnSummary], last: int, copy_id: str, setup: Setup
    ) -> None:
        """Copy `turns` up to the one numbered `last`. A repeat goes on where the first stopped.

        After each batch it is a whole copy, only at an earlier turn. A thread knows only its
        present to-dos and context, so a copy of its past has neither.
        """
        later = [turn for turn in turns if turn.number > last]
        stop = later[0].first_index if later else original.size
        begun = await self._engine.thread(copy_id)
        entries = await self._store.entries(original.id, begun.size if begun else 0, stop)
        while entries and not (
            isinstance(entries[-1].message, TurnEnd) and entries[-1].turn == last
        ):
            entries.pop()
        entries = await asyncio.to_thread(self._with_copied_files, entries, original.id, copy_id)
        for batch_entries in in_batches(entries):
            sessions = sessions_after(
                turn for turn in turns if turn.number <= batch_entries[-1].turn
            )
            batch = TurnBatch(entries=batch_entries, sessions=sessions)
            if not later:
                batch = batch.but(todos=original.todos, context=original.context)
            first = setup if batch_entries[0].index == 0 else None
            await self._engine.dispatch(CopyTurns(thread_id=copy_id, setup=first, batch=batch))

    def _with_copied_files(self, entries: list[Entry], thread_id: str, copy_id: str) -> list[Entry]:
        entries = [self._with_copied_images(entry, copy_id) for entry in entries]
        if not (files := self._attachments.long_output(thread_id)):
            return entries
        texts = (self._attachments.copy_named(files, copy_id, e.model_dump_json()) for e in entries)
        return [Entry.model_validate_json(text) for text in texts]

    def _with_copied_images(self, entry: Entry, copy_id: str) -> Entry:
        """The entry with the new thread's own copies of its images."""

        def copy(image: str) -> str:
            with contextlib.suppress(FileNotFoundError):
                return self._attachments.keep(copy_id, Path(image).read_bytes())
            return image

        if isinstance(prompt := entry.message, UserText) and prompt.images:
            return entry.but(message=prompt.but(images=tuple(map(copy, prompt.images))))
        return entry
