"""The words and phrases of a search, which must all be found, and the hits that it gives."""

import re
from dataclasses import dataclass

_TERM = re.compile(r"""(?<!\S)["“„]([^"“”]+)(?:["”“](?!\S)|\Z)|(\S+)""")


@dataclass(frozen=True)
class SearchHit:
    """An entry that holds the text that was searched for."""

    thread_id: str
    title: str
    index: int
    at: float
    snippet: str
    project: str = ""
    agent: str = ""


def search_terms(text: str) -> list[str]:
    """Split at spaces, except inside quotes. A quote within a word, as in f("x"), is literal."""
    terms = (phrase or word for phrase, word in _TERM.findall(text))
    return list(dict.fromkeys(term for term in terms if term.strip()))
