"""Splits a search into the words and phrases that must all be found."""

import re

_TERM = re.compile(r"""(?<!\S)["“„]([^"“”]+)(?:["”“](?!\S)|\Z)|(\S+)""")


def search_terms(text: str) -> list[str]:
    """Split at spaces, except inside quotes. A quote within a word, as in f("x"), is literal."""
    terms = (phrase or word for phrase, word in _TERM.findall(text))
    return list(dict.fromkeys(term for term in terms if term.strip()))
