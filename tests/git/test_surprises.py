"""When git does something unexpected, the result is an error and never "no changes"."""

import asyncio
import os
import time

import pytest

from peon_tui.git.checkpoints import snapshots
from peon_tui.git.command import Git, split_names
from peon_tui.git.errors import FolderError
from peon_tui.git.programs import run_program
from peon_tui.git.self_test import try_checkpoints
from tests.git.release import EMPTY_TREE


@pytest.mark.parametrize("first", [True, False], ids=["first", "later"])
async def test_a_checkpoint_that_lacks_a_listed_file_is_an_error(repo, worker, monkeypatch, first):
    if not first:
        await worker.checkpoints.take(repo.root)
    repo.write({"new.txt": "new\n"})
    real = snapshots.join_names
    monkeypatch.setattr(snapshots, "join_names", lambda names: real(set(names) - {"new.txt"}))
    with pytest.raises(FolderError, match=r"does not match the folder, at new\.txt\."):
        await worker.checkpoints.take(repo.root)


async def test_an_empty_tree_from_a_sound_index_is_an_error(repo, worker, monkeypatch):
    await worker.checkpoints.take(repo.root)
    real = Git.text

    async def text(git, *args, **options):
        return EMPTY_TREE if args == ("write-tree",) else await real(git, *args, **options)

    monkeypatch.setattr(Git, "text", text)
    with pytest.raises(FolderError, match="does not match the folder"):
        await worker.checkpoints.take(repo.root)


async def test_a_file_that_goes_while_it_is_stored_is_no_error(repo, worker, monkeypatch):
    real = snapshots.join_names

    def after_a_deletion(names):
        os.unlink(repo.root / "b.txt")  # which would raise at a second attempt
        return real(names)

    monkeypatch.setattr(snapshots, "join_names", after_a_deletion)
    tree = (await worker.checkpoints.take(repo.root)).tree
    git = (await worker.history()).objects.git
    assert await git.names("ls-tree", "--name-only", tree) == [".gitignore", "a.txt"]


async def test_a_name_that_git_refuses_is_said_to_be_uncovered(repo, worker):
    (repo.root / "sub").mkdir()
    (repo.root / "sub/.gitmodules").symlink_to("elsewhere")
    assert (await worker.checkpoints.take(repo.root)).skipped == {"sub/.gitmodules"}


@pytest.mark.skipif(os.getuid() == 0, reason="root can read any folder")
async def test_the_files_of_a_folder_that_becomes_readable_are_not_new(repo, worker):
    repo.write({"private/notes": "the user's\n"})
    (repo.root / "private").chmod(0)
    async with worker.turn():
        (repo.root / "private").chmod(0o700)
    assert worker.changed() == {}


async def test_a_missing_object_is_named(worker):
    with pytest.raises(FolderError, match=r"\(111111111111\) is missing"):
        await (await worker.history()).objects.read(["1" * 40])


async def test_a_question_that_git_cannot_answer_is_not_a_no(repo):
    with pytest.raises(FolderError, match="merge-base failed"):
        await Git.as_user(repo.root).succeeds("merge-base", "--is-ancestor", "HEAD", "nothing")


def test_a_list_that_was_cut_short_is_an_error():
    with pytest.raises(FolderError, match="cut short"):
        split_names(b"one\0tw")


async def test_output_is_whole_though_the_loop_was_too_busy_to_linger(tmp_path, monkeypatch):
    monkeypatch.setattr("peon_tui.processes.child.EXIT_SECONDS", 0.001)
    argv = ["head", "-c", "1000000", "/dev/zero"]
    running = asyncio.create_task(run_program(argv, tmp_path, os.environ))
    while not running.done():
        time.sleep(0.005)
        await asyncio.sleep(0)
    assert len(running.result().stdout) == 1_000_000


async def test_the_self_test_passes_and_fails_with_git(home, monkeypatch):
    await try_checkpoints()
    monkeypatch.setattr(snapshots, "join_names", lambda names: b"")
    with pytest.raises(FolderError, match="does not match"):
        await try_checkpoints()
