import contextlib
import random
import sqlite3

import pytest

from peon_tui.domain.search_terms import search_terms
from peon_tui.store import upgrade
from peon_tui.store.search import search

LETTERS = "eEtzZ éÉпП日*?[]^-%_\\"


@pytest.fixture
def db():
    with contextlib.closing(sqlite3.connect(":memory:", isolation_level=None)) as db:
        upgrade.migrate(db)
        db.execute("INSERT INTO threads VALUES ('t', '', 0, 0, 0, 0, '{}')")
        yield db


@pytest.mark.parametrize("words", [False, True])
def test_it_finds_just_the_entries_that_hold_every_term(db, words):
    noise = random.Random(0)
    entries = [["".join(noise.choices(LETTERS, k=30)) for _ in range(2)] for _ in range(150)]
    for index, texts in enumerate(entries):
        db.execute("INSERT INTO entries VALUES ('t', ?, '', NULL, 0, '', ?, ?)", [index, *texts])

    for _ in range(400):
        start = noise.randrange(25)
        query = noise.choice(noise.choice(entries))[start : start + noise.randint(1, 6)].swapcase()
        query += noise.choice(["", "", *noise.sample(LETTERS, 2)])
        terms = search_terms(query) if words else [query]
        holding = [
            index
            for index, texts in enumerate(entries)
            if query.strip() and all(term.lower() in "\n".join(texts).lower() for term in terms)
        ]
        assert [hit.index for hit in search(db, query, None, 1000, words)] == holding[::-1], query


def test_it_uses_sqlites_own_like_where_a_build_has_a_slower_one(db):
    calls = []
    db.create_function("like", 3, lambda *arguments: calls.append(arguments))
    db.execute("INSERT INTO entries VALUES ('t', 0, '', NULL, 0, '', 'Needle', '')")

    assert len(search(db, "needle", None, 10)) == 1
    assert calls == []
