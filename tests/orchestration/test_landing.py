import os
import subprocess
from pathlib import Path

import pytest

from peon_tui.workspace.errors import WorkspaceError
from tests.driving import at_rest, start_thread
from tests.workspace.repos import LINES, Repo


@pytest.fixture
def repo(project):
    repo = Repo(project)
    repo.commit({"a.txt": LINES, "b.txt": "b\n", ".gitignore": ".env\nbuild/\n*.log\n"})
    return repo


@pytest.fixture
async def task(core, repo):
    """The id of a thread with work in its worktree."""
    thread_id = await start_thread(core, repo.root, None, title="task")
    await core.worktrees.create(thread_id)
    tree = Repo((await core.folders.thread(thread_id)).cwd)
    tree.write({"b.txt": "from the worktree\n", "new.txt": "new\n"})
    return thread_id


@pytest.fixture
async def worktree(core, task):
    return (await core.folders.thread(task)).worktree


@pytest.fixture
def landing(core):
    return core.worktrees


@pytest.fixture
def ask_to_resolve(core, adapter):
    async def ask(thread_id):
        """Returns the agent's prompt, once it has done nothing about it."""
        adapter.feed(thread_id, adapter.END)
        await core.worktrees.ask_to_resolve(thread_id, "Work")
        await at_rest(core, thread_id)
        return adapter.made("start_session")[-1][0].prompt.text

    return ask


def state(*repos):
    return [(r.files(), r.git("status", "--porcelain"), r.git("log", "--all")) for r in repos]


async def test_the_preview_changes_nothing(repo, landing, task, worktree):
    before = state(repo, Repo(worktree.path))
    preview = await landing.preview_merge(task)
    assert (preview.base, preview.method, preview.folder) == ("main", "fast-forward", repo.root)
    assert [change.path for change in preview.changes] == ["b.txt", "new.txt"]
    assert state(repo, Repo(worktree.path)) == before


async def test_a_fast_forward_lands_one_commit_with_the_message(repo, landing, task, worktree):
    await landing.merge(task, "#7 Fix it\n\nBecause.")
    assert repo.git("log", "-1", "--format=%B") == "#7 Fix it\n\nBecause."
    assert repo.read("b.txt") == "from the worktree\n"
    assert not Path(worktree.path).exists()


async def test_a_merge_commit_keeps_the_users_uncommitted_work(repo, landing, task, worktree):
    repo.commit({"other.txt": "moved on\n"}, "Moved on")
    repo.write({"staged.txt": "staged\n"})
    repo.git("add", "staged.txt")
    repo.write({"a.txt": "unstaged\n"})
    status = repo.git("status", "--porcelain")

    assert (await landing.merge(task, "Work")).preview.method == "merge commit"

    assert repo.git("log", "-1", "--format=%s", "HEAD^1") == "Moved on"
    assert (repo.read("new.txt"), repo.git("status", "--porcelain")) == ("new\n", status)


async def test_the_users_branch_is_never_switched(repo, landing, task, worktree):
    repo.git("switch", "--create", "elsewhere")
    await landing.merge(task, "Work")
    assert (repo.git("branch", "--show-current"), repo.read("b.txt")) == ("elsewhere", "b\n")
    assert repo.git("show", "main:b.txt") == "from the worktree"


@pytest.mark.parametrize("path", ["b.txt", "new.txt"], ids=["modified", "ignored"])
async def test_uncommitted_work_is_never_overwritten(repo, landing, task, worktree, path):
    repo.git("config", "merge.autoStash", "true")
    repo.write({path: "the user's\n"})
    Repo(worktree.path).git("add", "--all")
    repo.write({".git/info/exclude": "new.txt\n"})
    before = state(repo, Repo(worktree.path))
    with pytest.raises(WorkspaceError, match=f"would overwrite your work on {path}"):
        await landing.merge(task, "Work")
    assert state(repo, Repo(worktree.path)) == before


async def test_a_conflict_changes_nothing_until_it_is_resolved_in_the_worktree(
    ask_to_resolve, repo, landing, task, worktree
):
    repo.commit({"b.txt": "from main\n"})
    tree = Repo(worktree.path)
    before = state(repo, tree)
    with pytest.raises(WorkspaceError, match=r"conflicts with main in b\.txt"):
        await landing.merge(task, "Work")
    assert state(repo, tree) == before

    assert (await ask_to_resolve(task)).endswith(f"\n\n- {worktree.path}/b.txt")
    assert (await landing.preview_merge(task)).conflicts == ["b.txt"]
    tree.write({"b.txt": "from both\n"})
    await landing.merge(task, "Resolve")

    assert (repo.read("b.txt"), repo.git("status", "--porcelain")) == ("from both\n", "")


