"""Which of git's lock files are taken for those that a stopped git left."""

import os
import subprocess
import time

import pytest

from peon_tui.git import stale_locks
from peon_tui.git.stale_locks import unlock_checkout

LOCKS = [
    "index.lock",
    "HEAD.lock",
    "ORIG_HEAD.lock",
    "packed-refs.lock",
    "config.lock",
    "objects/maintenance.lock",
    "refs/heads/peon/work.lock",
    "reftable/tables.list.lock",
]


@pytest.fixture(autouse=True)
def _little_patience(monkeypatch):
    monkeypatch.setattr(stale_locks, "PATIENCE_SECONDS", 0.01)


@pytest.fixture
def linked(repo, tmp_path):
    repo.git("worktree", "add", "--detach", folder := tmp_path / "linked")
    return folder


def locks_in(repo):
    return sorted(str(p.relative_to(repo.root / ".git")) for p in repo.root.glob(".git/**/*.lock"))


async def test_every_kind_of_lock_goes_and_the_projects_own_files_stay(repo, linked):
    began = time.time()
    repo.write({f".git/{name}": "" for name in [*LOCKS, "worktrees/linked/index.lock"]})
    (linked / "Cargo.lock").touch()

    await unlock_checkout(linked, began)

    assert locks_in(repo) == []
    assert (linked / "Cargo.lock").exists()


async def test_an_earlier_lock_stays_and_so_does_one_with_content(repo):
    began = time.time()
    repo.write({".git/HEAD.lock": "", ".git/index.lock": "DIRC", ".git/config.lock": ""})
    os.utime(repo.root / ".git/HEAD.lock", (began - 60, began - 60))

    await unlock_checkout(repo.root, began)

    assert locks_in(repo) == ["HEAD.lock", "index.lock"]


async def test_a_lock_that_a_program_has_open_stays(repo):
    with (repo.root / ".git/index.lock").open("w"):
        await unlock_checkout(repo.root, 0)
    assert locks_in(repo) == ["index.lock"]


async def test_a_git_at_work_in_another_checkout_keeps_the_lock_that_it_has_closed(repo, linked):
    repo.git("branch", "spare")
    repo.write({".git/index.lock": ""})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["git", "update-ref", "--stdin"], cwd=linked, **pipes) as git:
        print("start\ndelete refs/heads/spare\nprepare", file=git.stdin, flush=True)
        assert [git.stdout.readline() for _ in range(2)] == ["start: ok\n", "prepare: ok\n"]

        await unlock_checkout(repo.root, 0)

        assert locks_in(repo) == ["packed-refs.lock", "refs/heads/spare.lock"]
        assert git.communicate("commit\n")[0] == "commit: ok\n"


async def test_a_folder_outside_git_is_passed_over(tmp_path, home):
    (lock := tmp_path / "yarn.lock").touch()
    await unlock_checkout(tmp_path, 0)
    await unlock_checkout(tmp_path / "gone", 0)
    assert lock.exists()


async def test_a_turn_is_recorded_despite_a_lock_left_among_the_checkpoints(repo, worker):
    async with worker.turn():
        repo.write({"a.txt": "one\n"})
    [turns] = (await worker.history()).objects.directory.glob("refs/threads/*")
    (turns / "turn-2").mkdir()
    (turns / "turn-2/before.lock").touch()

    async with worker.turn():
        repo.write({"a.txt": "two\n"})

    assert [step.number for step in await (await worker.history()).steps()] == [1, 2]
