import asyncio

import pytest

from peon_tui.domain.basics import new_id
from peon_tui.domain.draft import Draft
from peon_tui.domain.provider_events import TurnComplete
from peon_tui.domain.state import Setup
from peon_tui.ui.composer.draft_target import DraftTarget
from peon_tui.ui.composer.prompt_history import PromptHistory
from peon_tui.ui.state.thread_cache import ThreadCache
from tests.driving import at_rest, said, start_thread


async def test_each_thread_keeps_its_own_draft(launch, core, project):
    first, second = [await start_thread(core, project, None) for _ in range(2)]
    async with launch() as user:
        for thread_id, text in (first, "one"), (second, "two"), (None, "new"):
            await user.open(thread_id)
            assert user.draft == ""
            await user.type(text)
        for thread_id, text in (first, "one"), (None, "new"), (second, "two"):
            await user.open(thread_id)
            assert user.draft == text


async def test_drafts_survive_switching_faster_than_they_load(launch, core, project):
    threads = [await core.engine.thread(await start_thread(core, project, None)) for _ in range(2)]
    async with launch() as user:
        await user.open(threads[0].id)
        for thread, text in zip(threads * 2, "abcd", strict=True):
            user.show(thread)
            user.area.insert(text)
        for thread, letters in zip(threads, (["a", "c"], ["b", "d"]), strict=True):
            await user.open(thread.id)
            assert sorted(user.draft.split()) == letters


async def test_a_draft_and_its_chips_survive_a_quit(launch, core):
    async with launch() as user:
        await user.open()
        await user.paste("line\n" * 100)
        user.post(*"end")
        await user.sees("end")
    async with launch() as user:
        await user.open()
        assert user.draft == "[Pasted 100 lines]end"
        await user.press("enter")
        assert await said(core, user.thread_id, "UserText") == ["line\n" * 100 + "end"]
        await user.open()
        assert user.draft == ""


async def test_a_draft_is_stored_unasked_so_that_it_survives_a_crash(launch, core):
    async with launch() as user:
        await user.open()
        user.post(*"unsaved")
        async with asyncio.timeout(20):
            while (await core.store.recall(user.project, "draft") or {}).get("text") != "unsaved":
                await user.pilot.pause(0.05)


async def test_a_refused_prompt_returns_to_its_own_thread(launch, core, project, monkeypatch):
    monkeypatch.setattr("peon_tui.domain.rules.decider.MAX_PROMPT_CHARACTERS", 4)
    first, second = [await start_thread(core, project, None) for _ in range(2)]
    other = await core.engine.thread(second)
    async with launch() as user:
        await user.open(first)
        await user.type("too long")
        user.area.perform("send")
        user.show(other)
        await user.settle()
        assert user.draft == ""
        await user.open(first)
        assert user.draft == "too long"


async def test_a_deleted_threads_draft_is_not_stored_again(launch, core, project):
    async with launch() as user:
        thread_id = await user.open(await start_thread(core, project, None))
        await user.type("secret")
        await core.threads.delete(thread_id)
        await user.type("!")
        await user.open()
        assert (user.draft, await core.store.recall(thread_id, "draft")) == ("", None)


async def test_up_walks_back_through_history_and_down_returns(launch, core, project):
    for text in "oldest", "/two\nlines", "newest":
        await start_thread(core, project, text)
    async with launch() as user:
        await user.open()
        await user.type("in hand")
        seen = []
        for key in ["up"] * 4 + ["down"] * 3:
            await user.press(key)
            seen.append(user.draft)
        assert seen == ["newest", "/two\nlines", "oldest", "oldest", *seen[1::-1], "in hand"]


async def test_a_cleared_draft_takes_its_place_in_history(launch, core, project, adapter):
    thread_id = await start_thread(core, project, "first")
    adapter.feed(thread_id, TurnComplete())
    await at_rest(core, thread_id)
    async with launch() as user:
        await user.open(thread_id)
        await user.type("cleared", "ctrl+c")
        assert user.draft == ""
        await user.type("last", "enter")
    async with launch() as user:
        await user.open(thread_id)
        for text in "last", "cleared", "first":
            await user.press("up")
            assert user.draft == text


async def test_what_was_cleared_in_a_new_thread_is_deleted_with_it(launch, core, adapter):
    async with launch() as user:
        await user.open(None)
        await user.type("sesame", "ctrl+c")
        await user.type("first", "enter")
        [config] = await adapter.called("start_session")
        for text in "first", "sesame":
            await user.press("up")
            assert user.draft == text
    await core.turns.stop(config.thread_id)

    await core.threads.delete(config.thread_id)

    assert not any(b"sesame" in file.read_bytes() for file in core.store.folder.glob("peon.db*"))


async def test_history_is_searched(launch, core, project):
    for text in "mend foo-bar [b", "other", "test FOO-bar":
        await start_thread(core, project, text)
    async with launch() as user:
        await user.open()
        await user.press(*"mine", "ctrl+r", *"foo-b")
        await user.sees("▸ test FOO-bar\n  mend foo-bar [b\n")
        await user.press("escape")
        assert user.draft == "mine"
        await user.press("ctrl+r", *"foo-b", "ctrl+r", "enter")
        assert (user.draft, await user.thread()) == ("mend foo-bar [b", None)


async def another_window(core, project, thread_id=None):
    """A target that has loaded the draft, as a second window's composer would."""
    new = Setup(project=str(project), cwd=str(project), agent="scripted")
    there = DraftTarget(core, ThreadCache(), thread_id or new_id())
    there.cache.set_unsent(there.thread_id, new)
    if thread_id:
        await there.cache.fetch(core, thread_id)
    await there.load_draft()
    return there


async def earlier_texts(there):
    history = PromptHistory(Draft(), await there.api.drafts.history(there.scope))
    return [text for text, _ in history.search("")]


async def test_a_draft_that_another_window_saves_over_is_in_the_history(launch, core, project):
    thread_id = await start_thread(core, project, None)
    there = await another_window(core, project, thread_id)
    async with launch() as user:
        await user.open(thread_id)
        await user.type("a long draft")
    await there.save_draft(Draft("x"))
    await there.save_draft(Draft())
    async with launch() as user:
        await user.open(thread_id)
        await user.press("up")
        assert user.draft == "a long draft"


async def test_two_windows_that_alternate_keep_one_version_each(launch, core, project):
    thread_id = await start_thread(core, project, None)
    there = await another_window(core, project, thread_id)
    async with launch() as user:
        await user.open(thread_id)
        await user.type("mine ", "backspace")
        assert await earlier_texts(there) == []
        for number, letter in enumerate("abc"):
            await user.type(letter)
            await there.save_draft(Draft(f"theirs {number}"))
        assert await earlier_texts(there) == ["mineabc", "theirs 1"]


async def test_a_displaced_draft_outlasts_the_next_one_of_its_window(core, project):
    thread_id = await start_thread(core, project, None)
    here, there = [await another_window(core, project, thread_id) for _ in range(2)]
    for text in "first", "second":
        await here.load_draft()
        await here.save_draft(Draft(text))
        await there.save_draft(Draft("theirs"))
    assert await earlier_texts(there) == ["second", "first"]


@pytest.mark.parametrize("saved", [False, True])
async def test_starting_a_thread_leaves_another_windows_new_draft(launch, core, project, saved):
    async with launch() as user:
        await user.open()
        await (await another_window(core, project)).save_draft(Draft("theirs"))
        if saved:
            await user.type("mine")
        await user.type("go", "enter")
    there = await another_window(core, project)
    assert "theirs" in [(await there.load_draft()).text, *await earlier_texts(there)]
