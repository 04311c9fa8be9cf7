"""A worktree's review is what lands, and a thread's counts are those of its review."""

import random
import shutil
import subprocess

import pytest

from peon_tui.domain.basics import PeonError
from peon_tui.domain.review import read_mark
from tests.driving import start_thread
from tests.faults.agent import BY_COMMAND, edit, take_turn
from tests.faults.scenes import worked
from tests.git.repos import LINES, Repo
from tests.world import GIT


async def reviewed(core, thread_id, scope=None):
    files = (await core.changes.diff(thread_id, scope)).files
    return {file.change.path: (file.change.added, file.change.removed) for file in files}


async def counts(core, thread_id):
    thread = await core.threads.get(thread_id)
    return thread.added, thread.removed


async def in_worktree(core, project, *turns):
    thread = await worked(core, project, *turns, wants_worktree=True)
    return thread.id, Repo(thread.cwd)


async def test_hand_edits_are_reviewed_and_a_rebase_adds_nothing(editing, project):
    id, tree = await in_worktree(editing, project, {"a.txt": [2, "agent"]})
    tree.commit()
    Repo(project).commit({"theirs.txt": LINES})
    await editing.checkpoints.take(tree.root)
    tree.git("rebase", "main")
    tree.write({"debug.py": "breakpoint()\n"})

    assert await reviewed(editing, id) == {"a.txt": (1, 1), "debug.py": (1, 0)}
    assert await counts(editing, id) == (2, 1)
    assert await reviewed(editing, id, "turns") == {"a.txt": (1, 1)}


@pytest.mark.parametrize("worktree", [False, True])
async def test_the_counts_are_of_the_diff_and_not_a_sum_of_turns(editing, project, worktree):
    turns = {"n.txt": "1\n2\n3\n4\n5\n"}, {"n.txt": [0, "again"]}
    id = (await worked(editing, project, *turns, wants_worktree=worktree)).id
    assert await counts(editing, id) == (5, 0)
    for left in (5, 0):
        await editing.changes.apply(id, await editing.changes.preview_undo(id))
        assert await counts(editing, id) == (left, 0)


async def test_a_review_writes_nothing_to_the_repository(editing, project):
    id, tree = await in_worktree(editing, project, {"a.txt": [2, "agent"]})
    await editing.merges.forecast(str(project))
    Repo(project).commit({"theirs.txt": "moved\n"})
    tree.write({"notes.txt": "private\n"})
    before = Repo(project / ".git/objects").files()
    assert "notes.txt" in await reviewed(editing, id)
    assert Repo(project / ".git/objects").files() == before


async def test_attributes_hide_no_line(editing, project):
    id, _ = await in_worktree(editing, project, {".gitattributes": "* -diff\n", "x.sh": "evil\n"})
    assert b"+evil" in await editing.changes.patch(id)


async def test_a_conflict_is_named_and_shows_the_threads_own_lines(editing, project):
    id, _ = await in_worktree(editing, project, {"a.txt": [2, "agent"]})
    edit(project / "a.txt", [2, "main"])
    Repo(project).commit({"theirs.txt": "moved\n"})
    review = await editing.changes.review(id)
    assert review.warnings == {"a.txt": "It conflicts with main."}
    assert (review.diff.added, review.diff.removed) == (1, 1)


async def test_when_nothing_can_land_the_review_says_what_it_shows(editing, project):
    id, _ = await in_worktree(editing, project, {"a.txt": [2, "agent"]})
    Repo(project).git("branch", "-m", "main", "trunk")
    review = await editing.changes.review(id)
    assert review.kind == "turns" and "main no longer exists" in review.note


async def test_a_hunk_made_by_hand_is_reverted_with_its_line_endings(editing, project):
    Repo(project).commit({".gitattributes": "*.txt text eol=crlf\n"})
    id, tree = await in_worktree(editing, project, {"new.md": "new\n"})
    crlf = LINES.replace("\n", "\r\n").replace("line 30", "kept")
    tree.write({"a.txt": crlf.replace("line 2\r", "breakpoint()\r")})
    file = (await editing.changes.diff(id)).files[0]
    await editing.changes.revert(id, file.change, file.hunks[0])
    assert tree.read("a.txt") == crlf
    assert await counts(editing, id) == (2, 1)


@pytest.mark.skipif(not shutil.which("git-crypt"), reason="git-crypt is not installed")
async def test_an_encrypted_file_is_reviewed_as_text(editing, project):
    subprocess.run(["git-crypt", "init"], cwd=project, check=True, capture_output=True)
    Repo(project).commit({".gitattributes": "keys filter=git-crypt\n", "keys": LINES})
    id, _ = await in_worktree(editing, project, {"keys": [2, "agent"]})
    [file] = (await editing.changes.diff(id)).files
    assert b"+line 3 agent" in file.patch
    assert await counts(editing, id) == (1, 1)


