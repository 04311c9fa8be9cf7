"""Getting a worktree, and landing it."""

from pathlib import Path

import pytest

from tests.driving import at_rest, said, send, start_thread
from tests.git.repos import Repo


@pytest.fixture
def landing(open_app, work):
    async def landing(prompt="write b.txt bee"):
        thread = await work(prompt, wants_worktree=True)
        return await open_app((80, 24), thread_id=thread.id), Repo(thread.cwd)

    return landing


async def test_a_second_thread_in_a_busy_folder_is_offered_a_worktree(open_app, core, repo):
    await start_thread(core, repo.root, "wait", title="First")
    user = await open_app((80, 24))
    await user.sees("“First” is working in this folder · f7 use a worktree")
    user.press("f7")
    await user.sees("stays behind")
    await user.no_longer_sees("is working in this folder")
    user.enter("write b.txt bee")
    await user.sees("b.txt +1")
    assert not repo.has("b.txt")


async def test_a_merge_is_previewed_and_takes_an_edited_message(landing, repo):
    user, tree = await landing()
    user.press("f8")
    await user.sees("Land peon/task", "Into main, by fast-forward", "create  b.txt")
    user.press("enter", *", done", "ctrl+j", "ctrl+j", *"Why.", "enter")
    await user.sees("Merged into main.")
    assert repo.git("log", "-1", "--format=%B") == "A task, done\n\nWhy."
    assert repo.read("b.txt") == "bee\n" and not tree.root.exists()


async def test_a_failing_hook_is_shown_and_the_message_is_kept(landing, repo):
    user, tree = await landing()
    repo.hook("pre-commit", "echo '[b]lint failed' >&2; exit 1")
    user.enter("/commit")
    user.press("ctrl+u", *"Careful words", "enter")
    await user.sees("[b]lint failed")
    repo.hook("pre-commit", "true")
    user.enter("/commit")
    user.press("enter")
    await user.sees("Committed on peon/task")
    assert tree.git("log", "-1", "--format=%s") == "Careful words"
    assert not repo.has("b.txt")


async def test_on_a_conflict_one_key_asks_the_agent(landing, repo, core):
    user, tree = await landing()
    repo.commit({"b.txt": "wasp\n"})
    head, thread_id = repo.git("rev-parse", "HEAD"), user.app.pane.thread_id
    user.press("f8")
    await user.sees("It conflicts with main", "Ask scripted to resolve it")
    assert "Merge into" not in user.text()
    user.press("enter")
    await user.sees("f8 merges again")
    await at_rest(core, thread_id)
    assert "Resolve the conflicts" in (await said(core, thread_id, "UserText"))[-1]
    assert (repo.git("rev-parse", "HEAD"), repo.read("b.txt")) == (head, "wasp\n")

    tree.write({"b.txt": "bee and wasp\n"})
    user.press("f8")
    await user.sees("Merge into main")
    user.press("enter", "enter")
    await user.sees("Merged into main.")
    assert repo.read("b.txt") == "bee and wasp\n"


async def test_the_users_uncommitted_work_rules_out_a_merge(landing, repo):
    user, _ = await landing()
    repo.write({"b.txt": "mine\n"})
    user.press("f8")
    await user.sees("would overwrite your work")
    assert "Merge into" not in user.text() and "▌Cancel" in user.text()


async def test_clean_up_asks_before_losing_an_ignored_file(landing):
    user, tree = await landing("write b.txt bee && write .env KEY")
    user.press("f8", "enter", "enter")
    await user.sees("Ignored files that were made or edited there", ".env")
    user.press("enter", "f8")
    await user.sees("main has everything")
    assert tree.has(".env")
    user.press("enter")
    await user.click("Discard them and remove it")
    await user.until(lambda: not tree.root.exists())


async def test_deleting_unmerged_work_is_refused_until_it_is_discarded(landing):
    user, tree = await landing()
    for answer in ("Keep it", "Discard it and delete"):
        assert Path(tree.root, "b.txt").exists()
        user.enter("/delete")
        await user.click("Delete it")
        await user.sees("Discard unmerged work?", "b.txt")
        await user.click(answer)
    await user.until(lambda: not tree.root.exists())


