"""Whose changes undo takes, and what a thread says when it has no checkpoint."""

from pathlib import Path

import pytest

from peon_tui.domain.basics import PeonError
from peon_tui.domain.messages import ToolCall, ToolResult
from peon_tui.domain.provider_events import TurnComplete
from peon_tui.git.checkpoints.manager import Checkpoints
from peon_tui.git.checkpoints.snapshots import Checkpoint
from peon_tui.providers.diffs import file_diff
from tests.driving import at_rest, said, send, start_thread
from tests.git.release import EMPTY_TREE, as_released
from tests.git.repos import LINES, Repo
from tests.racing import SIGN, enlist, finish_race, start_race
from tests.services.test_changes import paths_in_diff, thread_with_turns, undo


@pytest.fixture
def config(home):
    return enlist("hare", "snail")


def edit(adapter, thread_id, file, old, new):
    before = file.read_text()
    file.write_text(before.replace(f"{old}\n", f"{new}\n"))
    diff = file_diff(str(file), before, file.read_text())
    call = ToolCall(call_id=new, name="Edit", kind="edit", paths=(str(file),), diffs=(diff,))
    adapter.feed(thread_id, call, ToolResult(call_id=new))


async def test_of_two_threads_in_one_file_only_the_one_is_undone(core, project, adapter):
    (file := project / "a.txt").write_text(LINES)
    one = await start_thread(core, project)
    await adapter.called("start_session")
    two = await start_thread(core, project)
    await adapter.called("start_session", 2)
    edit(adapter, one, file, "line 3", "one")
    edit(adapter, two, file, "line 30", "two")
    for id in (two, one):
        adapter.feed(id, TurnComplete())
        await at_rest(core, id)

    assert (await undo(core, one)).others == {"a.txt": "the rest, by another thread"}
    assert file.read_text() == LINES.replace("line 30\n", "two\n")
    await undo(core, two)
    assert file.read_text() == LINES


async def test_the_agents_own_command_in_its_worktree_is_undone(real_core, project):
    id = await thread_with_turns(real_core, project, "run echo x >> README.md", wants_worktree=True)
    assert (await undo(real_core, id)).others == {}
    assert Repo((await real_core.engine.existing_thread(id)).cwd).git("status", "--porcelain") == ""


async def test_the_users_edit_between_turns_is_not_in_the_threads_diff(core, project, adapter):
    (file := project / "a.txt").write_text(LINES)
    id = await start_thread(core, project, None)
    for turn, line in enumerate(("3", "30"), 1):
        await send(core, id, "Edit")
        await adapter.called("start_session", turn)
        edit(adapter, id, file, f"line {line}", f"agent {line}")
        adapter.feed(id, TurnComplete())
        await at_rest(core, id)
        Repo(project).edit("a.txt", f"line 1{turn}", "the user's")

    [shown] = (await core.changes.diff(id)).files
    assert (shown.change.added, shown.change.removed) == (2, 2)
    await core.changes.revert(id, shown.change)
    assert file.read_text().count("the user's") == 2
    assert "agent" not in file.read_text()


async def test_a_turn_whose_closing_checkpoint_fails_says_so(real_core, project, monkeypatch):
    id = await thread_with_turns(real_core, project, "write a.txt one")

    async def fail(*arguments):
        raise KeyError("surprise")

    monkeypatch.setattr(Checkpoints, "end_turn", fail)
    await send(real_core, id, "write b.txt two")
    await at_rest(real_core, id)

    assert await said(real_core, id, "Notice") == ["Turn 2 has no diff or undo. 'surprise'"]
    for asking in (real_core.changes.preview_undo(id), real_core.changes.diff(id, 2)):
        with pytest.raises(PeonError, match="Turn 2 has no checkpoint"):
            await asking
    assert (await undo(real_core, id, turn=1)).turns == [1]


async def test_turns_that_the_release_left_empty_say_so(real_core, project):
    core = real_core
    id = await thread_with_turns(core, project, "write a.txt one")
    await as_released(await core.checkpoints.objects(project), "before", "after")

    changes = core.changes
    for ask in (changes.diff, changes.preview_undo, lambda id: changes.preview_rewind(id, 1)):
        with pytest.raises(PeonError, match=r"has no checkpoint.*0\.1\.0"):
            await ask(id)
    await send(core, id, "write b.txt two")
    await at_rest(core, id)
    assert await paths_in_diff(core, id) == ["b.txt"]


async def test_a_race_that_the_release_began_keeps_its_winners_files(
    real_core, project, monkeypatch
):
    async def empty(folder):
        return Checkpoint(EMPTY_TREE, Repo(project).git("rev-parse", "HEAD"))

    monkeypatch.setattr(real_core.changes, "present_files", empty)
    race = await start_race(real_core, project, f"{SIGN} && write README.md won")
    hare, snail = await finish_race(real_core, race)
    await as_released(await real_core.checkpoints.objects(project), "before", "after")

    assert "answer.txt" in (await real_core.races.losses(race, hare.id))[0]
    assert (await real_core.races.preview_keep(hare.id)).by_hand == []
    await real_core.races.keep(hare.id)

    assert Repo(project).git("status", "--porcelain") == " M README.md\n?? answer.txt"
    assert (project / "answer.txt").read_text() == "hare\n"
    assert not Path(snail.cwd).exists()
