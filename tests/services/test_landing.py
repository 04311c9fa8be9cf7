import os
import subprocess
from pathlib import Path

import pytest

from peon_tui.domain.basics import PeonError
from peon_tui.domain.landing import MergeConflicts
from peon_tui.git.errors import FolderError
from peon_tui.git.repository import Checkout
from peon_tui.git.worktrees.worktree_setup import copy_included
from tests.driving import at_rest, start_thread
from tests.git.repos import LINES, Repo


@pytest.fixture
def repo(project):
    repo = Repo(project)
    repo.commit({"a.txt": LINES, "b.txt": "b\n", ".gitignore": ".env\nbuild/\n*.log\n"})
    return repo


@pytest.fixture
async def task(core, repo):
    """The id of a thread with work in its worktree."""
    thread_id = await start_thread(core, repo.root, None, title="task")
    await core.lifecycle.create(thread_id)
    tree = Repo((await core.engine.existing_thread(thread_id)).cwd)
    tree.write({"b.txt": "from the worktree\n", "new.txt": "new\n"})
    return thread_id


@pytest.fixture
async def worktree(core, task):
    return (await core.engine.existing_thread(task)).worktree


@pytest.fixture
def landing(core):
    return core.worktrees


@pytest.fixture
def ask_to_resolve(core, adapter):
    async def ask(thread_id):
        """Returns the agent's prompt, once it has done nothing about it."""
        adapter.feed(thread_id, adapter.END)
        await core.merges.ask_to_resolve(thread_id, "Work")
        await at_rest(core, thread_id)
        return adapter.made("start_session")[-1][0].prompt.text

    return ask


@pytest.fixture
def remote(repo, tmp_path, monkeypatch):
    """A remote that has main, and a `gh` that notes its arguments."""
    remote = Repo.create(tmp_path / "remote", None, "--bare")
    repo.git("remote", "add", "upstream", remote.root)
    repo.git("push", "upstream", "main")
    tools = Repo(tmp_path / "bin")
    script = '[ "$2" = create ] || exit 1\nprintf "%s|" "$@" > "$0.args"\necho https://example.com/a/b/pull/1'
    tools.write({"gh": f"#!/bin/sh\n{script}\n"})
    (tools.root / "gh").chmod(0o755)
    monkeypatch.setenv("PATH", str(tools.root), prepend=os.pathsep)
    return remote


@pytest.fixture
def pulls(core):
    return core.pull_requests


@pytest.fixture
def push(pulls):
    async def push(thread_id, message="Work"):
        preview = await pulls.preview_push(thread_id)
        return await pulls.push(thread_id, preview, message)

    return push


async def furnished(core, repo):
    """A thread's id, and its worktree as the agent finds it."""
    thread_id = await start_thread(core, repo.root, None, title="task")
    await core.lifecycle.create(thread_id)
    tree = Repo((await core.engine.existing_thread(thread_id)).cwd)
    await copy_included(await Checkout.containing(repo.root), tree.root)
    return thread_id, tree


def state(*repos):
    return [(r.files(), r.git("status", "--porcelain"), r.git("log", "--all")) for r in repos]


async def test_the_preview_changes_nothing(core, repo, task, worktree):
    before = state(repo, Repo(worktree.path))
    preview = await core.merges.preview(task)
    assert (preview.base, preview.method, preview.folder) == ("main", "fast-forward", repo.root)
    assert [change.path for change in preview.changes] == ["b.txt", "new.txt"]
    assert state(repo, Repo(worktree.path)) == before


async def test_a_fast_forward_lands_one_commit_with_the_message(core, repo, task, worktree):
    await core.merges.merge(task, "#7 Fix it\n\nBecause.")
    assert repo.git("log", "-1", "--format=%B") == "#7 Fix it\n\nBecause."
    assert repo.read("b.txt") == "from the worktree\n"
    assert not Path(worktree.path).exists()


async def test_a_merge_commit_keeps_the_users_uncommitted_work(core, repo, task, worktree):
    repo.commit({"other.txt": "moved on\n"}, "Moved on")
    repo.write({"staged.txt": "staged\n"})
    repo.git("add", "staged.txt")
    repo.write({"a.txt": "unstaged\n"})
    status = repo.git("status", "--porcelain")

    assert (await core.merges.merge(task, "Work")).preview.method == "merge commit"

    assert repo.git("log", "-1", "--format=%s", "HEAD^1") == "Moved on"
    assert (repo.read("new.txt"), repo.git("status", "--porcelain")) == ("new\n", status)


