import random

import pytest

from peon_tui.domain.provider_events import TextDelta, TurnComplete
from peon_tui.domain.search_terms import search_terms


async def test_words_are_found_in_any_order_and_a_phrase_whole(api, project, finished):
    await finished(TextDelta(text="The Retry of Übung is 100% flaky"), TurnComplete())

    async def found(text, words=True):
        return [(h.project, h.agent) for h in await api.transcripts.search(text, words=words)]

    for text in ("flaky retry", 'übung "100% FLAKY"', "“retry of” ÜB"):
        assert await found(text) == [(str(project), "scripted")]
    for text in ('"flaky retry"', "retry absent", "1_0 retry", " ".join(map(str, range(400)))):
        assert await found(text) == []
    assert await found("flaky retry", words=False) == []


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ('a "b  c" a', ["a", "b  c"]),
        ('x "still typ', ["x", "still typ"]),
        ('print("hi") 5"', ['print("hi")', '5"']),
    ],
)
def test_terms(text, terms):
    assert search_terms(text) == terms


def test_every_term_is_part_of_the_text():
    chance = random.Random(1)
    for _ in range(500):
        text = "".join(chance.choices('ab "“”', k=10))
        assert all(term.strip() and term in text for term in search_terms(text))
