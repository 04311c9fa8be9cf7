"""Steps through, and searches, the earlier prompts and this thread's unsent drafts."""

import zlib
from collections.abc import Iterator

from peon_tui.ui.composer.draft_target import DraftTarget
from peon_tui.ui.editor.draft import MAX_RECALLED_CHARACTERS, Draft

_KEY = "unsent"
_MAX_PROMPTS = 500
_MAX_UNSENT = 20
_MAX_MATCHES = 50


async def keep_unsent(target: DraftTarget, draft: Draft, writer: str | None = None) -> None:
    """For a draft that was cleared, run as a command, or displaced by another window's.

    One that was displaced names its `writer`, and takes the place of its earlier version.
    """
    latest = await target.core.store.prompt_history(1)
    # Its place among the prompts. A checksum, since a deleted thread's text must leave the disk.
    after = _checksum(latest[0]) if latest else None
    note = {"draft": draft.to_json(), "after": after, "writer": writer}
    others = [
        kept
        for kept in await target.recall(_KEY) or []
        if kept["draft"] != note["draft"] and not (writer and kept.get("writer") == writer)
    ]
    await target.remember(_KEY, [note, *others][:_MAX_UNSENT])


async def adopt_unsent(target: DraftTarget, scope: str) -> None:
    """What was typed before the thread was stored becomes its own, and is deleted with it."""
    store = target.core.store
    if unsent := await store.recall(scope, _KEY):
        own = [note for note in unsent if note.get("writer") in (None, target.writer)]
        await target.remember(_KEY, own or None)
        await store.remember(scope, _KEY, [note for note in unsent if note not in own] or None)


class PromptHistory:
    """A position in the history, newest first. It starts at the present draft."""

    def __init__(self, draft: Draft, earlier: list[Draft | str]) -> None:
        self.start = draft
        self._entries = [
            draft,
            *(e for e in dict.fromkeys(earlier) if e not in (draft, draft.text)),
        ]
        self._place = 0

    @classmethod
    async def read(cls, target: DraftTarget, draft: Draft) -> "PromptHistory":
        prompts = await target.core.store.prompt_history(_MAX_PROMPTS)
        places = {_checksum(prompt): place for place, prompt in enumerate(prompts)}
        placed: list[tuple[int, Draft | str]] = [
            (places.get(note["after"], len(prompts)), Draft.from_json(note["draft"]))
            for note in await target.recall(_KEY) or []
        ]
        placed += enumerate(prompts)
        return cls(draft, [entry for _, entry in sorted(placed, key=lambda pair: pair[0])])

    def step(self, back: int) -> Draft | None:
        """Move back or forward, and return that entry. Past either end, return None."""
        if not 0 <= self._place + back < len(self._entries):
            return None
        self._place += back
        return _as_draft(self._entries[self._place])

    def search(self, query: str) -> Iterator[tuple[str, Draft]]:
        """Yield the text and the draft of each entry that holds all of the words."""
        words, found = query.casefold().split(), 0
        for entry in self._entries[1:]:
            text = entry[:MAX_RECALLED_CHARACTERS] if isinstance(entry, str) else entry.shown()
            folded = text.casefold()
            if found < _MAX_MATCHES and all(word in folded for word in words):
                found += 1
                yield text, _as_draft(entry)


def _as_draft(entry: Draft | str) -> Draft:
    return Draft.recalled(entry) if isinstance(entry, str) else entry


def _checksum(prompt: str) -> int:
    return zlib.crc32(prompt[:MAX_RECALLED_CHARACTERS].encode())