async def test_the_users_branch_is_never_switched(core, repo, task, worktree):
    repo.git("switch", "--create", "elsewhere")
    await core.merges.merge(task, "Work")
    assert (repo.git("branch", "--show-current"), repo.read("b.txt")) == ("elsewhere", "b\n")
    assert repo.git("show", "main:b.txt") == "from the worktree"


@pytest.mark.parametrize("path", ["b.txt", "new.txt"], ids=["modified", "ignored"])
async def test_uncommitted_work_is_never_overwritten(core, repo, task, worktree, path):
    repo.git("config", "merge.autoStash", "true")
    repo.write({path: "the user's\n"})
    Repo(worktree.path).git("add", "--all")
    repo.write({".git/info/exclude": "new.txt\n"})
    before = state(repo, Repo(worktree.path))
    with pytest.raises(FolderError, match=f"would overwrite your work on {path}"):
        await core.merges.merge(task, "Work")
    assert state(repo, Repo(worktree.path)) == before


async def test_a_conflict_changes_nothing_until_it_is_resolved_in_the_worktree(
    core, ask_to_resolve, repo, task, worktree
):
    repo.commit({"b.txt": "from main\n"})
    tree = Repo(worktree.path)
    before = state(repo, tree)
    with pytest.raises(MergeConflicts, match=r"conflicts with main in b\.txt"):
        await core.merges.merge(task, "Work")
    assert state(repo, tree) == before

    assert (await ask_to_resolve(task)).endswith(f"```text\n{worktree.path}/b.txt\n```")
    assert (await core.merges.preview(task)).conflicts == ["b.txt"]
    tree.write({"b.txt": "from both\n"})
    await core.merges.merge(task, "Resolve")

    assert (repo.read("b.txt"), repo.git("status", "--porcelain")) == ("from both\n", "")


async def test_a_conflict_resolved_wholly_in_the_worktrees_favour_merges(
    core, ask_to_resolve, repo, task, worktree
):
    repo.commit({"b.txt": "from main\n"})
    await ask_to_resolve(task)
    Repo(worktree.path).git("checkout", "HEAD", "b.txt")
    await core.merges.merge(task, "Resolve")
    assert repo.read("b.txt") == "from the worktree\n"


async def test_a_hook_that_refuses_is_heard(core, repo, task, worktree):
    repo.hook("pre-commit", "echo lint failed; exit 1")
    with pytest.raises(FolderError, match="lint failed"):
        await core.merges.merge(task, "Work")
    assert (repo.read("b.txt"), Repo(worktree.path).read("new.txt")) == ("b\n", "new\n")


async def test_a_pull_request_pushes_the_branch_and_calls_gh(
    remote, push, task, worktree, tmp_path
):
    result = await push(task, "Fix $(it)\n\nBecause.")

    assert result.pull_request.url == "https://example.com/a/b/pull/1"
    arguments = (tmp_path / "bin/gh.args").read_text()
    assert arguments == "pr|create|--title=Fix $(it)|--body=Because.|--base=main|"
    assert remote.git("show", "peon/task:new.txt") == "new"
    assert Repo(worktree.path).git("rev-parse", "--abbrev-ref", "@{u}") == "upstream/peon/task"


async def test_the_push_preview_lists_all_that_leaves_the_machine(core, repo, remote, pulls):
    repo.commit({"notes.txt": "private\n"}, "Unpushed")
    repo.git("tag", "--annotate", "--message=Private", "private")
    repo.git("config", "push.followTags", "true")
    task, tree = await furnished(core, repo)
    tree.commit({"dump.sql": "rows\n"}, "Add a dump")
    tree.git("rm", "dump.sql", "a.txt")
    tree.commit(message="Remove it")
    tree.write({"new.txt": "new\n"})

    preview = await pulls.preview_push(task)
    await pulls.push(task, preview, "Work")

    assert [commit.split(" ", 1)[1] for commit in preview.base_commits] == ["Unpushed"]
    assert [commit.split(" ", 1)[1] for commit in preview.commits] == ["Remove it", "Add a dump"]
    assert (preview.files, preview.deleted) == (["dump.sql", "new.txt", "notes.txt"], ["a.txt"])
    assert (remote.git("rev-list", "--count", "main..peon/task"), remote.git("tag")) == ("4", "")


@pytest.mark.parametrize("by", ["hand", "pre-commit", "post-commit"])
async def test_only_what_was_previewed_is_pushed(repo, remote, pulls, task, worktree, by):
    preview = await pulls.preview_push(task)
    if by == "hand":
        Repo(worktree.path).write({"new.txt": "a secret\n"})
    elif by == "pre-commit":
        repo.hook(by, "echo secret > late.txt; git add late.txt")
    else:
        repo.hook(by, 'rm "$0"; git commit --allow-empty --message=Secret')
    with pytest.raises(FolderError, match="Ask again"):
        await pulls.push(task, preview, "Work")
    assert remote.git("branch", "--list", "peon/*") == ""


