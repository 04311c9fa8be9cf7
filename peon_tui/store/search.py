"""Finds text in messages: literally, anywhere in a word, whatever its case.

It scans rather than keeps an index. One that finds parts of words is three times the text's size.
"""

import json
import re
from sqlite3 import Connection

from peon_tui.domain.search_terms import SearchHit, search_terms

MAX_QUERY_CHARACTERS = 1000
CONTEXT_BEFORE, CONTEXT_AFTER = 40, 120
_COMMONEST_FIRST = " etrsnaiolcdpum_f.hg-b,y()=w'v/k:\"x"
"""The characters of prose and code. Any other ASCII character counts as rare."""
_ASCII_TAILS = re.compile(r"(?=([ -~]{3,}))")
_GLOB_WILDCARDS = "*?["


def search(
    db: Connection, text: str, thread_id: str | None, limit: int, words: bool = False
) -> list[SearchHit]:
    """Return the entries that hold the text, or with `words` each of its terms, newest first."""
    text = text[:MAX_QUERY_CHARACTERS]
    if not (text.strip() and (terms := search_terms(text) if words else [text])):
        return []
    # This puts SQLite's own LIKE back. A build with ICU has another, which is fifteen times slower.
    db.execute("PRAGMA case_sensitive_like = OFF")
    tests, values = [], dict[str, str]()
    # Each test sees only the rows that passed those before it, and a long term is likely rare.
    in_order = dict.fromkeys([*_quickest_part(terms), *sorted(terms, key=len, reverse=True)])
    for number, term in enumerate(in_order):
        test, own_values = _sql_test(term, f"term{number}")
        tests.append(f"({test.format('text')} OR {test.format('result')})")
        values |= own_values
    found = db.execute(
        f"""SELECT thread_id, idx, at, text, result,
                (SELECT json_extract(data, '$.title', '$.project', '$.agent') FROM threads
                 WHERE id = thread_id AND json_valid(data))
            FROM entries WHERE {"thread_id = :thread AND" if thread_id else ""}
                {" AND ".join(tests)}
                AND EXISTS (SELECT 1 FROM threads WHERE id = thread_id)
            ORDER BY {"idx" if thread_id else "rowid"} DESC LIMIT :limit""",
        {**values, "thread": thread_id, "limit": limit},
    )
    hits = []
    for thread, index, at, message, result, about in found:
        title, project, agent = (field or "" for field in json.loads(about or "[0, 0, 0]"))
        snippet = _snippet(terms, f"{message}\n{result}")
        hits.append(SearchHit(thread, title, index, at, snippet, project, agent))
    return hits


def _quickest_part(terms: list[str]) -> list[str]:
    """Choose the part of a term that is quickest to rule out, if there is one.

    SQLite leaps from one occurrence of a pattern's first character to the next, if that is ASCII.
    """
    parts = [part for term in terms for part in _ASCII_TAILS.findall(term)]
    return sorted(parts, key=lambda p: (_COMMONEST_FIRST[::-1].find(p[0].lower()), -len(p)))[:1]


def _sql_test(text: str, name: str) -> tuple[str, dict[str, str]]:
    """Build a condition on column `{0}`, with its values. LIKE is quick, but folds only ASCII."""
    if text.isascii():
        escaped = re.sub(r"[%_\\]", r"\\\g<0>", text)
        return rf"{{0}} LIKE :{name} ESCAPE '\'", {name: f"%{escaped}%"}

    # A GLOB that begins with a set is thirty times slower, so each case has a pattern of its own.
    rest = _glob(text[1:])
    starts = [_glob(text[0])] if text[0] in _GLOB_WILDCARDS else _cases(text[0])
    values = {f"{name}case{number}": f"*{start}{rest}*" for number, start in enumerate(starts)}
    test = f"({' OR '.join(f'{{0}} GLOB :{case}' for case in values)})"
    if text[0] in _GLOB_WILDCARDS:
        test, values[name] = f"instr({{0}}, :{name}) AND {test}", text[0]
    if any(not any(map(str.isascii, _cases(character))) for character in text):
        test = f"length({{0}}) < length(CAST({{0}} AS BLOB)) AND {test}"  # it is not all ASCII
    return test, values


def _glob(text: str) -> str:
    cases = map(_cases, text)
    return "".join(f"[{c}]" if c[1:] or c in _GLOB_WILDCARDS else c for c in cases)


def _cases(character: str) -> str:
    forms = {character, character.lower(), character.upper()}
    return "".join(form for form in forms if len(form) == 1)


def _snippet(terms: list[str], haystack: str) -> str:
    match = re.search(re.escape(max(terms, key=len)), haystack, re.IGNORECASE)
    start, end = match.span() if match else (0, 0)
    start, end = max(0, start - CONTEXT_BEFORE), end + CONTEXT_AFTER
    return "…" * (start > 0) + " ".join(haystack[start:end].split()) + "…" * (end < len(haystack))
