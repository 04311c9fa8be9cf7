"""Checkpoints, diffs, undo and rewind, on threads whose agent is a real process."""

import asyncio
import os
import sys

import pytest

from peon_tui.domain.basics import PeonError
from peon_tui.domain.messages import ToolCall, ToolResult
from peon_tui.domain.provider_events import TurnComplete
from peon_tui.domain.turns import FileChange
from peon_tui.wiring.local_api import open_local_api
from tests.driving import at_rest, said, send, start_thread
from tests.git.repos import Repo


async def thread_with_turns(core, folder, first, *later, **setup):
    thread_id = await start_thread(core, folder, first, **setup)
    await at_rest(core, thread_id)
    for prompt in later:
        await send(core, thread_id, prompt)
        await at_rest(core, thread_id)
    return thread_id


async def undo(core, thread_id, **options):
    preview = await core.changes.preview_undo(thread_id, **options)
    await core.changes.apply(thread_id, preview)
    return preview


async def paths_in_diff(core, thread_id, turn=None):
    return [file.change.path for file in (await core.changes.diff(thread_id, turn)).files]


async def next_prompt_as_heard(core, thread_id):
    await send(core, thread_id, "echo")
    await at_rest(core, thread_id)
    return (await said(core, thread_id))[-1]


async def test_a_turn_ends_with_its_files_whoever_changed_them(real_core, project):
    id = await thread_with_turns(real_core, project, r"write a.txt 1\n2 && run rm README.md")
    [turn] = await real_core.store.turns(id)
    assert turn.changes == (
        FileChange(path="README.md", removed=1),
        FileChange(path="a.txt", added=2),
    )


@pytest.mark.skipif(sys.platform != "linux", reason="other file systems insist on UTF-8")
async def test_a_name_that_is_not_utf8_is_recorded_and_undone(real_core, project):
    id = await thread_with_turns(real_core, project, r"""run touch "$(printf 'caf\351')" """)
    assert (await real_core.store.turns(id))[0].changes == (FileChange(path="caf?"),)
    await undo(real_core, id, chosen="all")
    assert sorted(os.listdir(project)) == [".git", "README.md"]


async def test_the_threads_diff_leaves_out_the_users_files_and_what_was_undone(real_core, project):
    id = await thread_with_turns(real_core, project, "write a.txt one")
    (project / "mine.txt").write_text("the user's\n")
    await send(real_core, id, "write b.txt two")
    await at_rest(real_core, id)
    assert await paths_in_diff(real_core, id) == ["a.txt", "b.txt"]

    await undo(real_core, id)

    assert await paths_in_diff(real_core, id) == ["a.txt"]
    assert await paths_in_diff(real_core, id, 2) == ["b.txt"]
    with pytest.raises(PeonError, match="no turn 3"):
        await real_core.changes.diff(id, 3)


async def test_a_threads_line_counts_follow_whatever_reverses_its_changes(real_core, project):
    changes = real_core.changes
    id = await thread_with_turns(real_core, project, r"write a.txt 1\n2", "write README.md new")

    async def counts():
        thread, diff = await real_core.engine.existing_thread(id), await changes.diff(id)
        assert (thread.added, thread.removed) == (diff.added, diff.removed)
        return thread.added, thread.removed

    assert await counts() == (3, 1)
    await undo(real_core, id)
    assert await counts() == (2, 0)
    await changes.apply(id, await changes.preview_redo(id))
    assert await counts() == (3, 1)
    await changes.revert(id, (await changes.diff(id, 1)).files[0].change)
    assert await counts() == (1, 1)
    await changes.rewind(id, 2, await changes.preview_rewind(id, 2))
    assert await counts() == (0, 0)


async def test_undo_names_the_turn_whose_files_it_left_apart(real_core, project):
    id = await thread_with_turns(real_core, project, "write a.txt one && run touch made.txt")
    await undo(real_core, id)
    with pytest.raises(PeonError, match=r"listed apart.*undo turn 1 by its number"):
        await undo(real_core, id)

    await undo(real_core, id, turn=1, chosen=["made.txt"])
    with pytest.raises(PeonError, match="no turn of this thread has changes left"):
        await undo(real_core, id)


async def test_the_agent_is_told_what_was_undone_once(real_core, project):
    id = await thread_with_turns(real_core, project, "write a.txt one && run touch b.txt")
    assert (await undo(real_core, id)).left == ["b.txt"]
    assert "undid the changes of turn 1 to a.txt." in await next_prompt_as_heard(real_core, id)
    assert "undid" not in await next_prompt_as_heard(real_core, id)


async def test_an_edit_that_failed_does_not_claim_the_users_own(core, project, adapter):
    id = await start_thread(core, project)
    await adapter.called("start_session")
    (project / "README.md").write_text("The user did it by hand.\n")
    call = ToolCall(call_id="1", name="Edit", kind="edit", paths=(str(project / "README.md"),))
    adapter.feed(id, call, ToolResult(call_id="1", failed=True), TurnComplete())
    await at_rest(core, id)
    assert (await core.changes.preview_undo(id)).left == ["README.md"]


async def test_a_thread_in_a_subfolder_keeps_its_folder_when_undo_empties_it(real_core, project):
    (project / "sub").mkdir()
    id = await thread_with_turns(real_core, project, "write a.txt one", cwd=str(project / "sub"))
    assert await paths_in_diff(real_core, id) == ["sub/a.txt"]
    await undo(real_core, id)
    assert os.listdir(project / "sub") == []


