"""Which words of a line were changed."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate, takewhile
from operator import eq

MOST_WORDS = 60
"""Comparing takes cubic time at worst, so a longer stretch is marked whole."""
LEAST_KEPT = 0.4
"""The share of the shorter line. With less, one line is not an edit of the other."""

Stretches = tuple[tuple[int, int], ...]

_WORD = re.compile(r"\w+|\s+|.")


@lru_cache(maxsize=512)
def changed_words(old: str, new: str) -> tuple[Stretches, Stretches]:
    """The start and end of each change, in the old line and in the new."""
    before, after = _WORD.findall(old), _WORD.findall(new)
    head = _shared(before, after)
    tail = _shared(before[head:][::-1], after[head:][::-1])
    a, b = before[head : len(before) - tail], after[head : len(after) - tail]
    edits = [(0, len(a), 0, len(b))]
    if max(len(a), len(b)) <= MOST_WORDS:
        opcodes = SequenceMatcher(None, a, b, autojunk=False).get_opcodes()
        edits = [opcode[1:] for opcode in opcodes if opcode[0] != "equal"]
    gone = _stretches(before, [(head + i, head + j) for i, j, _, _ in edits])
    come = _stretches(after, [(head + i, head + j) for _, _, i, j in edits])
    kept = _solid(old) - sum(_solid(old[start:stop]) for start, stop in gone)
    return (gone, come) if kept >= LEAST_KEPT * min(_solid(old), _solid(new)) else ((), ())


def _shared(one: list[str], other: list[str]) -> int:
    """How many words both begin with."""
    return len(list(takewhile(bool, map(eq, one, other))))


def _stretches(words: list[str], edits: list[tuple[int, int]]) -> Stretches:
    """In characters. Changes with only a space between them read better as one."""
    offsets = [0, *accumulate(map(len, words))]
    joined: list[tuple[int, int]] = []
    for first, last in edits:
        if first < last:
            adjoins = joined and not "".join(words[joined[-1][1] : first]).strip()
            joined.append((joined.pop()[0] if adjoins else first, last))
    return tuple((offsets[first], offsets[last]) for first, last in joined)


def _solid(text: str) -> int:
    return len("".join(text.split()))
