"""A pytest plugin that holds up the store, git and the event loop, as a busy machine would.

A test that fails with it depends on which of two things happens first. See docs/testing.md.
"""

import asyncio
import os
import random
import time

import pytest

from peon_tui.git.command import Git
from peon_tui.store.database import Database
from tests.ui import user

SHARE_DELAYED = 0.15
LONGEST_SECONDS = 0.06
SHARE_STALLED = 0.004
LONGEST_STALL_SECONDS = 0.25
MOST_SECONDS_A_TEST = 4
POLL_SECONDS = (0.001, 0.2)
"""A quick reader of the screen meets frames that are half drawn. A slow one misses brief ones."""


@pytest.fixture(autouse=True)
def _delays(request, monkeypatch):
    chance = random.Random(f"{os.environ.get('SEED', '')} {request.node.nodeid}")
    call, attempt, run = Database.call, Git.attempt, asyncio.Handle._run
    spent = 0.0

    def delay(share=SHARE_DELAYED, longest=LONGEST_SECONDS):
        nonlocal spent
        if spent > MOST_SECONDS_A_TEST or chance.random() > share:
            return 0
        spent += (seconds := chance.uniform(0, longest))
        return seconds

    async def slow_call(self, work):
        seconds = delay()
        return await call(self, lambda db: (time.sleep(seconds), work(db))[1])

    async def slow_attempt(self, *args, **options):
        if seconds := delay():
            await asyncio.sleep(seconds)
        return await attempt(self, *args, **options)

    def stalled_run(self):
        if seconds := delay(SHARE_STALLED, LONGEST_STALL_SECONDS):
            time.sleep(seconds)
        run(self)

    monkeypatch.setattr(user, "POLL_SECONDS", chance.choice(POLL_SECONDS))
    monkeypatch.setattr(asyncio.Handle, "_run", stalled_run)
    monkeypatch.setattr(Database, "call", slow_call)
    monkeypatch.setattr(Git, "attempt", slow_attempt)
