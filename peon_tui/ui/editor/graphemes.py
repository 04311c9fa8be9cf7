"""Where a cursor can stand in a line, and how much of it Backspace takes.

wcwidth is imported only once a line needs it, which keeps it out of the start-up.
"""

import re
import unicodedata
from itertools import accumulate

_BOUND_MARKS = re.compile("[\u0300-\u036f\ufe0e\ufe0f\u20e3]")
"""Accents, and the marks that make an emoji. People see one character with what they follow."""


def boundaries(line: str) -> list[int]:
    """The offsets between graphemes, from 0 to the line's end."""
    if line.isascii():
        return list(range(len(line) + 1))
    from wcwidth import iter_graphemes

    return [0, *accumulate(map(len, iter_graphemes(line)))]


def last_start(line: str) -> int:
    """Where the last grapheme of a line that is not empty starts."""
    if line[-2:].isascii():
        return len(line) - 1
    from wcwidth import grapheme_boundary_before

    return grapheme_boundary_before(line, len(line))


def first_end(line: str) -> int:
    """Where the first grapheme of a line that is not empty ends."""
    if line[:2].isascii():
        return 1
    from wcwidth import iter_graphemes

    return len(next(iter_graphemes(line)))


def backspace_start(line: str) -> int:
    """The parts of a Thai or Indic syllable go one by one, as typed. An emoji goes whole."""
    if unicodedata.category(line[-1])[0] in "LM" and not _BOUND_MARKS.match(line[-1]):
        return len(line) - 1
    return last_start(line)
