"""The matcher behind the lists that are filtered by typing: pickers, commands and `@` files."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress

PREFIX, SUBSTRING, SCATTERED, NO_MATCH = -1, 1, 2, math.inf
"""The ranks of a match. The lowest is the best."""


class Matcher:
    """Ranks names by how well they match one typed word, which is taken in lower case."""

    def __init__(self, word: str) -> None:
        self.word = word.lower()

    def rank(self, name: str, context: str = "") -> float:
        """Rank a lower-case name. In its `context`, such as a path, only a substring counts."""
        word = self.word
        if name.startswith(word):
            return PREFIX
        if word in name or word in context:
            return SUBSTRING
        return SCATTERED if len(word) < len(name) and self._letters.match(name) else NO_MATCH

    def spread(self, name: str) -> float:
        """Count the characters from the first of the word's scattered letters to the last."""
        return len(match[1]) if (match := self._letters.match(name)) else NO_MATCH

    def candidates(self, texts: Sequence[str]) -> Iterator[str]:
        """Pick out, faster than ranking could, the texts that have the word's letters in order."""
        return compress(texts, map(self._letters.match, map(str.lower, texts)))

    @cached_property
    def _letters(self) -> re.Pattern[str]:
        # Each gap excludes the letter after it, so that a text is read only once.
        first, *rest = map(re.escape, self.word)
        return re.compile(f"[^{first}]*+({first}{''.join(f'[^{c}]*+{c}' for c in rest)})")
