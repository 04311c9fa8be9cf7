"""Stores drafts and comments. Several windows may edit one draft, and none loses another's text.

The last to save holds the place. What it displaces without having seen it goes to the history.
"""

import asyncio
import os
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from peon_tui.api.drafts import Comment, DraftsApi
from peon_tui.domain.draft import MAX_RECALLED_CHARACTERS, Chip, Draft
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.services.arguments import absolute, valid_id
from peon_tui.store.attachments import Attachments
from peon_tui.store.notes import Note
from peon_tui.store.store import Store

T = TypeVar("T")
_MAX_PROMPTS, _MAX_UNSENT = 500, 20


@dataclass(frozen=True)
class _SavedDraft:
    text: str
    chips: tuple[Chip, ...]
    writer: str | None = None


@dataclass(frozen=True)
class _UnsentDraft:
    draft: Draft
    after: int | None
    """Its place among the prompts: a checksum, as a deleted thread's text must leave the disk."""
    writer: str | None = None


_DRAFT = Note("draft", _SavedDraft)
_UNSENT = Note("unsent", list[_UnsentDraft])
_COMMENTS = Note("review comments", list[Comment])
_SIDE_BY_SIDE = Note("diff side by side", bool)


class DraftService(DraftsApi):
    def __init__(self, engine: OrchestrationEngine, store: Store, attachments: Attachments) -> None:
        self._engine, self._store, self._attachments = engine, store, attachments

    async def load(self, scope: str) -> Draft:
        return _draft_in(await _DRAFT.read(self._store, scope))

    async def save(self, scope: str, draft: Draft, *, seen: Draft, writer: str) -> None:
        stored = await _DRAFT.read(self._store, scope)
        if stored and (theirs := _draft_in(stored)) and theirs not in (seen, draft):
            await self._keep_unsent(scope, theirs, stored.writer)
        saved = _SavedDraft(draft.text, draft.chips, writer) if draft else None
        await self._write(_DRAFT, scope, saved)

    async def adopt(self, project: str, thread_id: str, *, seen: Draft, writer: str) -> None:
        if await self.load(absolute(project)) == seen:
            await self._write(_DRAFT, project, None)
        if unsent := await _UNSENT.read(self._store, project):
            own = [each for each in unsent if each.writer in (None, writer)]
            await self._write(_UNSENT, thread_id, own or None)
            await self._write(_UNSENT, project, [e for e in unsent if e not in own] or None)

    async def keep_unsent(self, scope: str, draft: Draft) -> None:
        await self._keep_unsent(scope, draft, None)

    async def history(self, scope: str) -> list[Draft | str]:
        prompts = await self._store.prompt_history(_MAX_PROMPTS)
        places: dict[int | None, int] = {_checksum(text): n for n, text in enumerate(prompts)}
        placed: list[tuple[int, Draft | str]] = [
            (places.get(unsent.after, len(prompts)), unsent.draft)
            for unsent in await _UNSENT.read(self._store, scope) or ()
        ]
        placed += enumerate(prompts)
        return [entry for _, entry in sorted(placed, key=lambda pair: pair[0])]

    async def keep_image(self, thread_id: str, image: bytes) -> str:
        return await asyncio.to_thread(self._attachments.keep, valid_id(thread_id), image)

    async def comments(self, thread_id: str) -> list[Comment]:
        return await _COMMENTS.read(self._store, thread_id) or []

    async def save_comments(self, thread_id: str, comments: Sequence[Comment]) -> None:
        await self._write(_COMMENTS, valid_id(thread_id), list(comments) or None)

    async def side_by_side(self) -> bool | None:
        return await _SIDE_BY_SIDE.read(self._store, "")

    async def set_side_by_side(self, chosen: bool) -> None:
        await _SIDE_BY_SIDE.write(self._store, "", chosen)

    async def _keep_unsent(self, scope: str, draft: Draft, writer: str | None) -> None:
        """Add to the history. A displaced draft takes the place of its writer's earlier version."""
        latest = await self._store.prompt_history(1)
        unsent = _UnsentDraft(draft, _checksum(latest[0]) if latest else None, writer)
        others = [
            kept
            for kept in await _UNSENT.read(self._store, scope) or ()
            if kept.draft != draft and not (writer and kept.writer == writer)
        ]
        await self._write(_UNSENT, scope, [unsent, *others][:_MAX_UNSENT])

    async def _write(self, note: Note[T], scope: str, value: T | None) -> None:
        if os.path.isabs(scope) or await self._engine.thread(scope):
            await note.write(self._store, scope, value)


def _draft_in(saved: _SavedDraft | None) -> Draft:
    return Draft(saved.text, saved.chips) if saved else Draft()


def _checksum(prompt: str) -> int:
    return zlib.crc32(prompt[:MAX_RECALLED_CHARACTERS].encode())