@pytest.fixture
def secrets(repo):
    """Files to copy into worktrees, whose ignore lines are not committed."""
    repo.commit({".gitignore": "", ".worktreeinclude": ".env\nkeys/\n*.pem\n"})
    files = {".env": "KEY=1\n", "keys/one": "1\n", "odd [1]* .pem": "2\n"}
    repo.write({".gitignore": ".env\nkeys/\n*.pem\n", **files})
    return files


@pytest.mark.parametrize("agent", ["edits", "commits", "stages by force", "unignores", "0.1.0"])
async def test_copied_files_are_never_committed(core, repo, secrets, remote, push, landing, agent):
    excludes = repo.read(".git/info/exclude")
    task, tree = await furnished(core, repo)
    tree.write({"new.txt": "new\n"})
    if agent == "commits":
        tree.commit()
    elif agent == "stages by force":
        tree.git("add", "--force", ".env")
    elif agent == "unignores":
        tree.write({"keys/.gitignore": "", ".gitignore": "!.env\n"})
    elif agent == "0.1.0":
        (repo.root / ".git/worktrees/task/peon-copied").unlink()
        repo.write({".git/info/exclude": excludes})

    assert not secrets.keys() & set(await landing.uncommitted(task))
    await push(task)

    pushed = remote.git("ls-tree", "-rz", "--name-only", "peon/task").split("\0")
    assert "new.txt" in pushed
    assert not secrets.keys() & set(pushed)
    assert all(tree.read(path) == text for path, text in secrets.items())
    await landing.remove(task, discard=True)
    assert repo.read(".git/info/exclude") == excludes


async def test_copied_files_are_not_work(core, repo, secrets, landing):
    task, tree = await furnished(core, repo)
    other, _ = await furnished(core, repo)
    await landing.remove(other)
    assert tree.git("status", "--porcelain") == ""
    merged = await core.merges.merge(task, "Work")
    assert (merged.preview.method, tree.root.exists()) == ("already merged", False)


@pytest.mark.parametrize("deleted_again", [False, True])
async def test_a_copied_file_that_the_agent_committed_stays_behind(
    core, repo, secrets, remote, push, deleted_again
):
    task, tree = await furnished(core, repo)
    tree.git("add", "--force", ".env")
    tree.commit()
    if deleted_again:
        tree.git("rm", ".env")
        tree.commit({"new.txt": "new\n"})
    for land in (core.merges.merge, push):
        with pytest.raises(FolderError, match=r"holds \.env, which peon copied in"):
            await land(task, "Work")
    assert remote.git("branch", "--list", "peon/*") == repo.git("log", "main", "--", ".env") == ""


@pytest.mark.parametrize("clone", ["empty", "untracked", "staged", "committed"])
async def test_a_repository_inside_the_worktree_is_refused(
    core, repo, remote, push, landing, task, worktree, clone
):
    tree = Repo(worktree.path)
    Repo.create(tree.root / "vendor/app", None if clone == "empty" else {"main.py": "code\n"})
    if clone == "staged":
        tree.git("add", "--all")
    elif clone == "committed":
        tree.commit()
    before = state(repo, tree)
    for land in (core.merges.merge, push, landing.commit)[: 2 if clone == "committed" else 3]:
        with pytest.raises(FolderError, match="another git repository, in vendor/app"):
            await land(task, "Work")
    assert state(repo, tree) == before


async def test_a_new_submodule_is_merged(core, repo, task, worktree, tmp_path):
    Repo(worktree.path).add_submodule(Repo.create(tmp_path / "library", {"x": "x\n"}), "library")
    await core.merges.merge(task, "Work")
    assert repo.git("ls-tree", "main", "library").startswith("160000")


@pytest.mark.parametrize("hook", ["pre-commit", "pre-merge-commit", "pre-push"])
@pytest.mark.parametrize("folder", [".husky/_", ".git/hooks", "../hooks"])
async def test_hooks_that_are_not_committed_run(
    core, repo, remote, push, task, worktree, folder, hook
):
    repo.commit({"other.txt": "moved on\n"})
    repo.write({f"{folder}/{hook}": "#!/bin/sh\ncat new.txt >&2; exit 1\n"})
    (repo.root / folder / hook).chmod(0o755)
    repo.git("config", "core.hooksPath", folder)
    with pytest.raises(FolderError, match=": new"):
        await (push if hook == "pre-push" else core.merges.merge)(task, "Work")
    assert (repo.has("new.txt"), remote.git("branch", "--list", "peon/*")) == (False, "")


