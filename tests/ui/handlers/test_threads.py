from pathlib import Path

import pytest

from peon_tui.domain.provider_events import TextDelta, TurnComplete
from tests.driving import at_rest, said

HOSTILE = "[/src/x] list[int] [b \x1b[2J\x9b1m$x"
AS_SHOWN = "[/src/x] list[int] [b $x"


async def test_the_sidebar_puts_what_needs_the_user_first(open_app, threads):
    await threads.asking("Asking")
    await threads.unread("Unread")
    await threads.update(await threads.idle("Pinned"), pinned=True)
    await threads.working("Working")
    await threads.idle("Idle")
    await threads.failed("Failed")
    user = await open_app()
    await user.sees("1 working · 2 need you · 1 unread")
    order = ["Asking", "Failed", "Unread", "Pinned", "Working", "Idle"]
    await user.until(lambda: [title[2:] for title in user.sidebar()[2::2]] == order)
    assert len({title[0] for title in user.sidebar()[2::2]}) == 5


async def test_the_last_line_counts_as_needing_the_user_what_the_board_does(open_app, threads):
    await threads.unread("Finished")
    await threads.update(await threads.failed("Broken"), unread=False)
    user = await open_app()
    await user.sees("1 needs you · 1 unread")
    user.press("f2")
    await user.sees("1 to fix · 1 done")


async def test_a_thread_made_elsewhere_appears_and_opens_on_a_click(open_app, threads):
    user = await open_app()
    thread_id = await threads.unread("From a script")
    await user.click("From a script")
    await user.sees("Done.")
    await threads.become(thread_id, lambda thread: not thread.unread)


async def test_the_sidebar_works_by_keys_and_stray_text_goes_to_the_composer(open_app, threads):
    older = await threads.idle("Older")
    await threads.idle("Newer")
    user = await open_app()
    user.press("tab")
    await user.until(lambda: user.app.window.sidebar.has_focus)
    user.press("down", "down", "enter")
    await user.is_shown(older)
    user.press("tab", "tab")
    await user.until(lambda: user.app.window.sidebar.has_focus)
    user.press(*"what next")
    await user.sees("what next")


async def test_the_sidebar_folds_away_on_a_narrow_screen(open_app, threads):
    await threads.idle("Old work")
    user = await open_app(size=(80, 24))
    await user.sees("New thread")
    assert "Old work" not in user.text()
    user.press("ctrl+b")
    await user.sees("Old work")


async def test_a_burst_of_keys_for_the_switcher_never_becomes_a_prompt(open_app, threads, adapter):
    wanted = await threads.idle("Fix the flaky retry test")
    await threads.idle("Upgrade pydantic")
    user = await open_app()
    user.press(*"my draft", "ctrl+t", *"flky", "enter", *"go on")
    await user.is_shown(wanted)
    await user.sees("go on")
    assert len(adapter.made("start_session")) == 2
    user.press("ctrl+n")
    await user.sees("my draft")


async def test_text_typed_right_after_ctrl_n_starts_the_new_thread(open_app, threads, adapter):
    old = await threads.idle("Old work")
    user = await open_app(thread_id=old)
    user.press("ctrl+n", *"New work", "enter")
    (session,) = await adapter.called("start_session", 2)
    assert (session.prompt.text, session.thread_id != old) == ("New work", True)


async def test_ctrl_o_walks_through_all_that_waits(open_app, threads):
    first, second = await threads.asking("First"), await threads.asking("Second")
    unread = await threads.unread("Third")
    await threads.idle("Nothing here")
    user = await open_app()
    for expected in (first, second, unread, first):
        user.press("ctrl+o")
        await user.is_shown(expected)


async def test_rename_and_pin(open_app, threads):
    thread_id = await threads.idle("Old name")
    user = await open_app(thread_id=thread_id)
    user.enter("/rename")
    await user.sees("enter accept")
    user.enter("New name")
    await threads.become(thread_id, lambda thread: thread.title == "New name")
    user.enter("/pin")
    await threads.become(thread_id, lambda thread: thread.pinned)


async def test_archiving_hides_a_thread_and_can_be_undone(open_app, threads):
    thread_id = await threads.idle("Old work")
    await threads.update(await threads.idle("Put away before"), archived=True)
    user = await open_app(thread_id=thread_id)
    user.enter("/archive")
    await user.sees("/unarchive brings", "New thread")
    assert not any("Old work" in line for line in user.sidebar())
    user.enter("/unarchive")
    await user.sees("Archived threads", "Put away before")
    user.press("enter")
    await user.is_shown(thread_id)
    assert not user.app.pane.thread.archived


