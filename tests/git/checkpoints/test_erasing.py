"""What a deleted thread wrote leaves the private git directory with it."""

import asyncio

import pytest

from peon_tui.git.checkpoints import gc
from peon_tui.git.errors import FolderError
from tests.git.repos import Worker

SECRET = b"hunter2"


async def holds_secret(worker):
    git = (await worker.history()).objects.git
    return SECRET in await git.run("cat-file", "--batch-all-objects", "--batch")


@pytest.mark.parametrize("packed", [False, True], ids=["loose", "packed"])
async def test_a_secret_goes_with_its_thread_and_other_threads_keep_their_undo(
    repo, worker, tmp_path, packed
):
    other = Worker(repo, tmp_path / "checkpoints", "other")
    async with other.turn("b.txt"):
        repo.write({"b.txt": "changed\n"})
    async with worker.turn("key"):
        repo.write({"key": SECRET})
    if packed:
        await gc.collect_garbage((await worker.history()).objects)
    assert await holds_secret(worker)

    await worker.checkpoints.forget(worker.id)

    assert not await holds_secret(worker)
    await other.undo()
    assert repo.read("b.txt") == "b\n"
    async with other.turn("key"):
        (repo.root / "key").unlink()
    await other.undo()
    assert repo.read("key") == SECRET.decode()


async def test_a_secret_that_only_a_running_turns_diff_saw_goes_too(repo, worker):
    async with worker.turn():
        repo.write({"key": SECRET})
        history = await worker.history()
        await worker.checkpoints.so_far(history, await history.turn(1))
        (repo.root / "key").unlink()
    await worker.checkpoints.forget(worker.id)
    assert not await holds_secret(worker)


async def test_an_erasure_that_stopped_after_the_refs_went_is_finished(repo, worker, monkeypatch):
    async with worker.turn("key"):
        repo.write({"key": SECRET})

    async def fail(objects):
        raise FolderError("stopped")

    with monkeypatch.context() as patch, pytest.raises(FolderError, match="stopped"):
        patch.setattr(gc, "_erase_listed", fail)
        await worker.checkpoints.forget(worker.id)
    assert await holds_secret(worker)
    await worker.checkpoints.forget(worker.id)
    assert not await holds_secret(worker)


async def test_a_checkpoint_that_is_under_way_keeps_what_it_shares(
    repo, worker, tmp_path, monkeypatch
):
    async with worker.turn("key"):
        repo.write({"key": SECRET})
    other = Worker(repo, tmp_path / "checkpoints", "other")
    real, may_record = gc.FileHistory.record, asyncio.Event()

    async def slowly(history, step):
        await may_record.wait()
        await real(history, step)

    monkeypatch.setattr(gc.FileHistory, "record", slowly)
    async with other.turn("key"):
        forgetting = asyncio.create_task(worker.checkpoints.forget(worker.id))
        await asyncio.wait([forgetting], timeout=0.3)  # its chance to do harm
        may_record.set()
        await forgetting
        (repo.root / "key").unlink()
    await other.undo()
    assert repo.read("key") == SECRET.decode()
