"""Where a worktree starts, a thread's own changes in a shared checkout, and updates from a base."""

import json
import os

import pytest

from peon_tui.api.threads import Choices
from peon_tui.config import ConfigError
from peon_tui.domain.basics import PeonError
from peon_tui.domain.state import WorktreeStart
from peon_tui.git.worktrees.lifecycle import readable_name
from peon_tui.orchestration.side_questions import SideQuestions
from tests.driving import at_rest, said, start_thread
from tests.faults.agent import BY_COMMAND, edit, take_turn
from tests.faults.scenes import raced, worked
from tests.git.repos import LINES, Repo

WORK = {"a.txt": [2, "agent"], "new/n.txt": "new\n"}


@pytest.fixture
def repo(editing, project):
    return Repo(project)


@pytest.fixture
def colleague(repo, tmp_path):
    """Someone else's clone, which is the project's `origin`."""
    root = tmp_path / "team/app.git"
    repo.git("clone", "-q", ".", root)
    repo.git("remote", "add", "origin", root)
    return Repo(root)


async def started(core, project, **start):
    return await worked(core, project, WORK, wants_worktree=True, start=WorktreeStart(**start))


async def commit(core, id, chosen=()):
    preview = await core.branches.preview_commit(id, chosen)
    await core.branches.commit(id, "Its work", preview.fingerprint, chosen)
    return preview


async def paths(core, id):
    return [file.change.path for file in (await core.changes.diff(id)).files]


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Исправь новый тест", "исправь-новый-тест"),
        ("修复登录错误。", "修复登录错误"),
        ("Réparer le café", "reparer-le-cafe"),
        ("लॉगिन ठीक करें", "लॉगिन-ठीक-करें"),
        ("❤️ ..\u202e@{", "thread"),
    ],
)
def test_a_branch_is_named_in_the_titles_own_script(title, name):
    assert readable_name(title) == name


async def test_a_name_that_a_remote_has_is_not_taken(editing, repo, colleague):
    colleague.git("branch", "peon/task")
    repo.git("fetch", "origin")
    assert (await started(editing, repo.root)).worktree.branch == "peon/task-2"


async def test_a_remotes_branch_is_fetched_and_the_work_lands_on_it(editing, repo, colleague):
    colleague.git("switch", "-c", "stable")
    colleague.commit({"stable.txt": "stable\n"})
    main = repo.git("rev-parse", "main")
    thread = await started(editing, repo.root, base="origin/stable", branch="fix/it")
    assert (thread.worktree.branch, thread.worktree.base) == ("fix/it", "stable")
    assert await paths(editing, thread.id) == list(WORK)
    await editing.merges.merge(thread.id, "Fix")
    assert repo.git("diff", "--name-only", "origin/stable", "stable").split() == list(WORK)
    assert repo.git("rev-parse", "main") == main


async def test_a_branch_that_only_a_remote_has_is_continued(editing, repo, colleague):
    colleague.git("switch", "-c", "feature")
    repo.git("fetch", "origin")
    colleague.commit({"theirs.txt": "theirs\n"})
    thread = await started(editing, repo.root, branch="feature")
    assert await paths(editing, thread.id) == [*WORK, "theirs.txt"]
    assert "It starts from origin/feature" in (await said(editing, thread.id, "Notice"))[0]


async def test_what_a_stale_local_base_lacks_is_reviewed_as_it_lands(editing, repo, colleague):
    colleague.commit({"theirs.txt": LINES})
    thread = await started(editing, repo.root, base="origin/main")
    review = await editing.changes.review(thread.id)
    assert Repo(thread.cwd).has("theirs.txt") and not repo.has("theirs.txt")
    assert await paths(editing, thread.id) == [*WORK, "theirs.txt"]
    assert [file.change for file in review.diff.files] == (
        await editing.merges.preview(thread.id)
    ).changes
    assert "1 commit from origin/main that your main lacks" in review.note

    colleague.commit({"later.txt": "later\n"})
    assert (await editing.branches.preview_update(thread.id)).source == "origin/main"
    assert await editing.branches.update(thread.id, "Work")
    assert Repo(thread.cwd).has("later.txt")
    repo.git("merge", "--ff-only", "origin/main")
    assert await paths(editing, thread.id) == list(WORK)