async def test_deleting_takes_more_than_enter(open_app, threads, core):
    thread_id = await threads.working("Old work")
    user = await open_app(thread_id=thread_id)
    user.enter("/delete")
    await user.sees("Delete this thread?")
    user.press("enter")
    await user.no_longer_sees("Delete this thread?")
    assert (await core.store.thread(thread_id)).turn

    user.enter("/delete")
    await user.sees("Stop it and delete it")
    user.press("down", "enter")
    await user.sees("Tell scripted")
    assert await core.store.thread(thread_id) is None


async def test_unmerged_work_is_deleted_only_once_the_user_has_heard_of_it(open_app, threads, core):
    thread = await core.engine.thread(await threads.idle("Old work", wants_worktree=True))
    (unmerged := Path(thread.cwd, "new.txt")).write_text("Work")
    user = await open_app(thread_id=thread.id)
    user.press(*"/delete", "enter", "down", "enter")
    await user.sees("Discard unmerged work?")
    assert unmerged.exists()
    user.press("down", "enter")
    await user.sees("Tell scripted")
    assert not unmerged.exists()


async def test_another_project_is_added_by_its_path(open_app, project):
    (other := project.with_name("website")).mkdir()
    user = await open_app()
    user.enter("/project")
    await user.sees("New thread in")
    user.press(*"../web", "tab", "enter")
    await user.until(lambda: user.app.pane.setup.project == str(other))
    user.enter("/project /no/such/place")
    await user.sees("/no/such/place is not a folder.")


async def test_search_lands_on_the_message_in_another_thread(open_app, threads):
    filler = "\n\n".join(f"Paragraph {n}." for n in range(200))
    wanted = await threads.idle("Long", TextDelta(text=f"The foo-bar is here.\n\n{filler}"))
    user = await open_app(thread_id=await threads.idle("Short"))
    user.press("ctrl+f", *"foo-bar")
    await user.sees("Not in this thread")
    user.press("tab", "enter")
    await user.is_shown(wanted)
    await user.sees("The foo-bar is here.", "Paragraph 1.")


async def test_a_path_in_a_reply_opens_in_the_editor_at_its_line(
    open_app, threads, project, monkeypatch
):
    asked = project.with_name("asked")
    monkeypatch.setenv("VISUAL", f"echo >{asked}")
    user = await open_app(thread_id=await threads.idle("Look", TextDelta(text="See README.md:1.")))
    await user.click("README.md:1")
    await user.until(lambda: asked.exists() and asked.read_text() == f"+1 {project}/README.md\n")


async def test_four_threads_run_side_by_side(open_app, threads, adapter, core):
    names = ["Alpha", "Bravo", "Charlie", "Delta"]
    ids = [await threads.working(name) for name in names]
    user = await open_app(size=(160, 50), thread_id=ids[0])
    for name, thread_id in zip(names[1:], ids[1:], strict=True):
        user.press("f6", *name, "enter")
        await user.is_shown(thread_id)
    for name, thread_id in zip(names, ids, strict=True):
        adapter.feed(thread_id, TextDelta(text=f"{name} speaks."), TurnComplete())
    await user.sees(*(f"{name} speaks." for name in names))

    user.press("f6")
    await user.sees("4 panes is the most")
    await at_rest(core, ids[1])
    await user.click("Bravo speaks.")
    user.enter("what else")
    await adapter.called("start_session", 5)
    assert await said(core, ids[1], "UserText") == ["Bravo", "what else"]
    user.enter("/close")
    await user.no_longer_sees("Bravo speaks.")


@pytest.mark.parametrize(
    ("keys", "landmark"),
    [
        ([], "New thread"),
        (["ctrl+t"], "Switch thread"),
        (["ctrl+f", *"list["], "Search all"),
        (["ctrl+q"], "Still running"),
        (["ctrl+o", *"/delete", "enter"], "Delete this"),
        (["ctrl+o", *"/rename", "enter"], "enter accept"),
        (["ctrl+o", *f"/theme {AS_SHOWN}", "enter"], "There is no theme"),
    ],
)
async def test_outside_text_is_shown_as_typed(open_app, threads, project, core, keys, landmark):
    (odd := project.with_name("[b]odd\x1b[31m")).mkdir()
    await core.projects.trust(str(odd))
    await threads.asking(HOSTILE, project=odd, model="[/m]")
    user = await open_app(size=(160, 40), folder=str(odd))
    user.press(*keys)
    await user.sees(landmark, AS_SHOWN)
    assert not {"\x1b", "\x9b"} & set(user.text())
