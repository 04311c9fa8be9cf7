"""Threads in worktrees, from the first prompt to the merge."""

from pathlib import Path

import pytest

from peon_tui.domain.worktree_losses import WouldLoseWork
from peon_tui.git.errors import FolderError
from tests.driving import at_rest, said, send, start_thread
from tests.git.repos import Repo


@pytest.fixture
def repo(project):
    return Repo(project)


async def in_worktree(core, project, prompt, **setup):
    id = await start_thread(core, project, prompt, wants_worktree=True, title="A task", **setup)
    return await at_rest(core, id)


async def set_up_with(core, repo, command):
    repo.commit({".peon.toml": f"setup = '{command}'\n", ".gitignore": ".env\ndeps\n"})
    await core.projects.trust(str(repo.root))


async def test_the_agent_works_in_a_worktree_that_is_set_up_once(real_core, repo):
    repo.write({".worktreeinclude": ".env\n", ".env": "KEY=1\n"})
    await set_up_with(real_core, repo, "cat .env; echo done >> deps")
    repo.write({"draft.txt": "uncommitted\n"})

    thread = await in_worktree(real_core, repo.root, "write a.txt one")
    await send(real_core, thread.id, "say again")
    await at_rest(real_core, thread.id)

    tree = Repo(thread.cwd)
    assert (tree.read("a.txt"), tree.read("deps"), repo.has("a.txt")) == ("one\n", "done\n", False)
    _, notice, set_up, *_ = await real_core.store.entries(thread.id)
    assert "peon/task. Uncommitted work in 1 file stays behind" in notice.message.text
    assert (set_up.message.name, set_up.output, set_up.result.failed) == (
        "Set up",
        "KEY=1\n",
        False,
    )


async def test_a_failed_set_up_is_shown_and_the_turn_goes_on(real_core, repo):
    await set_up_with(real_core, repo, "exit 7")
    thread = await in_worktree(real_core, repo.root, "say hello")
    assert "failed with status 7" in (await said(real_core, thread.id, "Notice"))[-1]
    assert thread.outcome == "completed"


async def test_an_interrupted_set_up_runs_again(real_core, repo):
    await set_up_with(
        real_core, repo, "echo x >> deps; echo started; grep -c x deps | grep 2 || sleep 600"
    )
    id = await start_thread(real_core, repo.root, "say hello", wants_worktree=True)
    await real_core.engine.wait_until(id, lambda t: any(m.length for m in t.open.values()))
    await real_core.turns.stop(id)
    await send(real_core, id, "say hello")
    assert Repo((await at_rest(real_core, id)).cwd).read("deps") == "x\nx\n"


async def test_nothing_runs_in_a_project_that_is_not_trusted(real_core, repo, tmp_path):
    repo.commit({".peon.toml": f"setup = 'touch {tmp_path}/ran'\n"})
    repo.hook("post-checkout", f"touch {tmp_path}/ran")
    thread = await in_worktree(real_core, repo.root, f"run touch {tmp_path}/ran")
    assert "not trusted" in thread.status.message
    assert not (tmp_path / "ran").exists()


async def test_the_work_never_falls_back_to_the_main_checkout(real_core, repo):
    repo.hook("post-checkout", "echo refused; exit 1")
    thread = await in_worktree(real_core, repo.root, "write a.txt one")
    await send(real_core, thread.id, "write a.txt two")
    thread = await at_rest(real_core, thread.id)
    assert thread.status.message.startswith("The worktree could not be made")
    assert "refused" in thread.status.message
    assert not repo.has("a.txt")
    assert repo.git("branch", "--format=%(refname:short)") == "main"
    assert list(real_core.config.paths.data.glob("worktrees/*/*")) == []


async def test_a_merged_thread_goes_on_in_the_folder_it_came_from(real_core, repo):
    repo.commit({"sub/keep": ""})
    thread = await in_worktree(real_core, repo.root, "write a.txt one", cwd=str(repo.root / "sub"))

    assert not (await real_core.merges.merge(thread.id, "Add a")).kept_for

    assert repo.git("show", "HEAD:sub/a.txt") == "one"
    assert not Path(thread.worktree.path).exists()
    await send(real_core, thread.id, "write b.txt two")
    assert (await at_rest(real_core, thread.id)).worktree is None
    assert repo.read("sub/b.txt") == "two\n"
    assert len((await real_core.changes.diff(thread.id)).files) == 2


