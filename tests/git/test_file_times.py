import pytest

from peon_tui.git.worktrees import file_times
from tests.git.repos import Repo
from tests.landing import working_on


@pytest.fixture
async def worktree(core, project, tmp_path, monkeypatch):
    """Its filter leaves the file `read` whenever git reads a .txt file."""
    monkeypatch.setattr(file_times, "SMALL_INDEX_BYTES", 0)
    repo = Repo(project)
    (project / "link").symlink_to(tmp_path / "nowhere")
    repo.commit({".gitattributes": "*.txt filter=noting\n", "z.txt": "old\n"})
    repo.git("config", "filter.noting.clean", f"touch {tmp_path}/read; cat")
    _, worktree = await working_on(core, repo, "task", {})
    await core.host.finish_work()
    return worktree


def status(worktree):
    return worktree.git("--no-optional-locks", "status", "--porcelain")


def test_git_trusts_the_times_of_a_new_worktrees_files(worktree, tmp_path):
    (tmp_path / "read").unlink(missing_ok=True)
    assert status(worktree) == ""
    assert not (tmp_path / "read").exists()


def test_an_edit_of_the_same_size_is_seen_at_once(worktree):
    worktree.write({"z.txt": "new\n"})
    assert status(worktree) == " M z.txt"


async def test_a_worktree_is_made_though_another_git_has_locked_its_index(
    core, project, monkeypatch
):
    monkeypatch.setattr(file_times, "SMALL_INDEX_BYTES", 0)
    hook = project / ".git/hooks/post-checkout"
    hook.parent.mkdir(exist_ok=True)
    # So that every file is backdated, whenever the second turns.
    hook.write_text('#!/bin/sh\ntouch "$(git rev-parse --git-path index.lock)" $(git ls-files)\n')
    hook.chmod(0o755)

    _, worktree = await working_on(core, Repo(project), "task", {})

    assert worktree.git("branch", "--show-current") == "peon/task"
    assert status(worktree) == ""
