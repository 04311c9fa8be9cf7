from pathlib import Path

import pytest

from peon_tui.domain import provider_events as pe
from peon_tui.domain import turn_batches
from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import StartTurn
from peon_tui.domain.messages import Prompt
from peon_tui.domain.turns import Usage
from peon_tui.git.errors import FolderError
from tests.driving import at_rest, replayed, said, send, start_thread, stored


@pytest.fixture
def converse(core, adapter):
    async def converse(thread_id, *words, anchored=True):
        """A turn for each word, which the agent says back and writes to word.txt."""
        for word in words:
            started = len(adapter.made("start_session"))
            await send(core, thread_id, word)
            [config] = await adapter.called("start_session", started + 1)
            Path(config.cwd, "word.txt").write_text(word)
            adapter.feed(
                thread_id,
                pe.SessionReached(session_id=f"of {thread_id}", anchor=word * anchored),
                pe.TextDelta(text=word.upper()),
                pe.UsageReported(usage=Usage(output=10)),
                pe.TurnComplete(),
            )
            await at_rest(core, thread_id)
        return config

    return converse


@pytest.fixture
async def original(core, project, converse):
    await converse(thread_id := await start_thread(core, project, None, model="large"), *"abc")
    return await core.store.thread(thread_id)


@pytest.mark.parametrize("characters", [1, turn_batches.BATCH_CHARACTERS])
async def test_a_fork_has_the_turns_so_far_and_leaves_the_original_alone(
    core, original, converse, monkeypatch, characters
):
    monkeypatch.setattr(turn_batches, "BATCH_CHARACTERS", characters)

    fork_id = await core.forks.fork(original.id, 2)
    config = await converse(fork_id, "d")

    assert await said(core, fork_id) == ["A", "B", "D"]
    session = config.session
    assert (session.id, session.anchor, session.fork) == (f"of {original.id}", "b", True)
    assert config.model == "large"
    assert config.prompt.text == (
        "<earlier>\nThe original thread has since changed, or undone changes to, word.txt."
        "\n</earlier>\n\nd"
    )
    assert await core.store.thread(original.id) == original
    assert sum(day.usage.output for day in await core.store.usage()) == 40
    assert await stored(core) == await replayed(core)


async def test_another_agent_gets_a_hand_over(core, original, converse):
    config = await converse(await core.forks.fork(original.id, 1, "other"), "d")

    assert (config.agent, config.model, config.session) == ("other", "", None)
    assert "User: a\nscripted: A" in config.prompt.text
    assert "User: b" not in config.prompt.text


async def test_so_does_an_agent_that_cannot_fork(core, project, converse):
    await converse(thread_id := await start_thread(core, project, None), "a", anchored=False)

    config = await converse(await core.forks.fork(thread_id, 1), "d")

    assert config.session is None
    assert "User: a\nscripted: A" in config.prompt.text


async def test_a_worktree_holds_the_files_as_the_turn_left_them(core, project, original):
    fork = await core.store.thread(await core.forks.fork(original.id, 2, worktree=True))

    assert Path(fork.cwd, "word.txt").read_text() == "b"
    assert (project / "word.txt").read_text() == "c"


@pytest.mark.parametrize("worktree", [False, True])
async def test_a_fork_outlives_the_original_with_its_images_and_its_folder(
    core, adapter, project, converse, worktree
):
    thread_id = await start_thread(core, project, None, wants_worktree=True)
    image = core.attachments.keep(thread_id, b"\x89PNG picture")
    await core.engine.dispatch(
        StartTurn(thread_id=thread_id, prompt=Prompt(text="a", images=[image]))
    )
    adapter.feed(thread_id, pe.TurnComplete())
    await at_rest(core, thread_id)
    await converse(thread_id, "b")

    fork = await core.store.thread(await core.forks.fork(thread_id, 2, worktree=worktree))
    await core.threads.delete(thread_id, discard=True)

    [prompt] = await core.store.entries(fork.id, 0, 1)
    assert Path(prompt.message.images[0]).read_bytes() == b"\x89PNG picture"
    assert Path(fork.cwd, "README.md").exists()
    assert Path(fork.cwd, "word.txt").exists() == worktree
    assert await said(core, fork.id) == ["B"]


async def test_a_fork_outlives_the_original_with_its_very_long_output(real_core, project):
    thread_id = await start_thread(real_core, project, "bulk 3")
    await at_rest(real_core, thread_id)

    fork_id = await real_core.forks.fork(thread_id, 1)
    await real_core.threads.delete(thread_id, discard=True)

    [result] = [entry.result for entry in await real_core.store.entries(fork_id) if entry.result]
    assert Path(result.text.rpartition("All of it is in ")[2]).read_text() == "x" * 3_000_000


async def test_a_working_thread_can_be_forked_at_a_finished_turn_only(core, adapter, original):
    await send(core, original.id, "d")

    assert await said(core, await core.forks.fork(original.id, 3), "UserText") == list("abc")
    with pytest.raises(PeonError, match="no finished turn 4"):
        await core.forks.fork(original.id, 4)


async def test_a_fork_whose_worktree_cannot_be_made_is_taken_back(core, original):
    (core.store.folder / "worktrees").write_text("in the way")

    with pytest.raises(FolderError):
        await core.forks.fork(original.id, 1, worktree=True)

    assert await core.store.threads() == [original]


async def test_a_fork_of_the_present_files_is_told_of_an_undo(core, original, converse):
    await core.changes.apply(original.id, await core.changes.preview_undo(original.id, 3, "all"))

    config = await converse(await core.forks.fork(original.id, 3), "d")

    assert "undone changes to, word.txt." in config.prompt.text


@pytest.mark.parametrize(("worktree", "mode"), [(False, "ask"), (True, "full")])
async def test_full_access_in_a_worktree_does_not_reach_the_checkout_by_a_fork(
    core, project, converse, worktree, mode
):
    thread_id = await start_thread(core, project, None, wants_worktree=True, mode="full")
    await converse(thread_id, "a")

    fork = await core.store.thread(await core.forks.fork(thread_id, 1, worktree=worktree))

    assert fork.mode == mode
