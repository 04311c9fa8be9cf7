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
    "packed-refs.new",
    "config.lock",
    "objects/maintenance.lock",
    "objects/info/commit-graph.lock",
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
    found = (p for p in repo.root.glob(".git/**/*") if p.suffix in (".lock", ".new"))
    return sorted(str(p.relative_to(repo.root / ".git")) for p in found)


def running(*command, **options):
    """A program that has none of the test's own files open."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, text=True, **(pipes | options))


def start_deleting_spare(git):
    print("start\ndelete refs/heads/spare\nprepare", file=git.stdin, flush=True)
    assert [git.stdout.readline() for _ in range(2)] == ["start: ok\n", "prepare: ok\n"]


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
    with (repo.root / ".git/index.lock").open("w") as lock:
        program = running("cat", stdout=lock)
    with program:
        await unlock_checkout(repo.root, 0)
    assert locks_in(repo) == ["index.lock"]


@pytest.mark.parametrize("way", ["linked checkout", "option", "option=", "variable"])
async def test_a_git_at_work_elsewhere_keeps_the_lock_that_it_has_closed(repo, linked, way):
    repo.git("branch", "spare")
    repo.write({".git/index.lock": ""})
    git_dir = repo.root / ".git"
    words = {"option": ["--git-dir", git_dir], "option=": [f"--git-dir={git_dir}"]}.get(way, [])
    env = os.environ | {"GIT_DIR": str(git_dir)} if way == "variable" else None
    cwd = linked if way == "linked checkout" else "/"
    with running("git", *words, "update-ref", "--stdin", cwd=cwd, env=env) as git:
        start_deleting_spare(git)

        await unlock_checkout(repo.root, 0)

        assert locks_in(repo) == ["packed-refs.lock", "refs/heads/spare.lock"]
        assert git.communicate("commit\n")[0] == "commit: ok\n"


@pytest.mark.skipif(os.geteuid() == 0, reason="root can list any open file")
async def test_a_git_whose_open_files_cannot_be_listed_keeps_every_lock(repo, tmp_path):
    repo.git("branch", "spare")
    repo.write({".git/index.lock": ""})
    (private := tmp_path / "private").mkdir()
    with (
        (private / "log").open("w") as log,
        running("git", "update-ref", "--stdin", cwd=repo.root, stderr=log) as git,
    ):
        start_deleting_spare(git)
        private.chmod(0)

        await unlock_checkout(repo.root, 0)

        private.chmod(0o700)
        assert locks_in(repo) == ["index.lock", "packed-refs.lock", "refs/heads/spare.lock"]


async def test_a_git_that_only_reads_keeps_no_lock(repo):
    repo.write({".git/HEAD.lock": ""})
    with running("git", "-c", "color.ui=no", "cat-file", "--batch-check", cwd=repo.root) as git:
        print("HEAD", file=git.stdin, flush=True)
        assert "commit" in git.stdout.readline()

        await unlock_checkout(repo.root, 0)

    assert locks_in(repo) == []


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
