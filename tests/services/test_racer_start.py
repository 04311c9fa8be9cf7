"""The files that a racer starts with outlast a clean-up."""

import asyncio

import pytest

from peon_tui.domain.commands import InterruptTurn
from peon_tui.git.checkpoints.gc import collect_garbage
from peon_tui.git.worktrees import worktree_setup
from tests.driving import at_rest
from tests.racing import enlist, start_race


@pytest.fixture
def config(home):
    return enlist("hare", "snail")


async def test_racers_stopped_during_set_up_keep_their_start(real_core, project, monkeypatch):
    async def for_ever(*arguments):
        await asyncio.Event().wait()

    monkeypatch.setattr(worktree_setup, "copy_included", for_ever)
    (project / "draft").write_text("uncommitted\n")
    race = await start_race(real_core, project)
    for id in race.racers:
        await real_core.engine.wait_until(id, lambda thread: thread.worktree)
        await real_core.engine.dispatch(InterruptTurn(thread_id=id))
        await at_rest(real_core, id)
    objects = await real_core.checkpoints.objects(project)
    for index in objects.indexes.iterdir():
        index.unlink()

    await collect_garbage(objects, grace="now")

    assert await objects.git.succeeds("cat-file", "-e", f"{race.files.tree}:draft")