@pytest.mark.parametrize(("fork", "branch"), [(False, "feature"), (True, "peon/pr-7-feature")])
async def test_a_worktree_starts_from_a_pull_request(
    editing, repo, colleague, tmp_path, monkeypatch, fork, branch
):
    colleague.git("switch", "--detach")
    colleague.commit({"pull.txt": "pull\n"})
    colleague.git("update-ref", "refs/pull/7/head", "HEAD")
    answer = {
        "url": "https://example.com/team/app/pull/7",
        "baseRefName": "main",
        "headRefName": "feature",
        "headRefOid": colleague.git("rev-parse", "HEAD"),
        "isCrossRepository": fork,
    }
    Repo(tmp_path / "bin").write({"gh": f"#!/bin/sh\necho '{json.dumps(answer)}'\n"})
    (tmp_path / "bin/gh").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    thread = await started(editing, repo.root, pr=7)
    assert (thread.worktree.branch, thread.worktree.base, thread.worktree.pr) == (branch, "main", 7)
    assert await paths(editing, thread.id) == [*WORK, "pull.txt"]


@pytest.mark.parametrize(
    ("start", "reason"),
    [
        ({"base": "nowhere"}, "no branch, tag or commit named nowhere"),
        ({"base": "--all"}, "no branch, tag or commit"),
        ({"branch": "a..b"}, "does not allow"),
        ({"branch": "main/fix"}, "main exists already"),
        ({"pr": 3, "base": "main"}, "has its own base"),
        ({"pr": 3}, "needs GitHub's `gh`"),
    ],
)
async def test_a_start_that_cannot_work_is_refused(api, project, start, reason):
    with pytest.raises(PeonError, match=reason):
        await api.branches.check_start(str(project), WorktreeStart(**start))


async def test_a_project_can_make_worktrees_its_default(api, project):
    (project / ".peon.toml").write_text("worktree = true\n")
    assert (await api.projects.usual_setup(str(project), "scripted")).wants_worktree
    assert await api.projects.is_trusted(str(project))
    assert not (await api.projects.new_setup(str(project), "scripted")).wants_worktree
    (project / ".peon.toml").write_text('worktree = "yes"\n')
    with pytest.raises(ConfigError, match="worktree must be true or false"):
        await api.projects.config(str(project))


async def test_a_threads_changes_follow_it_into_a_worktree(editing, repo):
    edit(repo.root / "a.txt", [30, "user"])
    repo.write({"mine.txt": "mine\n"})
    users = repo.files()
    id = (await worked(editing, repo.root, WORK)).id
    await editing.threads.choose(id, Choices(wants_worktree=True))
    thread = await take_turn(editing, id, {})

    tree = Repo(thread.cwd)
    assert repo.files() == users
    assert "agent" in tree.read("a.txt") and "user" not in tree.read("a.txt")
    assert (await paths(editing, id), thread.added, thread.removed) == (list(WORK), 2, 1)
    await editing.changes.apply(id, await editing.changes.preview_undo(id))
    assert (tree.git("status", "--porcelain"), repo.files()) == ("", users)


async def test_changes_that_do_not_fit_the_base_stay_where_they_are(editing, repo):
    repo.git("branch", "old")
    edit(repo.root / "a.txt", [2, "main"])
    repo.commit()
    id = (await worked(editing, repo.root, WORK)).id
    files = repo.files()
    await editing.threads.choose(id, Choices(wants_worktree=True, start=WorktreeStart(base="old")))
    thread = await take_turn(editing, id, {})
    assert "a.txt" in thread.status.message and not thread.worktree
    assert repo.files() == files and "peon" not in repo.git("branch")


async def test_a_commit_holds_only_the_threads_own_lines(editing, repo):
    repo.write({"staged.txt": "staged\n"})
    repo.git("add", "staged.txt")
    edit(repo.root / "a.txt", [30, "user"])
    edits = {**WORK, "README.md": None, BY_COMMAND: {"b.txt": [2, "who"]}}
    id = (await worked(editing, repo.root, edits)).id
    files = repo.files()

    assert list((await commit(editing, id)).others) == ["b.txt"]

    assert repo.files() == files
    assert repo.git("show", "HEAD:a.txt") + "\n" == LINES.replace("line 3\n", "line 3 agent\n")
    assert repo.git("status", "--porcelain") == " M a.txt\n M b.txt\nA  staged.txt"
    await take_turn(editing, id, {"a.txt": [2, "again"]})
    await commit(editing, id, ["b.txt"])
    assert repo.git("status", "--porcelain") == " M a.txt\nA  staged.txt"
    assert "agent again" in (committed := repo.git("show", "HEAD:a.txt"))
    assert "user" not in committed
    assert not (await editing.branches.preview_commit(id)).changes


