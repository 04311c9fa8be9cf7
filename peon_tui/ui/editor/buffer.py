"""A draft being edited: its cursor, selection, undo and yank. It knows nothing of the screen."""

import re
from collections.abc import Callable

from peon_tui.domain.draft import CHIP, Draft
from peon_tui.ui.editor import graphemes

_UNDO_STEPS = 200
_WORD = re.compile(rf"[^\w{CHIP}]*(?:\w+|{CHIP})?")
_SPACED_WORD = re.compile(rf"\s*(?:[^\s{CHIP}]+|{CHIP})?")


class Buffer:
    def __init__(self) -> None:
        self.draft = Draft()
        self.cursor = 0
        self._anchor = 0
        self._past: list[tuple[Draft, int]] = []
        self._killed = Draft()
        self._streak = ""
        """The kind of the last change, if the next of its kind belongs with it."""

    @property
    def selection(self) -> range:
        return range(*sorted((self._anchor, self.cursor)))

    def line_start(self) -> int:
        return self.draft.text.rfind("\n", 0, self.cursor) + 1

    def line_end(self) -> int:
        end = self.draft.text.find("\n", self.cursor)
        return len(self.draft) if end < 0 else end

    def left(self) -> int:
        return self._back(graphemes.last_start)

    def backspace(self) -> int:
        return self._back(graphemes.backspace_start)

    def right(self) -> int:
        if after := self.draft.text[self.cursor : self.line_end()]:
            return self.cursor + graphemes.first_end(after)
        return min(self.cursor + 1, len(self.draft))

    def word_left(self) -> int:
        return self.cursor - _reach(_WORD, self.draft.text[: self.cursor][::-1])

    def spaced_word_left(self) -> int:
        return self.cursor - _reach(_SPACED_WORD, self.draft.text[: self.cursor][::-1])

    def word_right(self) -> int:
        return self.cursor + _reach(_WORD, self.draft.text[self.cursor :])

    def rest_of_line(self) -> int:
        """Find the end of the line or, from there, the start of the next."""
        return max(self.line_end(), self.right())

    def move(self, to: int, *, select: bool = False) -> None:
        self.cursor, self._streak = to, ""
        if not select:
            self._anchor = to

    def replace(self, span: range, new: Draft, *, streak: str = "") -> None:
        if not (span or new):
            return
        if not streak or streak != self._streak:
            self._past = [*self._past[-_UNDO_STEPS:], (self.draft, self.cursor)]
        self.draft = self.draft[: span.start] + new + self.draft[span.stop :]
        self.move(span.start + len(new))
        self._streak = streak

    def insert(self, new: Draft) -> None:
        self.replace(self.selection, new)

    def type(self, character: str) -> None:
        """Insert a typed character. Undo takes back a word at a time."""
        self.replace(self.selection, Draft.typed(character), streak="typing")
        if character.isspace():
            self._streak = ""

    def amend(self, longer: Draft) -> None:
        """Take the draft with more put in front. The cursor stays with what was being typed."""
        from_end = len(self.draft) - self.cursor
        self.replace(range(len(self.draft)), longer)
        self.move(len(longer) - from_end)

    def delete(self, to: int) -> None:
        span = self.selection or range(*sorted((to, self.cursor)))
        self.replace(span, Draft(), streak="deleting")

    def kill(self, to: int) -> None:
        """Delete, and keep for `yank`. Kills in a row are kept together."""
        if span := self.selection or range(*sorted((to, self.cursor))):
            cut = self.draft[span.start : span.stop]
            earlier = self._killed if self._streak == "killing" else Draft()
            self._killed = cut + earlier if to < self.cursor else earlier + cut
            self.replace(span, Draft(), streak="killing")

    def yank(self) -> None:
        self.insert(self._killed)

    def transpose(self) -> None:
        if self.line_start() < self.cursor == self.line_end():
            self.move(self.left())
        start, middle, end = self.left(), self.cursor, self.right()
        self.replace(range(start, end), self.draft[middle:end] + self.draft[start:middle])

    def undo(self) -> None:
        if self._past:
            self.draft, cursor = self._past.pop()
            self.move(cursor)

    def take(self) -> Draft:
        """Empty the buffer for good: undo does not bring the draft back."""
        draft, self.draft = self.draft, Draft()
        self._past.clear()
        self.move(0)
        return draft

    def _back(self, place_in: Callable[[str], int]) -> int:
        start = self.line_start()
        if before := self.draft.text[start : self.cursor]:
            return start + place_in(before)
        return max(start - 1, 0)


def _reach(pattern: re.Pattern[str], text: str) -> int:
    match = pattern.match(text)
    return match.end() if match else 0