async def test_a_conflict_resolved_wholly_in_the_worktrees_favour_merges(
    ask_to_resolve, repo, landing, task, worktree
):
    repo.commit({"b.txt": "from main\n"})
    await ask_to_resolve(task)
    Repo(worktree.path).git("checkout", "HEAD", "b.txt")
    await landing.merge(task, "Resolve")
    assert repo.read("b.txt") == "from the worktree\n"


async def test_a_hook_that_refuses_is_heard(repo, landing, task, worktree):
    repo.hook("pre-commit", "echo lint failed; exit 1")
    with pytest.raises(WorkspaceError, match="lint failed"):
        await landing.merge(task, "Work")
    assert (repo.read("b.txt"), Repo(worktree.path).read("new.txt")) == ("b\n", "new\n")


async def test_a_pull_request_pushes_the_branch_and_calls_gh(
    repo, landing, task, tmp_path, monkeypatch
):
    remote = Repo.create(tmp_path / "remote", None, "--bare")
    repo.git("remote", "add", "upstream", remote.root)
    tools = Repo(tmp_path / "bin")
    script = (
        '[ "$2" = create ] || exit 1\nprintf "%s|" "$@" > "$0.args"\necho https://example.com/1'
    )
    tools.write({"gh": f"#!/bin/sh\n{script}\n"})
    (tools.root / "gh").chmod(0o755)
    monkeypatch.setenv("PATH", str(tools.root), prepend=os.pathsep)

    address = await landing.open_pull_request(task, "Fix $(it)\n\nBecause.")

    assert address == "https://example.com/1"
    assert tools.read("gh.args") == "pr|create|--title=Fix $(it)|--body=Because.|--base=main|"
    assert remote.git("show", "peon/task:new.txt") == "new"


async def test_a_repository_made_inside_the_worktree_outlives_the_merge(landing, task, worktree):
    Repo.create(Path(worktree.path, "app"), {"main.py": "code\n"})
    [commit] = (await landing.merge(task, "Work")).kept_for.commits
    assert commit.startswith("app: ")


@pytest.mark.parametrize("command", ["rebase", "cherry-pick"])
async def test_work_that_git_is_halfway_through_is_not_landed(
    repo, landing, task, worktree, command
):
    tree = Repo(worktree.path)
    tree.commit()
    repo.commit({"b.txt": "from the base\n"})
    subprocess.run(["git", command, "main"], cwd=tree.root, capture_output=True)
    before = state(repo, tree)

    with pytest.raises(WorkspaceError, match=r"b\.txt|rebase"):
        await landing.merge(task, "Work")
    with pytest.raises(WorkspaceError, match=r"b\.txt|rebase"):
        await landing.commit(task, "Work")

    assert state(repo, tree) == before


async def test_a_merge_commit_is_put_to_the_users_hooks(repo, landing, task, worktree):
    repo.commit({"other.txt": "moved on\n"}, "Moved on")
    repo.hook("commit-msg", 'printf "\\n\\nChecked: yes\\n" >> "$1"')
    repo.hook("pre-merge-commit", "cat other.txt new.txt; exit 1")
    with pytest.raises(WorkspaceError, match="moved on\nnew"):
        await landing.merge(task, "Work")
    assert not repo.has("new.txt")
    assert Repo(worktree.path).git("status", "--porcelain") == ""

    repo.hook("pre-merge-commit", "true")
    await landing.merge(task, "Work")

    assert repo.git("log", "-1", "--format=%B") == "Merge branch 'peon/task'\n\nChecked: yes"
    assert not Path(worktree.path).exists()


@pytest.mark.parametrize("land", ["merge", "ask_to_resolve"])
async def test_the_base_never_overwrites_an_ignored_file_in_the_worktree(
    repo, landing, task, worktree, land
):
    repo.write({".env": "KEY=example\n"})
    repo.git("add", "--force", ".env")
    repo.commit()
    Repo(worktree.path).write({".env": "KEY=mine\n"})
    with pytest.raises(WorkspaceError, match=r"overwrite your work on \.env"):
        await getattr(landing, land)(task, "Work")
    assert Repo(worktree.path).read(".env") == "KEY=mine\n"


async def test_a_merge_commit_that_cannot_be_signed_is_never_landed(repo, landing, task, worktree):
    Repo(worktree.path).commit()
    repo.commit({"other.txt": "moved on\n"})
    repo.git("config", "commit.gpgSign", "true")
    repo.git("config", "gpg.program", "false")
    before = state(repo, Repo(worktree.path))
    with pytest.raises(WorkspaceError, match="Nothing was merged"):
        await landing.merge(task, "Work")
    assert state(repo, Repo(worktree.path)) == before
