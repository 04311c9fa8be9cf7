"""Worktrees and races, in repositories that are laid out or filtered in unusual ways."""

import shutil
import subprocess

import pytest

from peon_tui.git.errors import FolderError
from tests.driving import at_rest, start_thread
from tests.git.repos import Repo
from tests.racing import enlist, finish_race, start_race

WORK = "run echo more >> src/data.txt; mkdir -p other; echo new > other/new.txt"


@pytest.fixture
def config(home):
    return enlist("hare", "snail")


@pytest.fixture
def core(real_core):
    return real_core


@pytest.fixture
def repo(project):
    repo = Repo(project)
    repo.commit({"src/data.txt": "data\n", "other/old.txt": "old\n"})
    return repo


def run(repo, *command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    return subprocess.check_output(command, cwd=repo.root, text=True)


def filtered(repo, name):
    repo.write({".gitattributes": f"src/** filter={name}\n"})
    repo.git("add", "--renormalize", ".")
    repo.commit()
    return repo


def git_crypt(repo):
    run(repo, "git-crypt", "init")
    return filtered(repo, "git-crypt")


def lfs(repo):
    run(repo, "git-lfs", "install", "--local")
    return filtered(repo, "lfs")


def sparse(repo):
    repo.git("sparse-checkout", "set", "--sparse-index", "src")
    return repo


def separate_git_dir(repo):
    repo.git("init", f"--separate-git-dir={repo.root.with_name('elsewhere')}")
    return repo


def worktree_of_a_bare_repository(repo):
    bare, checkout = repo.root.with_name("bare.git"), repo.root.with_name("checkout")
    identity = ("--config=user.name=Test", "--config=user.email=test@example.com")
    repo.git("clone", "--bare", *identity, ".", bare)
    repo.git(f"--git-dir={bare}", "worktree", "add", checkout, "main")
    return Repo(checkout)


def submodule(repo):
    outer = Repo.create(repo.root.with_name("outer"), {"x": "x\n"})
    outer.add_submodule(repo, "inner")
    inner = Repo(outer.root / "inner")
    inner.git("config", "user.name", "Test")
    inner.git("config", "user.email", "test@example.com")
    return inner


def jujutsu(repo):
    """What git sees of `jj git init --colocate`."""
    repo.write({".jj/.gitignore": "/*\n"})
    repo.git("branch", "ancient", "HEAD^")
    repo.git("switch", "--detach")
    return repo


@pytest.mark.parametrize(
    "layout",
    [git_crypt, lfs, sparse, separate_git_dir, worktree_of_a_bare_repository, submodule, jujutsu],
)
async def test_a_race_is_kept_and_a_worktree_is_merged(core, repo, layout):
    repo.git("config", "--global", "safe.bareRepository", "explicit")
    repo = layout(repo)
    await core.projects.trust(project := await core.projects.root(str(repo.root)))

    hare, _ = await finish_race(core, await start_race(core, repo.root, WORK))
    await core.races.keep(hare.id)
    assert (repo.read("src/data.txt"), repo.read("other/new.txt")) == ("data\nmore\n", "new\n")

    repo.git("restore", "src")
    (repo.root / "other/new.txt").unlink()
    setup = {"cwd": str(repo.root), "agent": "hare", "mode": "edits", "wants_worktree": True}
    thread_id = await start_thread(core, project, WORK, **setup)
    await at_rest(core, thread_id)
    merged = await core.merges.merge(thread_id, "Work")

    assert not merged.kept_for
    assert repo.git("diff", "--name-only", "main^", "main") == "other/new.txt\nsrc/data.txt"
    assert repo.git("cat-file", "--filters", "main:src/data.txt") == "data\nmore"
    is_plain = repo.git("cat-file", "blob", "main:src/data.txt") == "data\nmore"
    assert is_plain == (layout not in (git_crypt, lfs))
    assert repo.git("status", "--porcelain") == repo.git("branch", "--list", "peon/*") == ""


async def test_jujutsu_without_a_bookmark_is_refused_before_any_work(core, repo):
    jujutsu(repo).git("branch", "--delete", "main", "ancient")
    thread_id = await start_thread(core, repo.root, None, agent="hare")
    with pytest.raises(FolderError, match="jj bookmark create"):
        await core.lifecycle.create(thread_id)
