"""Changes that meet each other, a prompt, or a folder that cannot be deleted."""

import asyncio
import os
from pathlib import Path

import pytest

from peon_tui.domain.basics import PeonError
from peon_tui.domain.worktree_losses import WouldLoseWork
from peon_tui.git.worktrees import trash
from tests.cli.conftest import PATIENCE, PEON
from tests.driving import at_rest, said, send
from tests.faults import scenes
from tests.faults.agent import EditingAgent, prompt_to
from tests.git.repos import Repo

not_as_root = pytest.mark.skipif(os.geteuid() == 0, reason="root may delete anything")


@pytest.fixture
def adapter():
    return EditingAgent()


async def test_a_prompt_waits_for_the_removal_of_its_worktree(core, project, adapter, tmp_path):
    thread = await scenes.worked(core, project, {"a.txt": "a\n"}, wants_worktree=True)
    os.mkfifo(gate := tmp_path / "gate")
    # The branch is deleted after the folder has gone, and before the thread is sent home.
    Repo(project).hook("reference-transaction", f'rm "$0"; cat {gate}')
    core.operations.waits.add((waiting := asyncio.Event()).set)
    removal = asyncio.create_task(core.worktrees.remove(thread.id, discard=True))

    with await asyncio.to_thread(gate.open, "w"):
        await send(core, thread.id, prompt_to({"b.txt": "b\n"}))
        await asyncio.wait_for(waiting.wait(), PATIENCE)
        assert len(adapter.made("start_session")) == 1
    await removal

    thread = await at_rest(core, thread.id)
    assert (thread.outcome, thread.cwd) == ("completed", str(project))
    assert (project / "b.txt").exists()


@pytest.mark.parametrize("apart", [False, True], ids=["one process", "four processes"])
async def test_four_merges_at_once_take_turns(apart, core, project):
    names = [f"{number}.txt" for number in range(4)]
    threads = await asyncio.gather(
        *(scenes.worked(core, project, {name: "x\n"}, wants_worktree=True) for name in names)
    )

    async def merge(thread):
        if not apart:
            return await scenes.merging(thread.id)(core)
        process = await asyncio.create_subprocess_exec(
            *PEON, "merge", thread.id, "--yes", stdin=asyncio.subprocess.DEVNULL
        )
        assert await process.wait() == 0
        return None

    await asyncio.gather(*map(merge, threads))

    repo = Repo(project)
    assert repo.git("ls-tree", "--name-only", "main").split() == [*names, "README.md"]
    assert repo.git("status", "--porcelain") == ""
    assert repo.git("branch", "--format=%(refname:short)") == "main"


@not_as_root
@pytest.mark.parametrize("mode", [0o555, 0o000], ids=oct)
async def test_a_closed_folder_goes_with_its_worktree(mode, core, project):
    Repo(project).commit({".gitignore": "node_modules\n"})
    thread = await scenes.worked(core, project, {"a.txt": "a\n"}, wants_worktree=True)
    Repo(thread.cwd).write({"node_modules/shut/file": ""})
    Path(thread.cwd, "node_modules/shut").chmod(mode)

    merged = await core.merges.merge(thread.id, "Add a")

    assert not (merged.kept_for or merged.undeleted)
    assert list(Path(thread.cwd).parent.iterdir()) == []


@not_as_root
async def test_a_folder_of_another_owner_is_named_and_the_thread_goes_on(
    core, project, monkeypatch
):
    Repo(project).commit({".gitignore": "node_modules\n"})
    thread = await scenes.worked(core, project, {"a.txt": "a\n"}, wants_worktree=True)
    Repo(thread.cwd).write({"node_modules/shut/file": ""})
    Path(thread.cwd, "node_modules/shut").chmod(0o555)
    monkeypatch.setattr(trash, "_make_writable", lambda _: None)  # only its owner may chmod it

    [left] = (await core.merges.merge(thread.id, "Add a")).undeleted

    Path(left).chmod(0o755)
    assert left.endswith("node_modules/shut") and (project / "a.txt").exists()
    assert left in (await said(core, thread.id, "Notice"))[-1]
    await core.threads.delete(thread.id)


async def test_the_turns_that_a_rewind_drops_stay_as_an_archived_thread(core, project):
    turns = [{f"{number}.txt": "x\n"} for number in range(3)]
    thread = await scenes.worked(core, project, *turns)

    await scenes.rewinding(thread.id, 2)(core)

    [copy] = await core.store.threads(archived=True)
    assert copy.title == "Before a rewind: Task"
    assert await said(core, thread.id, "UserText") == [prompt_to(turns[0])]
    await core.threads.delete(thread.id)
    assert await said(core, copy.id, "UserText") == list(map(prompt_to, turns))


async def test_agreeing_to_lose_one_file_does_not_lose_a_later_one(core, project):
    thread = await scenes.worked(core, project, {"a.txt": "a\n"}, wants_worktree=True)
    with pytest.raises(WouldLoseWork) as shown:
        await core.worktrees.remove(thread.id)
    Repo(thread.cwd).write({"later.txt": "Mine.\n"})

    with pytest.raises(WouldLoseWork, match=r"later\.txt") as again:
        await core.threads.delete(thread.id, discard=shown.value.losses)
    await core.worktrees.remove(thread.id, discard=again.value.losses)
    assert not Path(thread.cwd).exists()


async def test_a_race_does_not_end_if_more_would_be_lost_than_was_shown(core, project):
    winner, loser = await scenes.raced(core, project, {"a.txt": "a\n"})
    races = core.races
    shown = await races.losses(winner.race, winner.id)
    Repo(loser.cwd).write({"later.txt": "Mine.\n"})

    for ending in (races.keep(winner.id, shown), races.discard(winner.race, shown)):
        with pytest.raises(PeonError, match=r"later\.txt"):
            await ending
    assert Repo(loser.cwd).has("later.txt") and not (project / "a.txt").exists()
