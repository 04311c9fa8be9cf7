"""Finds the words that differ between a removed line and the added one that replaced it."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import accumulate, takewhile
from operator import eq

MOST_WORDS = 60
"""Comparing takes cubic time at worst, so a longer stretch is marked whole."""
LEAST_KEPT = 0.4
"""The share of the shorter line. With less, one line is not an edit of the other."""

Ranges = tuple[tuple[int, int], ...]

_WORD = re.compile(r"\w+|\s+|.")


@lru_cache(maxsize=512)
def changed_words(old: str, new: str) -> tuple[Ranges, Ranges]:
    """Find the start and end of each change, in the old line and in the new."""
    before, after = _WORD.findall(old), _WORD.findall(new)
    head = _common_prefix(before, after)
    tail = _common_prefix(before[head:][::-1], after[head:][::-1])
    a, b = before[head : len(before) - tail], after[head : len(after) - tail]
    edits = [(0, len(a), 0, len(b))]
    if max(len(a), len(b)) <= MOST_WORDS:
        opcodes = SequenceMatcher(None, a, b, autojunk=False).get_opcodes()
        edits = [opcode[1:] for opcode in opcodes if opcode[0] != "equal"]
    removed = _character_ranges(before, [(head + i, head + j) for i, j, _, _ in edits])
    added = _character_ranges(after, [(head + i, head + j) for _, _, i, j in edits])
    kept = _non_spaces(old) - sum(_non_spaces(old[start:stop]) for start, stop in removed)
    shorter = min(_non_spaces(old), _non_spaces(new))
    return (removed, added) if kept >= LEAST_KEPT * shorter else ((), ())


def _common_prefix(one: list[str], other: list[str]) -> int:
    """Count the words that both lists begin with."""
    return len(list(takewhile(bool, map(eq, one, other))))


def _character_ranges(words: list[str], edits: list[tuple[int, int]]) -> Ranges:
    """Turn ranges of words into ranges of characters, joining those only a space apart."""
    offsets = [0, *accumulate(map(len, words))]
    joined: list[tuple[int, int]] = []
    for first, last in edits:
        if first < last:
            adjoins = joined and not "".join(words[joined[-1][1] : first]).strip()
            joined.append((joined.pop()[0] if adjoins else first, last))
    return tuple((offsets[first], offsets[last]) for first, last in joined)


def _non_spaces(text: str) -> int:
    return len("".join(text.split()))
