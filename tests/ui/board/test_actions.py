"""The board's less usual keys, and archiving a thread that has a worktree."""

import pytest

from peon_tui.domain.basics import PeonError
from peon_tui.domain.provider_events import TextDelta
from tests.driving import said
from tests.git.repos import Repo
from tests.landing import working_on


@pytest.fixture
async def unmerged(core, project):
    (repo := Repo(project)).commit({"a.txt": "a\n"})
    thread_id, _ = await working_on(core, repo, "Add b", {"b.txt": "b\n"})
    await core.merges.forecast(str(project))
    return await core.threads.get(thread_id)


async def test_a_working_threads_row_shows_its_server_and_command(open_app, threads):
    user = await open_app((100, 24), thread_id=await threads.working("Go"))
    user.enter("!echo http://localhost:5173/app; sleep 600")
    await user.sees("Open http")
    user.enter("!sleep 601")
    await user.sees("1 in background")
    user.press("f2")
    await user.sees("Working", ":5173 · !sleep 601")


async def test_an_archived_thread_stays_listed_while_its_command_runs(open_app, threads, core):
    user = await open_app((100, 24), thread_id=(thread_id := await threads.idle("Go")))
    user.enter("!sleep 600")
    await user.sees("1 in background")
    await core.threads.archive(thread_id, archived=True)
    assert [thread.id for thread in await core.status.threads()] == [thread_id]
    user.press("f2")
    await user.sees("archived · !sleep 600")


async def test_one_prompt_goes_to_several_threads(open_app, threads, core):
    ids = [await threads.unread(name, TextDelta(text="Done.")) for name in "ab"]
    user = await open_app((44, 24))
    user.press("f2", "A", "r")
    await user.sees("Each of these gets")
    user.press(*"go on", "enter")
    await user.sees("2 working")
    assert [await said(core, id, "UserText") for id in ids] == [["a", "go on"], ["b", "go on"]]


async def test_f_sends_the_conflicts_to_the_chosen_thread(open_app, unmerged, project, core):
    Repo(project).commit({"b.txt": "other\n"})
    user = await open_app((44, 24))
    user.press("f2")
    await user.sees("conflicts with main", "f fix")
    user.press("f")
    await user.sees("1 working")
    await core.engine.wait_until(unmerged.id, lambda thread: thread.turn)
    assert "b.txt" in (await said(core, unmerged.id, "UserText"))[-1]


async def test_work_is_landed_and_then_archived(open_app, unmerged, project, threads):
    user = await open_app((44, 24))
    user.press("f2")
    await user.sees("Ready to land")
    user.press("a")
    await user.click("Land the work first")
    await user.sees("Merge into main")
    user.press("enter", "enter")
    await user.sees("Nothing needs you.")
    await threads.become(unmerged.id, lambda thread: thread.archived and not thread.worktree)
    assert (project / "b.txt").read_text() == "b\n"


async def test_a_worktree_is_removed_and_then_archived(open_app, unmerged, threads):
    user = await open_app((44, 24), thread_id=unmerged.id)
    user.enter("/archive")
    await user.click("Remove the worktree first")
    await user.sees("Remove it")
    user.press("down", "enter")
    await user.sees("Uncommitted work:")
    user.press("down", "enter")
    await user.sees("Archived")
    await threads.become(unmerged.id, lambda thread: thread.archived and not thread.worktree)


async def test_s_opens_a_shell_in_the_chosen_threads_worktree(
    open_app, unmerged, tmp_path, monkeypatch
):
    log, shell = tmp_path / "log", tmp_path / "shell"
    shell.write_text(f'#!/bin/sh\necho "$PWD" > {log}\n')
    shell.chmod(0o755)
    log.touch()
    monkeypatch.setenv("SHELL", str(shell))
    user = await open_app((44, 24))
    user.press("f2")
    await user.sees("s shell")
    user.press("s")
    await user.until(log.read_text)
    assert log.read_text() == f"{unmerged.cwd}\n"


async def test_a_pull_request_is_for_the_chosen_thread_and_not_the_one_behind_the_board(
    open_app, unmerged, threads, core, monkeypatch
):
    asked = []

    async def find(thread_id):
        asked.append(thread_id)
        raise PeonError("gh is missing.")

    monkeypatch.setattr(core.pull_requests, "find", find)
    user = await open_app((44, 24), thread_id=await threads.idle("Behind"))
    user.press("f2")
    await user.sees("▌ ▲ Add b")
    user.press("m")
    await user.click("Push and open")
    await user.sees("gh is missing.")
    assert asked == [unmerged.id]