async def test_without_a_worktree_the_threads_own_changes_are_committed(open_app, work, repo):
    repo.write({"mine.txt": "mine\n"})
    user = await open_app(thread_id=(await work("write b.txt bee && run touch c.txt")).id)
    user.press("f8")
    await user.sees("create  b.txt", "Left out:", "c.txt: Changed by a command", "Commit on main")
    user.press("down", "down", "enter")
    await user.sees("Taken whole:")
    user.press("enter")
    await user.sees("Commit 2 files")
    user.press("enter")
    await user.sees("Committed b.txt")
    assert repo.git("status", "--porcelain") == "?? mine.txt"


async def test_the_landing_dialog_opens_the_review_where_files_are_marked_read(landing):
    user, tree = await landing()
    tree.write({"hand.txt": "by hand\n"})
    user.press("f8")
    await user.sees("Land peon/task", "Review the changes")
    user.press("escape")  # the dialog hides the counts
    await user.no_longer_sees("Land peon/task")
    await user.sees("+2 −0")
    user.press("f8")
    await user.sees("Land peon/task", "Review the changes")
    await user.click("Review the changes")
    await user.sees("To land on main", "by hand", "space read")
    user.press("space")
    await user.sees("2/2 hand.txt", "1 read")
    user.press("escape")
    await user.sees("Land peon/task")
    user.press("escape", "ctrl+l")
    await user.sees("1/2 b.txt ✓")
    user.press("t", *"All the turns", "enter")
    await user.sees("All the turns · A task")
    assert "by hand" not in user.text()


async def test_a_worktree_starts_from_the_base_that_is_named(open_app, repo, core):
    repo.git("branch", "stable")
    user = await open_app()
    user.enter("/worktree stabel")
    await user.sees("no branch, tag or commit named")
    user.enter("/worktree stable")
    await user.sees("small · ask · new worktree from stable")
    user.enter("/branch fix/it")
    await user.sees("small · ask · new worktree on fix/it from stable")
    user.enter("say hello")
    await user.sees("⎇ fix/it")
    worktree = (await at_rest(core, user.app.pane.thread_id)).worktree
    assert (worktree.branch, worktree.base) == ("fix/it", "stable")


async def test_one_key_updates_the_worktree_from_its_base(landing, repo):
    user, tree = await landing()
    repo.commit({"theirs.txt": "theirs\n"}, "Their work")
    user.press("alt+u")
    await user.sees("Update from main", "Their work", "First commits 1 file")
    user.press("enter")
    await user.sees("Merged 1 commit from main.", "+1 −0")
    assert tree.has("theirs.txt")


async def test_a_command_that_takes_no_argument_refuses_one(landing):
    user, _ = await landing()
    user.enter("/merge into stable")
    await user.sees("/merge takes nothing after it.", "❯ /merge into stable")
    assert "Land peon/task" not in user.text()


async def test_a_worktree_follows_its_project_and_goes_nowhere_else(open_app, work, repo):
    thread = await work("write b.txt bee", wants_worktree=True)
    user = await open_app(thread_id=thread.id)
    user.enter(f"/folder {repo.root}")
    await user.sees("/remove-worktree")
    user.app.clear_notifications()

    moved = repo.root.rename(repo.root.with_name("moved"))
    user.enter("/remove-worktree")
    await user.click("Remove it")
    await user.sees("unmerged", "/folder", "Keep the worktree")
    user.press("enter")
    await user.until(lambda: user.app.window.is_active)
    user.enter(f"/folder {moved}")
    await user.until(lambda: user.app.pane.thread.worktree.origin == str(moved))
    user.enter("/merge")
    await user.sees("Merge into main", "create  b.txt")


async def test_continuing_asks_where_a_worktrees_project_has_gone(open_app, work, repo, core):
    thread = await work("write b.txt bee", wants_worktree=True)
    moved = repo.root.rename(repo.root.with_name("moved"))
    await send(core, thread.id, "write c.txt sea")
    user = await open_app(folder=str(moved), thread_id=thread.id)
    await user.sees("f5 to choose another")
    await at_rest(core, thread.id)
    user.press("f5")
    await user.sees("Where is this thread's folder")
    user.enter(str(moved))
    await user.sees("Trust this folder?", "f5 to continue")
