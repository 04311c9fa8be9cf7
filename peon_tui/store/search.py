"""Finds text in messages: literally, anywhere in a word, whatever its case.

It scans rather than keeps an index. One that finds parts of words is three times the text's size.
"""

import re
from sqlite3 import Connection

from peon_tui.domain.query_results import SearchHit

MAX_QUERY_CHARACTERS = 1000
CONTEXT_BEFORE, CONTEXT_AFTER = 40, 120


def search(db: Connection, text: str, thread_id: str | None, limit: int) -> list[SearchHit]:
    """Return the entries that hold the text, newest first."""
    if not (text := text[:MAX_QUERY_CHARACTERS]).strip():
        return []
    test, values = _sql_test(text)
    found = db.execute(
        f"""SELECT thread_id, idx, at, text, result,
                (SELECT json_extract(data, '$.title') FROM threads
                 WHERE id = thread_id AND json_valid(data))
            FROM entries WHERE {"thread_id = :thread AND" if thread_id else ""}
                ({test.format("text")} OR {test.format("result")})
                AND EXISTS (SELECT 1 FROM threads WHERE id = thread_id)
            ORDER BY {"idx" if thread_id else "rowid"} DESC LIMIT :limit""",
        {**values, "thread": thread_id, "limit": limit},
    )
    return [
        SearchHit(thread, title or "", index, at, _snippet(text, f"{message}\n{result}"))
        for thread, index, at, message, result, title in found
    ]


def _sql_test(text: str) -> tuple[str, dict[str, str]]:
    """Build a condition on column `{0}`, with its values. LIKE is quick, but folds only ASCII."""
    if text.isascii():
        escaped = re.sub(r"[%_\\]", r"\\\g<0>", text)
        return r"{0} LIKE :pattern ESCAPE '\'", {"pattern": f"%{escaped}%"}

    letters = list(map(_cases, text))
    sets = (f"[{forms}]" if forms[1:] or forms in "*?[" else forms for forms in letters)
    test, values = "{0} GLOB :pattern", {"pattern": f"*{''.join(sets)}*"}
    # GLOB is thirty times slower, so it sees only the rows that hold one telling letter.
    if rare := next((forms for forms in letters if not any(map(str.isascii, forms))), None):
        cases = {f"case{number}": form for number, form in enumerate(rare)}
        holds = " OR ".join(f"instr({{0}}, :{name})" for name in cases)
        test = f"length({{0}}) < length(CAST({{0}} AS BLOB)) AND ({holds}) AND {test}"
        values |= cases
    return test, values


def _cases(character: str) -> str:
    forms = {character, character.lower(), character.upper()}
    return "".join(form for form in forms if len(form) == 1)


def _snippet(text: str, haystack: str) -> str:
    match = re.search(re.escape(text), haystack, re.IGNORECASE)
    start, end = match.span() if match else (0, 0)
    start, end = max(0, start - CONTEXT_BEFORE), end + CONTEXT_AFTER
    return "…" * (start > 0) + " ".join(haystack[start:end].split()) + "…" * (end < len(haystack))
