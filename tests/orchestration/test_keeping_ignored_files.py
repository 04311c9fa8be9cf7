from pathlib import Path

import pytest

from tests.git.repos import Repo
from tests.racing import enlist, finish_race, start_race


@pytest.fixture
def config(home):
    return enlist("hare", "snail")


@pytest.fixture
def core(real_core):
    return real_core


@pytest.fixture
def repo(project):
    repo = Repo(project)
    repo.commit({".worktreeinclude": "*.local\n"})
    files = dict.fromkeys(["keys.local", "both.local", "db.local", "idle.local"], "mine\n")
    repo.write({".gitignore": "*.local\n", **files})
    return repo


async def test_the_agents_edits_to_ignored_files_are_kept_unless_the_user_made_some(core, repo):
    work = "write keys.local new && write made.local new && write both.local new"
    race = await start_race(core, repo.root, work, check="echo rows >> db.local")
    hare, _ = await finish_race(core, race)
    repo.write({"both.local": "edited meanwhile\n"})

    assert (await core.races.losses(race, hare.id))[0] == "hare: both.local, db.local"
    prize = await core.races.preview_keep(hare.id)
    await core.races.keep(hare.id)

    assert [change.path for change in prize.changes] == ["keys.local", "made.local"]
    assert {file.stem: file.read_text() for file in repo.root.glob("*.local")} == {
        "keys": "new\n",
        "made": "new\n",
        "both": "edited meanwhile\n",
        "db": "mine\n",
        "idle": "mine\n",
    }


async def test_the_history_of_a_repository_in_the_winners_worktree_is_named_as_lost(core, repo):
    race = await start_race(core, repo.root)
    hare, _ = await finish_race(core, race)
    Repo.create(Path(hare.cwd, "app"), {"main.py": "code\n"})
    assert await core.races.losses(race, hare.id) == ["hare: app/.git"]


async def test_the_ignored_files_that_a_preview_stored_go_with_the_thread(core, repo):
    race = await start_race(core, repo.root, "write keys.local hunter2")
    racers = await finish_race(core, race)
    await core.races.preview_keep(racers[0].id)

    for racer in racers:
        await core.threads.delete(racer.id, discard=True)

    objects = await core.checkpoints.objects(repo.root)
    stored = await objects.git.run("cat-file", "--batch-all-objects", "--batch")
    assert b"hunter2" not in stored and b"mine" not in stored