async def test_a_running_turn_shows_its_diff_blocks_undo_and_is_mentioned(core, project, adapter):
    busy = await start_thread(core, project, "Long job")
    await adapter.called("start_session")
    (project / "sub").mkdir()
    (project / "sub/a.txt").write_text("so far\n")
    other = await start_thread(core, project, cwd=str(project / "sub"))
    adapter.feed(other, TurnComplete())
    await at_rest(core, other)

    assert await paths_in_diff(core, busy) == ["sub/a.txt"]
    assert '"Long job" is working in this folder too' in (await said(core, other, "Notice"))[0]
    with pytest.raises(PeonError, match='"Long job" has a turn running'):
        await core.changes.preview_undo(other)


async def test_an_interrupted_turn_can_be_undone_by_another_process(core, config, project, adapter):
    id = await start_thread(core, project)
    await adapter.called("start_session")
    (project / "half.txt").write_text("half\n")
    await core.turns.stop(id)
    async with open_local_api(config) as other:
        await undo(other, id, chosen="all")
    assert not (project / "half.txt").exists()


async def test_a_turn_cut_short_by_a_crash_gets_its_checkpoint_at_recovery(
    core, project, pytestconfig
):
    id = await start_thread(core, project, None)
    script = f"""if True:
        import asyncio, os
        from peon_tui.config import Paths, load_config
        from peon_tui.wiring.local_api import open_local_api
        from tests.driving import send

        async def main():
            async with open_local_api(load_config(Paths.of_user())) as core:
                await send(core, {id!r}, "write a.txt one && write b.txt two && say so && wait")
                await core.engine.wait_until({id!r}, lambda thread: thread.size == 4)
                with open({str(project / "b.txt")!r}, "a") as file:
                    file.write("the user's, before the next start")
                os._exit(9)

        asyncio.run(main())
    """
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", script, cwd=pytestconfig.rootpath
    )
    assert await process.wait() == 9
    await core.engine.wait_until(id, lambda thread: thread.outcome and not thread.busy)

    assert (await undo(core, id)).left == ["b.txt"]

    assert not (project / "a.txt").exists()
    assert "the user's" in (project / "b.txt").read_text()


async def test_the_first_checkpoint_is_taken_early_only_in_a_trusted_project(
    core, config, tmp_path
):
    folder = str(Repo.create(tmp_path / "cloned", {"a.txt": "a"}).root)
    await core.checkpoint_step.prepare(folder, folder)
    assert not (config.paths.data / "checkpoints").exists()
    await core.projects.trust(folder)
    await core.checkpoint_step.prepare(folder, folder)
    assert list(config.paths.data.glob("checkpoints/*/indexes/*"))


async def test_outside_git_turns_run_and_the_thread_says_so_once(real_core, tmp_path):
    (folder := tmp_path / "plain").mkdir()
    await real_core.projects.trust(str(folder))
    id = await thread_with_turns(real_core, folder, "write a.txt one", "write a.txt two")
    assert (folder / "a.txt").read_text() == "two\n"
    assert await said(real_core, id, "Notice") == [
        f"Undo is unavailable: {folder} is not in a git repository."
    ]
    assert (await real_core.changes.rewind(id, 2)).text == "write a.txt two"


async def test_a_failed_checkpoint_does_not_stop_the_turn(real_core, config, project):
    (config.paths.data / "checkpoints").write_text("in the way")
    id = await thread_with_turns(real_core, project, "write a.txt one")
    [notice] = await said(real_core, id, "Notice")
    assert notice.startswith("Undo is unavailable: File exists")
    assert (project / "a.txt").exists()


async def test_rewinding_both_forgets_the_turns_and_returns_the_prompt(real_core, project):
    prompts = ("write a.txt one", "write a.txt two", "write b.txt three")
    id = await thread_with_turns(real_core, project, *prompts)

    files = await real_core.changes.preview_rewind(id, 2)
    prompt = await real_core.changes.rewind(id, 2, files)

    assert prompt.text == "write a.txt two"
    assert (Repo(project).read("a.txt"), Repo(project).has("b.txt")) == ("one\n", False)
    assert await said(real_core, id, "UserText") == ["write a.txt one"]
    heard = await next_prompt_as_heard(real_core, id)
    assert "a.txt, b.txt were undone" in heard
    assert "three" not in heard


async def test_rewinding_the_conversation_alone_says_what_is_still_changed(real_core, project):
    id = await thread_with_turns(real_core, project, "write a.txt one", "write b.txt two")
    await real_core.changes.rewind(id, 2)
    assert "Still changed since then: b.txt." in await next_prompt_as_heard(real_core, id)
    await undo(real_core, id)
    assert not (project / "b.txt").exists()


async def test_a_conflict_stops_the_whole_rewind(real_core, project):
    id = await thread_with_turns(real_core, project, "write a.txt one")
    (project / "a.txt").write_text("the user's\n")
    with pytest.raises(PeonError, match=r"conflicts: a\.txt"):
        await real_core.changes.rewind(id, 1, await real_core.changes.preview_rewind(id, 1))
    assert await said(real_core, id, "UserText") == ["write a.txt one"]


async def test_a_reverted_hunk_leaves_the_threads_diff(real_core, project):
    id = await thread_with_turns(real_core, project, "write README.md new && write a.txt one")
    file = (await real_core.changes.diff(id)).files[0]
    await real_core.changes.revert(id, file.change, file.hunks[0])
    assert await paths_in_diff(real_core, id) == ["a.txt"]
    with pytest.raises(PeonError, match="reverted already"):
        await real_core.changes.revert(id, file.change)


async def test_deleting_a_thread_drops_its_checkpoints(real_core, project):
    id = await thread_with_turns(real_core, project, "write a.txt one")
    history = await real_core.checkouts.history(await real_core.engine.existing_thread(id))
    assert len(await history.steps()) == 1
    await real_core.threads.delete(id)
    assert await history.steps() == []
