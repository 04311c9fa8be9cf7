"""Pointing a thread at another folder, above all after its project has moved."""

import shutil
from pathlib import Path

import pytest

from peon_tui.domain.basics import PeonError
from peon_tui.domain.worktree_losses import WouldLoseWork
from tests.driving import at_rest, send, start_thread
from tests.git.repos import Repo
from tests.world import make_project


@pytest.fixture
def core(real_core):
    return real_core


async def worked(core, project, **setup):
    id = await start_thread(core, project, "write a.txt one", title="A task", **setup)
    return await at_rest(core, id)


def renamed(project):
    return Repo(project.rename(project.with_name("moved")))


async def move(core, thread, folder):
    await core.relocation.move(thread.id, str(folder))
    return await core.engine.existing_thread(thread.id)


async def told_to_agent(core, thread):
    notice = (await core.store.entries(thread.id))[-1].message
    return notice.for_agent and notice.text


async def changed(core, thread):
    return [file.change.path for file in (await core.changes.diff(thread.id)).files]


@pytest.mark.parametrize("replaced", [False, True])
async def test_a_turn_names_the_moved_project_and_the_remedy(core, project, replaced):
    thread = await worked(core, project, wants_worktree=True)
    renamed(project)
    if replaced:
        make_project(project)

    await send(core, thread.id, "write b.txt two")

    status = (await at_rest(core, thread.id)).status
    assert status.kind == "folder"
    assert f"{project} " in status.message
    assert "/folder" in status.message
    with pytest.raises(WouldLoseWork, match="may have unmerged work"):
        await core.threads.delete(thread.id)


@pytest.mark.parametrize("since", ["nothing", "repaired", "replaced"])
async def test_a_worktree_follows_its_project_goes_on_and_merges(core, project, since):
    Repo(project).commit({"sub/keep": ""})
    before = await worked(core, project, wants_worktree=True, cwd=str(project / "sub"))
    moved = renamed(project)
    if since == "repaired":
        moved.git("worktree", "repair")
    elif since == "replaced":
        make_project(project)

    thread = await move(core, before, moved.root)

    assert (thread.project, thread.cwd) == (str(moved.root), before.cwd)
    assert thread.worktree == before.worktree.but(origin=str(moved.root / "sub"))
    assert str(moved.root) in await told_to_agent(core, thread)
    await core.projects.trust(thread.project)
    await send(core, thread.id, "write b.txt two")
    await at_rest(core, thread.id)
    assert await changed(core, thread) == ["sub/a.txt", "sub/b.txt"]
    assert not (await core.merges.merge(thread.id, "Add both")).kept_for
    assert (moved.read("sub/a.txt"), moved.read("sub/b.txt")) == ("one\n", "two\n")
    assert not Path(before.worktree.path).exists()


async def test_a_worktree_is_not_left_for_the_checkout_or_a_copy_of_it(core, project, tmp_path):
    thread = await worked(core, project, wants_worktree=True)
    for folder in project, shutil.copytree(project, tmp_path / "copy"):
        with pytest.raises(PeonError, match=r"Merge it .* or remove it"):
            await move(core, thread, folder)
    assert await core.engine.existing_thread(thread.id) == thread


async def test_a_stranded_worktree_joins_no_other_repository(core, project, tmp_path):
    thread = await worked(core, project, wants_worktree=True)
    renamed(project)
    other = make_project(tmp_path / "other")
    for folder in other, tmp_path:
        with pytest.raises(PeonError, match="is not in the repository"):
            await move(core, thread, folder)

    await core.worktrees.remove(thread.id, discard=True)

    assert (await move(core, thread, other)).cwd == str(other)


async def test_a_thread_can_move_within_its_worktree(core, project):
    before = await worked(core, project, wants_worktree=True)
    (inner := Path(before.cwd, "inner")).mkdir()
    thread = await move(core, before, inner)
    assert (thread.cwd, thread.worktree) == (str(inner), before.worktree)


@pytest.mark.parametrize("by_git", [False, True])
async def test_a_thread_follows_its_moved_worktree_and_loses_nothing(core, project, by_git):
    thread, new = await worked(core, project, wants_worktree=True), project.with_name("elsewhere")
    Repo(thread.cwd).git("add", "a.txt")
    Repo(thread.cwd).write({"a.txt": "later\n"})
    if by_git:
        Repo(project).git("worktree", "move", thread.cwd, str(new))
    else:
        Path(thread.cwd).rename(new)

    thread = await move(core, thread, new)

    assert (thread.cwd, thread.worktree.path) == (str(new), str(new))
    assert Repo(new).git("show", ":a.txt") == "one"
    assert not (await core.merges.merge(thread.id, "Add a")).kept_for
    assert Repo(project).read("a.txt") == "later\n"


@pytest.mark.parametrize("remedy", ["folder", "delete"])
async def test_in_a_bare_repository_the_worktrees_origin_can_go(core, project, remedy):
    bare, origin, other = map(project.with_name, ("bare.git", "origin", "other"))
    Repo(project).git("clone", "--bare", str(project), str(bare))
    for checkout in origin, other:
        Repo(bare).git("worktree", "add", str(checkout))
    await core.projects.trust(root := await core.projects.root(str(origin)))
    thread = await worked(core, root, wants_worktree=True, cwd=str(origin))
    Repo(bare).git("worktree", "remove", str(origin))
    await send(core, thread.id, "write b.txt two")
    assert f"{origin} no longer holds" in (await at_rest(core, thread.id)).status.message

    if remedy == "delete":
        await core.threads.delete(thread.id, discard=True)
        assert not Path(thread.cwd).exists()
    else:
        await move(core, thread, other)
        await send(core, thread.id, "write b.txt two")
        await at_rest(core, thread.id)
        assert await changed(core, thread) == ["a.txt", "b.txt"]


async def test_following_a_moved_project_counts_as_starting_the_agent_again(core, project):
    thread = await worked(core, project, wants_worktree=True)

    assert await core.relocation.check(thread.id, str(renamed(project).root))


async def test_a_worktree_that_has_gone_is_left_and_its_commits_stay(core, project):
    thread = await worked(core, project, wants_worktree=True)
    await core.worktrees.commit(thread.id, "Add a")
    shutil.rmtree(thread.cwd)

    thread = await move(core, thread, project)

    assert (thread.cwd, thread.worktree) == (str(project), None)
    assert Repo(project).git("show", "peon/task:a.txt") == "one"
    assert "peon/task" in await told_to_agent(core, thread)


async def test_diff_and_undo_follow_a_plain_thread_to_the_new_place(core, project):
    thread = await worked(core, project)
    moved = renamed(project)
    with pytest.raises(PeonError, match="/folder"):
        await changed(core, thread)

    await move(core, thread, moved.root)

    assert await told_to_agent(core, thread) == f"This thread now works in {moved.root}."
    assert await changed(core, thread) == ["a.txt"]
    await core.changes.apply(thread.id, await core.changes.preview_undo(thread.id))
    assert not moved.has("a.txt")


async def test_in_an_unrelated_repository_the_diff_does_not_look_empty(core, project, tmp_path):
    Repo(project).commit({"only here": ""})
    thread = await worked(core, project)
    renamed(project)
    await move(core, thread, make_project(tmp_path / "other"))
    with pytest.raises(PeonError, match="changed files, but has no checkpoints"):
        await changed(core, thread)
