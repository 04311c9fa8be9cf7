"""Finds text in messages: literally, anywhere in a word, whatever its case.

It scans rather than keeps an index. One that finds parts of words is three times the text's size.
"""

import re
from dataclasses import dataclass
from sqlite3 import Connection

MAX_QUERY_CHARACTERS = 1000
CONTEXT_BEFORE, CONTEXT_AFTER = 40, 120


@dataclass(frozen=True)
class Hit:
    thread_id: str
    title: str
    index: int
    """The entry that holds the text."""
    at: float
    snippet: str


def search(db: Connection, text: str, thread_id: str | None, limit: int) -> list[Hit]:
    """Newest first."""
    if not (text := text[:MAX_QUERY_CHARACTERS]).strip():
        return []
    test, pattern = _sql_pattern(text)
    found = db.execute(
        f"""SELECT thread_id, idx, at, text, result,
                (SELECT json_extract(data, '$.title') FROM threads
                 WHERE id = thread_id AND json_valid(data))
            FROM entries WHERE {"thread_id = :thread AND" if thread_id else ""}
                (text {test} OR result {test})
                AND EXISTS (SELECT 1 FROM threads WHERE id = thread_id)
            ORDER BY {"idx" if thread_id else "rowid"} DESC LIMIT :limit""",
        {"pattern": pattern, "thread": thread_id, "limit": limit},
    )
    return [
        Hit(thread, title or "", index, at, _snippet(text, f"{message}\n{result}"))
        for thread, index, at, message, result, title in found
    ]


def _sql_pattern(text: str) -> tuple[str, str]:
    """LIKE is the quicker, but it folds only ASCII letters."""
    if text.isascii():
        return r"LIKE :pattern ESCAPE '\'", "%" + re.sub(r"[%_\\]", r"\\\g<0>", text) + "%"

    def any_case(character: str) -> str:
        forms = {form for form in (character, character.lower(), character.upper()) if not form[1:]}
        return f"[{''.join(forms)}]" if len(forms) > 1 or character in "*?[" else character

    return "GLOB :pattern", f"*{''.join(map(any_case, text))}*"


def _snippet(text: str, haystack: str) -> str:
    match = re.search(re.escape(text), haystack, re.IGNORECASE)
    start, end = match.span() if match else (0, 0)
    start, end = max(0, start - CONTEXT_BEFORE), end + CONTEXT_AFTER
    return "…" * (start > 0) + " ".join(haystack[start:end].split()) + "…" * (end < len(haystack))