async def test_an_edited_ignored_file_keeps_the_worktree_until_the_user_agrees(real_core, repo):
    repo.commit({".gitignore": ".env\n", ".worktreeinclude": ".env\n", ".env": "KEY=1\n"})
    thread = await in_worktree(real_core, repo.root, "write a.txt one && write .env KEY=22")

    merged = await real_core.merges.merge(thread.id, "Add a")

    assert str(merged.kept_for) == "edited ignored files (.env)"
    assert Repo(thread.cwd).read(".env") == "KEY=22\n"
    await real_core.worktrees.remove(thread.id, discard=True)
    assert not Path(thread.cwd).exists()


async def test_the_agent_can_be_asked_to_resolve_a_conflict(core, repo, adapter):
    id = await start_thread(core, repo.root, None)
    await core.lifecycle.create(id)
    tree = Repo((await core.engine.existing_thread(id)).cwd)
    tree.write({"README.md": "theirs\n"})
    repo.commit({"README.md": "ours\n"})

    await core.merges.ask_to_resolve(id, "Rewrite the README")

    [config] = await adapter.called("start_session")
    assert config.prompt.text.endswith(f"```text\n{tree.root}/README.md\n```")
    assert "<<<<<<<" in tree.read("README.md")
    assert repo.read("README.md") == "ours\n"


async def test_a_thread_with_unmerged_work_is_not_deleted_until_it_is_discarded(real_core, repo):
    thread = await in_worktree(real_core, repo.root, "write a.txt one")
    with pytest.raises(WouldLoseWork, match=r"uncommitted work \(a\.txt\)"):
        await real_core.threads.delete(thread.id)
    await real_core.worktrees.commit(thread.id, "Add a")
    with pytest.raises(WouldLoseWork, match=r"unmerged commits \(\w+ Add a\)"):
        await real_core.threads.delete(thread.id)
    assert Repo(thread.cwd).has("a.txt")

    await real_core.threads.delete(thread.id, discard=True)

    assert await real_core.store.thread(thread.id) is None
    assert repo.git("branch", "--format=%(refname:short)") == "main"


async def test_rivals_start_from_the_present_files(real_core, repo):
    repo.write({"README.md": "Uncommitted.\n", "draft.txt": "untracked\n"})
    before = repo.files()
    present = await real_core.changes.present_files(str(repo.root))
    rivals = []
    for answer in ("right", "wrong"):
        id = await start_thread(real_core, repo.root, None)
        await real_core.lifecycle.create(id, present)
        assert Repo((await real_core.engine.existing_thread(id)).cwd).files() == before
        await send(real_core, id, f"write answer.txt {answer}")
        rivals.append(await at_rest(real_core, id))

    [file] = (await real_core.changes.between(rivals[0].cwd, rivals[1].cwd)).files

    assert [line.text for line in file.hunks[0].lines] == ["right", "wrong"]
    assert repo.files() == before


async def test_a_worktree_can_hold_the_files_as_an_earlier_turn_left_them(real_core, repo):
    id = await start_thread(real_core, repo.root, "write a.txt one")
    await at_rest(real_core, id)
    then = repo.files()
    repo.commit({"a.txt": "later\n", "b.txt": "later\n"})
    fork = await start_thread(real_core, repo.root, None)
    await real_core.lifecycle.create(fork, await real_core.changes.files_after(id, 1))
    assert Repo((await real_core.engine.existing_thread(fork)).cwd).files() == then


async def test_a_thread_says_where_it_has_moved_before_what_the_move_ends(real_core, repo):
    thread = await in_worktree(real_core, repo.root, "say hello", mode="full")
    await real_core.worktrees.remove(thread.id)
    *_, moved, ended = await said(real_core, thread.id, "Notice")
    assert moved.endswith(f"now works in {repo.root}.")
    assert ended.endswith("ends full mode.")


@pytest.mark.parametrize("action", ["commit", "merge"])
async def test_a_failed_hooks_report_stays_in_the_thread(real_core, repo, action):
    thread = await in_worktree(real_core, repo.root, "write a.txt one")
    repo.hook("pre-commit", "echo 'a.txt:1: too short'; echo '1 error'; exit 1")
    with pytest.raises(FolderError, match="too short"):
        await {"commit": real_core.worktrees.commit, "merge": real_core.merges.merge}[action](
            thread.id, "Add a"
        )
    notice = (await real_core.store.entries(thread.id))[-1].message
    assert notice.text == f"Could not {action}."
    assert notice.detail.endswith("a.txt:1: too short\n1 error")