async def test_ignored_hooks_judge_the_agents_own_commits(core, repo):
    repo.write({".husky/_/.gitignore": "*", ".husky/_/pre-commit": "#!/bin/sh\necho no; exit 1\n"})
    (repo.root / ".husky/_/pre-commit").chmod(0o755)
    repo.git("config", "core.hooksPath", ".husky/_")
    _, tree = await furnished(core, repo)
    commit = ["git", "commit", "--allow-empty", "--message=Work"]
    assert subprocess.run(commit, cwd=tree.root, capture_output=True).stderr == b"no\n"


@pytest.mark.parametrize("command", ["rebase", "cherry-pick"])
async def test_work_that_git_is_halfway_through_is_not_landed(
    core, repo, landing, task, worktree, command
):
    tree = Repo(worktree.path)
    tree.commit()
    repo.commit({"b.txt": "from the base\n"})
    subprocess.run(["git", command, "main"], cwd=tree.root, capture_output=True)
    before = state(repo, tree)

    with pytest.raises(PeonError, match=r"b\.txt|rebase"):
        await core.merges.merge(task, "Work")
    with pytest.raises(FolderError, match=r"b\.txt|rebase"):
        await landing.commit(task, "Work")

    assert state(repo, tree) == before


async def test_a_merge_commit_is_put_to_the_users_hooks(core, repo, task, worktree):
    repo.commit({"other.txt": "moved on\n"}, "Moved on")
    repo.hook("commit-msg", 'printf "\\n\\nChecked: yes\\n" >> "$1"')
    repo.hook("pre-merge-commit", "cat other.txt new.txt; exit 1")
    with pytest.raises(FolderError, match="moved on\nnew"):
        await core.merges.merge(task, "Work")
    assert not repo.has("new.txt")
    assert Repo(worktree.path).git("status", "--porcelain") == ""

    repo.hook("pre-merge-commit", "true")
    await core.merges.merge(task, "Work")

    assert repo.git("log", "-1", "--format=%B") == "Merge branch 'peon/task'\n\nChecked: yes"
    assert not Path(worktree.path).exists()


@pytest.mark.parametrize("land", ["merge", "ask_to_resolve"])
async def test_the_base_never_overwrites_an_ignored_file_in_the_worktree(
    core, repo, task, worktree, land
):
    repo.write({".env": "KEY=example\n"})
    repo.git("add", "--force", ".env")
    repo.commit()
    Repo(worktree.path).write({".env": "KEY=mine\n"})
    with pytest.raises(FolderError, match=r"overwrite your work on \.env"):
        await getattr(core.merges, land)(task, "Work")
    assert Repo(worktree.path).read(".env") == "KEY=mine\n"


@pytest.mark.parametrize(
    ("theirs", "mine", "named"),
    [("a.log", "a.log/db", "a.log/"), ("a.log/x/y", "a.log", "a.log"), ("a.log", None, "a.log")],
    ids=["a folder", "a file in place of a folder", "a link"],
)
async def test_the_base_never_displaces_what_is_ignored_in_the_worktree(
    core, repo, task, worktree, tmp_path, theirs, mine, named
):
    repo.write({theirs: "the base's\n"})
    repo.git("add", "--force", theirs)
    repo.commit()
    tree = Repo(worktree.path)
    if mine:
        tree.write({mine: "mine\n"})
    else:
        (tree.root / "a.log").symlink_to(tmp_path)
    with pytest.raises(FolderError, match=f"overwrite your work on {named} in"):
        await core.merges.merge(task, "Work")
    assert tree.read(mine) == "mine\n" if mine else (tree.root / "a.log").is_symlink()


async def test_tracked_files_and_folders_may_trade_places(core, repo, task, worktree):
    tree = Repo(worktree.path)
    for before, after in [("a.txt", "a.txt/inner"), ("a.txt/inner", "a.txt")]:
        repo.git("rm", "--quiet", before)
        repo.commit({after: after})
        with pytest.raises(PeonError, match="no conflicts"):
            await core.merges.ask_to_resolve(task, "Work")
        assert tree.read(after) == after


async def test_a_merge_commit_that_cannot_be_signed_is_never_landed(core, repo, task, worktree):
    Repo(worktree.path).commit()
    repo.commit({"other.txt": "moved on\n"})
    repo.git("config", "commit.gpgSign", "true")
    repo.git("config", "gpg.program", "false")
    before = state(repo, Repo(worktree.path))
    with pytest.raises(FolderError, match="Nothing was merged"):
        await core.merges.merge(task, "Work")
    assert state(repo, Repo(worktree.path)) == before
