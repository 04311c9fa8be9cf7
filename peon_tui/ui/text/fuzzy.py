"""Matching for the lists that are filtered by typing."""

import re


def spread_out(word: str) -> re.Pattern[str]:
    """The word's letters in order, with anything between them. Group 1 runs from first to last.

    Use `match`. Each gap excludes the letter after it, so that reads a text only once.
    """
    first, *rest = map(re.escape, word)
    return re.compile(f"[^{first}]*+({first}{''.join(f'[^{c}]*+{c}' for c in rest)})")
