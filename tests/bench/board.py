"""The board and `peon status`, with many threads and worktrees."""

import asyncio
import contextlib
import sqlite3

from peon_tui.config import Paths, load_config
from peon_tui.wiring.local_api import open_local_api
from tests.bench.figures import Figure, typical
from tests.fakes import FakeAdapter
from tests.landing import working_on

F2, DOWN = "\x1bOQ", "\x1b[B"
ROUNDS = 5
IDLE_SECONDS = 4
MOST_WORKTREES = 60


def board(trial):
    count, worktrees = 20 * trial.scale, min(3 * trial.scale, MOST_WORKTREES)
    size = f"{count:,} threads"
    trial.commit(trial.inputs.files(50, lines=20))
    trial.run(f"title Earlier && {trial.replay(trial.inputs.conversation(20))}")
    trial.multiply_thread(count - worktrees)
    with contextlib.closing(sqlite3.connect(trial.store_file)) as db, db:
        db.execute("UPDATE threads SET updated_at = json_extract(data, '$.updated_at')")
    asyncio.run(_add_worktrees(trial, worktrees))

    yield trial.time("status", rounds=ROUNDS).figure("`peon status`", size, 120)
    yield trial.time("threads", rounds=ROUNDS).figure("`peon threads`, beside that", size)
    with trial.app() as app:
        yield app.time(F2, "Ready to land").figure("Open the board", size, 100)
        app.rest(worktrees / 5)  # it looks into each worktree, for edits by hand
        yield typical(app.time(DOWN) for _ in range(ROUNDS)).figure("Move on the board", size, 50)
        before = app.cpu_seconds()
        app.rest(IDLE_SECONDS)
        share = 100 * (app.cpu_seconds() - before) / IDLE_SECONDS
        yield Figure("The board, idle", size, share, "% CPU", 1)
        app.press("q")
        yield app.time(F2, "Ready to land").figure("Open the board again", size, 100)


async def _add_worktrees(trial, count):
    async with open_local_api(load_config(Paths.of_user()), FakeAdapter().build) as core:
        for number in range(count):
            files = {f"new-{number}.py": trial.inputs.code(20)}
            await working_on(core, trial.repo, f"task {number}", files)
        await core.merges.forecast(str(trial.project))
