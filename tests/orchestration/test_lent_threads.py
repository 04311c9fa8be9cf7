import pytest

from peon_tui.domain.basics import PeonError
from tests.driving import start_thread
from tests.git.repos import Repo
from tests.racing import enlist, finish_race, start_race


async def test_a_worktree_stays_while_the_agents_own_app_is_open_there(core, project):
    thread_id = await start_thread(core, project, None)
    await core.lifecycle.create(thread_id)
    async with core.pool.lend(await core.engine.existing_thread(thread_id)):
        with pytest.raises(PeonError, match="own app"):
            await core.worktrees.remove(thread_id)


@pytest.fixture
def config(home):
    return enlist("hare", "snail")


async def test_a_race_does_not_end_while_a_loser_is_open_in_its_own_app(real_core, project):
    Repo(project).commit({"a.txt": "a\n"})
    race = await start_race(real_core, project, "write a.txt new")
    hare, snail = await finish_race(real_core, race)
    races = real_core.races
    async with real_core.pool.lend(snail):
        for end in (races.keep(hare.id), races.discard(race)):
            with pytest.raises(PeonError, match="own app"):
                await end
    assert (Repo(snail.cwd).read("a.txt"), Repo(project).read("a.txt")) == ("new\n", "a\n")
