"""The directories of peon 0.1.0, whose checkpoints git 2.40 and later left empty."""

import pytest

from peon_tui.git.checkpoints.authorship import TurnRecord
from tests.git.release import as_released
from tests.git.repos import Repo, Worker


async def take_turns(worker, count):
    for _ in range(count):
        async with worker.turn("b.txt"):
            worker.repo.write({"b.txt": f"turn {worker.turns}\n"})
    return (await worker.history()).objects


async def turns_of(worker):
    return [step.number for step in await (await worker.history()).steps() if step.kind == "turn"]


async def test_turns_with_an_empty_side_are_left_out_and_the_others_work(repo, worker):
    objects = await take_turns(worker, 3)
    await as_released(objects, "turn-2/after", "turn-3/before", "turn-3/after")
    await take_turns(worker, 1)

    assert await turns_of(worker) == [1, 4]
    assert worker.changed() == {"b.txt": "modified"}
    await worker.undo()
    assert repo.read("b.txt") == "turn 3\n"


@pytest.mark.parametrize("damaged", [True, False], ids=["with the sign", "after git removed it"])
async def test_a_turn_begun_with_an_empty_checkpoint_does_not_add_every_file(repo, worker, damaged):
    await worker.checkpoints.begin_turn(repo.root, worker.id, 1)
    await as_released((await worker.history()).objects, "turn-1/before", damaged=damaged)
    assert await worker.checkpoints.end_turn(repo.root, worker.id, 1, TurnRecord()) is None


@pytest.mark.parametrize("damaged", [True, False], ids=["both gits", "an old git"])
async def test_a_project_that_began_empty_keeps_its_first_turn(home, tmp_path, damaged):
    worker = Worker(Repo.create(tmp_path / "empty"), tmp_path / "checkpoints")
    await as_released(await take_turns(worker, 1), damaged=damaged)
    await worker.undo()
    assert worker.repo.files() == {}


async def test_a_new_turn_may_delete_every_file_in_a_repaired_directory(repo, worker):
    await as_released(await take_turns(worker, 1), "before", "after")
    before = repo.files()
    async with worker.turn(*before):
        for path in before:
            (repo.root / path).unlink()
    await worker.undo()
    assert repo.files() == before


async def test_an_old_undo_keeps_its_place_among_the_turns(repo, worker):
    await take_turns(worker, 1)
    await worker.undo()
    await as_released(await take_turns(worker, 1), damaged=False)
    await worker.undo()
    steps = await (await worker.history()).steps()
    assert [step.kind for step in steps] == ["turn", "undo", "turn", "undo"]
