"""Finds where a cursor can stand in a line, and how much of it Backspace takes.

wcwidth is imported only once a line needs it, which keeps it out of the start-up.
"""

import re
import unicodedata
from itertools import accumulate

_BOUND_MARKS = re.compile("[\u0300-\u036f\ufe0e\ufe0f\u20e3]")
"""Accents, and the marks that make an emoji. People see one character with what they follow."""


def boundaries(line: str) -> list[int]:
    """List the offsets between graphemes, from 0 to the line's end."""
    if line.isascii():
        return list(range(len(line) + 1))
    from wcwidth import iter_graphemes

    return [0, *accumulate(map(len, iter_graphemes(line)))]


def last_start(line: str) -> int:
    """Find where the last grapheme starts, in a line that is not empty."""
    if line[-2:].isascii():
        return len(line) - 1
    from wcwidth import grapheme_boundary_before

    return grapheme_boundary_before(line, len(line))


def first_end(line: str) -> int:
    """Find where the first grapheme ends, in a line that is not empty."""
    if line[:2].isascii():
        return 1
    from wcwidth import iter_graphemes

    return len(next(iter_graphemes(line)))


def backspace_start(line: str) -> int:
    """Find what Backspace takes: a whole emoji, or one part of a Thai or Indic syllable."""
    if unicodedata.category(line[-1])[0] in "LM" and not _BOUND_MARKS.match(line[-1]):
        return len(line) - 1
    return last_start(line)