async def test_a_file_is_unread_again_once_it_changes(editing, project):
    id, tree = await in_worktree(editing, project, {"a.txt": [2, "x"], "b.txt": [2, "x"]})

    async def marks():
        return [read_mark(file.change) for file in (await editing.changes.diff(id)).files]

    await editing.changes.mark_read(id, await marks())
    tree.commit()
    await take_turn(editing, id, {"b.txt": [9, "y"]})
    read = await editing.changes.read_marks(id)
    assert [mark in read for mark in await marks()] == [True, False]


async def test_what_may_be_someone_elses_is_marked(editing, project):
    edits = {"a.txt": [2, "agent"], BY_COMMAND: {"b.txt": [2, "user"], "a.txt": [30, "user"]}}
    id = (await worked(editing, project, edits)).id
    assert (await editing.changes.review(id)).warnings == {
        "a.txt": "Also changed by a command or a person while this thread worked.",
        "b.txt": "Changed by a command or a person while this thread worked.",
    }


@pytest.mark.parametrize("change", ["edit", "hook", "base reset"])
async def test_a_merge_refuses_what_was_not_previewed(editing, project, change):
    (repo := Repo(project)).commit({"dropped.txt": "dropped\n"})
    id, tree = await in_worktree(editing, project, {"a.txt": [2, "agent"]})
    preview = await editing.merges.preview(id)
    if change == "edit":
        tree.write({"late.txt": "late\n"})
    elif change == "hook":
        repo.hook("pre-commit", "echo late > late.txt; git add late.txt")
    else:
        repo.git("reset", "--hard", "HEAD^")
    head = repo.git("rev-parse", "HEAD")
    with pytest.raises(PeonError, match="othing was merged"):
        await editing.merges.merge(id, "Work", reviewed=preview.tree)
    assert repo.git("rev-parse", "HEAD") == head

    await editing.merges.merge(id, "Work", reviewed=(await editing.merges.preview(id)).tree)
    assert "agent" in repo.read("a.txt")


@pytest.mark.parametrize("seed", range(6))
async def test_the_reviewed_diff_is_what_the_merge_changes(editing, project, seed):
    """Both sides edit the same files, but each keeps to lines of its own."""
    chance, main = random.Random(seed), Repo(project)
    id = await start_thread(editing, project, None, title="Task", wants_worktree=True)
    tree = Repo((await take_turn(editing, id, {"first.txt": "1\n"})).cwd)

    def some_edit(side, step):
        if chance.random() < 0.4:
            return f"{side}/{chance.randrange(3)}.txt", f"{side} {step}\n" * chance.randint(1, 4)
        line = chance.randrange(15) + 22 * (side == "main")
        return chance.choice(["a.txt", "b.txt"]), [line, f"{side} {step}"]

    def commit(repo):
        repo.git("add", "--all")
        repo.git("commit", "--allow-empty", "--message", "Work")

    moves = ["agent", "hand", "commit", "base", "base", "rebase", "merge", "rename", "delete"]
    for step, move in enumerate(chance.choices(moves, k=10)):
        own = sorted(tree.root.glob("work/*"))
        if move == "agent":
            await take_turn(editing, id, dict([some_edit("work", step)]))
        elif move in ("hand", "base"):
            repo, side = (tree, "work") if move == "hand" else (main, "main")
            name, how = some_edit(side, step)
            edit(repo.root / name, how)
            if move == "base":
                commit(main)
        elif move in ("commit", "rebase", "merge"):
            commit(tree)
            if move != "commit":
                tree.git(move, *(["--no-edit", "--ff"] * (move == "merge")), "main")
        elif own and move == "rename":
            own[0].rename(own[0].with_name(f"renamed {step}.txt"))
        elif own:
            own[0].unlink()

    patch, diff = await editing.changes.patch(id), await editing.changes.diff(id)
    preview, before = await editing.merges.preview(id), main.git("rev-parse", "HEAD")
    assert preview.changes == [file.change for file in diff.files]
    await editing.merges.merge(id, "Work", reviewed=preview.tree)

    landed = [*GIT, "diff-tree", "-r", "-M", "--patch", "--binary", before, "HEAD"]
    assert patch == subprocess.run(landed, cwd=project, capture_output=True).stdout != b""
    assert await editing.changes.patch(id) == patch
    assert await counts(editing, id) == (diff.added, diff.removed)
