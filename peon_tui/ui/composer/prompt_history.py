"""Steps through, and searches, the earlier prompts and this thread's unsent drafts."""

from collections.abc import Iterator

from peon_tui.domain.draft import MAX_RECALLED_CHARACTERS, Draft

_MAX_MATCHES = 50


class PromptHistory:
    """A position in the history, newest first. It starts at the present draft."""

    def __init__(self, draft: Draft, earlier: list[Draft | str]) -> None:
        self.start = draft
        self._entries = [
            draft,
            *(e for e in dict.fromkeys(earlier) if e not in (draft, draft.text)),
        ]
        self._place = 0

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
