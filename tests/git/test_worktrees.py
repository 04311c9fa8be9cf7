import shutil
from pathlib import Path

import pytest

from peon_tui.git.errors import FolderError
from peon_tui.git.repository import Checkout
from peon_tui.git.worktrees import worktree_setup
from peon_tui.git.worktrees.lifecycle import (
    add_worktree,
    drop_unlinked_record,
    losses_in,
    plan_worktree,
    readable_name,
    unregister_worktree,
)
from tests.git.repos import Repo


@pytest.fixture
def make(repo, tmp_path):
    async def make(title="Fix the flaky test"):
        source = await Checkout.containing(repo.root)
        worktree, commit = await plan_worktree(source, tmp_path / "worktrees", title)
        await add_worktree(source, worktree, commit)
        await worktree_setup.clone_submodules(repo.root, Path(worktree.path))
        await worktree_setup.copy_included(source, Path(worktree.path))
        await worktree_setup.mark_ready(await Checkout.containing(Path(worktree.path)))
        return worktree

    return make


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Fix the flaky retry test", "fix-flaky-retry-test"),
        ("Résumé: ../x.lock; $(rm)", "resume-x-lock-rm"),
        ("Upgrade pydantic and everything else that is old", "upgrade-pydantic-and-everything"),
        ("x" * 50, "x" * 32),
        ("日本語", "日本語"),
    ],
)
def test_names_are_readable(title, name):
    assert readable_name(title) == name


async def test_a_worktree_starts_from_head_and_records_its_base(repo, make):
    repo.git("switch", "--create", "feature")
    repo.write({"b.txt": "uncommitted\n"})
    worktree = await make()
    assert (worktree.branch, worktree.base) == ("peon/fix-flaky-test", "feature")
    assert (Repo(worktree.path).read("b.txt"), repo.read("b.txt")) == ("b\n", "uncommitted\n")


async def test_a_name_that_is_taken_gives_another(repo, make):
    repo.git("branch", "peon/x")
    repo.git("branch", "peon/x-2/deeper")
    made = [await make("x"), await make("x")]
    assert {worktree.branch for worktree in made} == {"peon/x-3", "peon/x-4"}


async def test_a_branch_named_peon_is_no_obstacle(repo, make):
    repo.git("branch", "peon")
    assert (await make("x")).branch == "peon-x"


async def test_a_repository_with_no_commit_is_refused(tmp_path):
    empty = await Checkout.containing(Repo.create(tmp_path / "empty").root)
    with pytest.raises(FolderError, match="Commit something first"):
        await plan_worktree(empty, tmp_path / "worktrees", "x")


async def test_it_gets_submodules_and_the_included_ignored_files(repo, make, tmp_path):
    library = Repo.create(tmp_path / "library", {"lib.py": "code\n"})
    repo.add_submodule(library, "vendor/library")
    repo.write({".worktreeinclude": "*.env\nbuild/\n", ".env": "KEY=1\n", "build/deep/x": "x"})
    repo.write({"not-ignored.env": "", "not-included.log": ""})

    tree = Repo((await make()).path)

    gained = tree.files().keys() - set(repo.git("ls-files").split())
    assert gained == {".env", "build/deep/x", "vendor/library/lib.py"}
    assert tree.git("status", "--porcelain") == ""
    assert tree.git("-C", "vendor/library", "remote", "get-url", "origin") == str(library.root)


@pytest.mark.parametrize("newline", ["\r\n", "\r"], ids=["CRLF", "CR"])
async def test_a_worktreeinclude_works_as_editors_save_it(repo, make, newline):
    repo.write({".env": "KEY=1\n", "build/é": "x"})
    patterns = repo.root / ".worktreeinclude"
    patterns.write_text(".env \n# Built\nbuild/é", encoding="utf-8-sig", newline=newline)

    assert Repo((await make()).path).files().keys() >= {".env", "build/é"}


async def test_a_worktreeinclude_in_utf_16_is_refused(repo, make):
    (repo.root / ".worktreeinclude").write_text(".env\n", encoding="utf-16")

    with pytest.raises(FolderError, match="worktreeinclude is not UTF-8"):
        await make()


async def test_an_untouched_worktree_goes_with_its_branch(repo, make):
    repo.write({".worktreeinclude": ".env\n", ".env": "KEY=1\n"})
    worktree = await make()
    repo.write({".env": "KEY=changed in the project\n"})
    Repo(worktree.path).write({"build/CACHEDIR.TAG": "", "build/x.o": "made by a tool"})
    project = await Checkout.containing(repo.root)

    assert not await losses_in(project, worktree)
    shutil.rmtree(worktree.path)
    await unregister_worktree(project, worktree)

    assert repo.git("branch", "--format=%(refname:short)") == "main"


async def test_every_kind_of_work_that_would_be_lost_is_named(repo, make, tmp_path):
    repo.add_submodule(Repo.create(tmp_path / "library", {"lib.py": "code\n"}), "library")
    repo.write({".worktreeinclude": ".env\n", ".env": "KEY=1\n"})
    worktree = await make()
    tree = Repo(worktree.path)
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    tree.git("-C", "library", *identity, "commit", "--allow-empty", "--message", "In the library")
    tree.commit(message="Unmerged")
    tree.write({".env": "KEY=22\n", "draft.txt": "x"})

    losses = await losses_in(await Checkout.containing(repo.root), worktree)

    assert (losses.uncommitted, losses.ignored) == (["draft.txt"], [".env"])
    assert [commit.split()[-1] for commit in losses.commits] == ["Unmerged", "library"]


async def test_a_worktree_deleted_by_hand_still_guards_its_commits(repo, make):
    worktree = await make()
    Repo(worktree.path).commit({"b.txt": "work\n"})
    shutil.rmtree(worktree.path)
    project = await Checkout.containing(repo.root)
    assert len((await losses_in(project, worktree)).commits) == 1
    await unregister_worktree(project, worktree)
    assert len(repo.git("worktree", "list").splitlines()) == 1


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
async def test_an_edit_that_git_was_told_to_overlook_is_a_loss(repo, make, flag):
    worktree = await make()
    tree = Repo(worktree.path)
    tree.git("update-index", flag, "a.txt", "b.txt")
    tree.write({"b.txt": "my own settings\n"})
    losses = await losses_in(await Checkout.containing(repo.root), worktree)
    assert losses.uncommitted == ["b.txt"]


async def test_the_record_of_a_worktree_with_a_like_path_is_left_alone(repo, make, tmp_path):
    worktree = await make()
    twin = tmp_path.joinpath("elsewhere", *Path(worktree.path).parts[-2:])
    repo.git("worktree", "add", "--detach", twin)
    shutil.rmtree(worktree.path)

    for _ in range(2):
        await unregister_worktree(await Checkout.containing(repo.root), worktree)

    assert Repo(twin).git("rev-parse", "HEAD") == repo.git("rev-parse", "HEAD")


async def test_only_a_record_that_git_never_linked_is_dropped(repo, tmp_path):
    source = await Checkout.containing(repo.root)
    worktree, commit = await plan_worktree(source, tmp_path / "worktrees", "task")
    repo.write({".git/worktrees/task/locked": "initializing"})
    drop_unlinked_record(source, worktree)
    assert not repo.has(".git/worktrees/task")
    await add_worktree(source, worktree, commit)
    drop_unlinked_record(source, worktree)
    assert repo.has(".git/worktrees/task/HEAD")
