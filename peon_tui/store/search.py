"""Finds text in messages: literally, anywhere in a word, whatever its case.

It scans rather than keeps an index. One that finds parts of words is three times the text's size.
"""

import json
import re
from sqlite3 import Connection

from peon_tui.domain.search_terms import SearchHit, search_terms

MAX_QUERY_CHARACTERS = 1000
CONTEXT_BEFORE, CONTEXT_AFTER = 40, 120


def search(
    db: Connection, text: str, thread_id: str | None, limit: int, words: bool = False
) -> list[SearchHit]:
    """Return the entries that hold the text, or with `words` each of its terms, newest first."""
    text = text[:MAX_QUERY_CHARACTERS]
    if not (text.strip() and (terms := search_terms(text) if words else [text])):
        return []
    tests, values = [], dict[str, str]()
    # The longest term is likely the rarest, so it spares the others most rows.
    for number, term in enumerate(sorted(terms, key=len, reverse=True)):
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


def _sql_test(text: str, name: str) -> tuple[str, dict[str, str]]:
    """Build a condition on column `{0}`, with its values. LIKE is quick, but folds only ASCII."""
    if text.isascii():
        escaped = re.sub(r"[%_\\]", r"\\\g<0>", text)
        return rf"{{0}} LIKE :{name} ESCAPE '\'", {name: f"%{escaped}%"}

    letters = list(map(_cases, text))
    sets = (f"[{forms}]" if forms[1:] or forms in "*?[" else forms for forms in letters)
    test, values = f"{{0}} GLOB :{name}", {name: f"*{''.join(sets)}*"}
    # GLOB is thirty times slower, so it sees only the rows that hold one telling letter.
    if rare := next((forms for forms in letters if not any(map(str.isascii, forms))), None):
        cases = {f"{name}case{number}": form for number, form in enumerate(rare)}
        holds = " OR ".join(f"instr({{0}}, :{case})" for case in cases)
        test = f"length({{0}}) < length(CAST({{0}} AS BLOB)) AND ({holds}) AND {test}"
        values |= cases
    return test, values


def _cases(character: str) -> str:
    forms = {character, character.lower(), character.upper()}
    return "".join(form for form in forms if len(form) == 1)


def _snippet(terms: list[str], haystack: str) -> str:
    match = re.search(re.escape(max(terms, key=len)), haystack, re.IGNORECASE)
    start, end = match.span() if match else (0, 0)
    start, end = max(0, start - CONTEXT_BEFORE), end + CONTEXT_AFTER
    return "…" * (start > 0) + " ".join(haystack[start:end].split()) + "…" * (end < len(haystack))
