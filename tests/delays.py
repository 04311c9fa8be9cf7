"""A pytest plugin that holds up the store and git at random, as a busy machine would.

A test that fails with it depends on which of two things happens first. See docs/testing.md.
"""

import asyncio
import os
import random
import time

import pytest

from peon_tui.git.command import Git
from peon_tui.store.database import Database

SHARE_DELAYED = 0.15
LONGEST_SECONDS = 0.06
MOST_SECONDS_A_TEST = 3


@pytest.fixture(autouse=True)
def _delays(request, monkeypatch):
    chance = random.Random(f"{os.environ.get('SEED', '')} {request.node.nodeid}")
    call, attempt = Database.call, Git.attempt
    spent = 0.0

    def delay():
        nonlocal spent
        if spent > MOST_SECONDS_A_TEST or chance.random() > SHARE_DELAYED:
            return 0
        spent += (seconds := chance.uniform(0, LONGEST_SECONDS))
        return seconds

    async def slow_call(self, work):
        seconds = delay()
        return await call(self, lambda db: (time.sleep(seconds), work(db))[1])

    async def slow_attempt(self, *args, **options):
        if seconds := delay():
            await asyncio.sleep(seconds)
        return await attempt(self, *args, **options)

    monkeypatch.setattr(Database, "call", slow_call)
    monkeypatch.setattr(Git, "attempt", slow_attempt)