async def test_a_draft_is_of_what_is_yet_to_be_committed(editing, repo, monkeypatch):
    async def ask(self, thread, prompt, spent):
        return f"<draft>{prompt.partition('The change:')[2].partition('Use no tools')[0]}</draft>"

    monkeypatch.setattr(SideQuestions, "ask", ask)
    thread = await worked(editing, repo.root, WORK)
    repo.git("commit", "-qm", "A part", "a.txt")
    described = await editing.descriptions.draft(thread.id, "commit")
    assert "new/n.txt" in described and "a.txt" not in described


async def test_lines_that_the_user_also_changed_are_left_out(editing, repo):
    edit(repo.root / "a.txt", [2, "user"])
    preview = await commit(editing, (await worked(editing, repo.root, WORK)).id)
    assert "same lines" in preview.others["a.txt"]
    assert repo.git("status", "--porcelain") == " M a.txt"


async def test_a_refused_commit_changes_nothing(editing, repo):
    id = (await worked(editing, repo.root, WORK)).id
    stale = await editing.branches.preview_commit(id)
    await take_turn(editing, id, {"b.txt": [2, "later"]})
    with pytest.raises(PeonError, match="changed since the preview"):
        await editing.branches.commit(id, "Work", stale.fingerprint)
    repo.hook("pre-commit", "git diff --cached --name-only >&2; exit 1")
    before = repo.git("status", "--porcelain"), repo.git("rev-parse", "HEAD")
    with pytest.raises(PeonError, match=r"a\.txt\nb\.txt\nnew/n\.txt"):
        await commit(editing, id)
    assert (repo.git("status", "--porcelain"), repo.git("rev-parse", "HEAD")) == before


@pytest.mark.parametrize("theirs", ["mine.txt", "a.txt"])
async def test_a_commit_by_someone_else_meanwhile_is_not_taken_for_its_own(editing, repo, theirs):
    repo.write({"mine.txt": "mine\n"})
    id = (await worked(editing, repo.root, WORK)).id
    repo.git("add", "mine.txt", "new/n.txt")
    meanwhile = f"env -u GIT_INDEX_FILE git commit -q --no-verify -m Mine {theirs}"
    repo.hook("pre-commit", f"{meanwhile}; exit 1")

    with pytest.raises(PeonError, match="git commit failed"):
        await commit(editing, id)

    assert repo.git("log", "-1", "--format=%s") == "Mine"
    assert "new/n.txt" in repo.git("diff", "--cached", "--name-only")
    assert "Committed" not in str(await said(editing, id, "Notice"))


async def test_a_commit_counts_if_git_dies_after_it_and_a_hook_added_to_its_message(editing, repo):
    id = (await worked(editing, repo.root, WORK)).id
    repo.hook("commit-msg", 'echo "[T-1] $(cat "$1")" > "$1"')
    repo.hook("post-commit", "kill -9 $PPID")

    with pytest.raises(PeonError, match="git commit failed"):
        await commit(editing, id)

    assert repo.git("log", "-1", "--format=%s") == "[T-1] Its work"
    assert repo.git("status", "--porcelain") == ""
    assert "Committed" in str(await said(editing, id, "Notice"))


async def test_a_races_winner_moves_to_a_branch(editing, repo):
    repo.write({"mine.txt": "mine\n"})
    winner, _ = await raced(editing, repo.root, WORK)
    await editing.races.keep(winner.id)
    await editing.branches.move(winner.id, "won")
    await commit(editing, winner.id)
    assert repo.git("diff", "--name-only", "main", "won").split() == list(WORK)
    assert repo.git("status", "--porcelain") == "?? mine.txt"


async def test_an_update_that_conflicts_goes_to_the_agent(core, adapter, project):
    id = await start_thread(core, project, None, title="Task")
    tree = Repo((await core.branches.move(id)).path)
    tree.write({"README.md": "Ours.\n"})
    Repo(project).commit({"README.md": "Theirs.\n"})
    assert (await core.branches.preview_update(id)).conflicts == ["README.md"]
    adapter.feed(id, adapter.END)
    assert not await core.branches.update(id, "Work")
    await at_rest(core, id)
    assert "Resolve the conflicts" in (await said(core, id, "UserText"))[-1]
    assert (await core.changes.review(id)).warnings["README.md"] == "It still has conflict markers."
