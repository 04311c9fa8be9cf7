"""Undo, redo and rewind, each after its preview."""

from tests.driving import said, send, start_thread


async def test_undo_waits_for_its_preview_and_redo_reverses_it(open_app, work, repo):
    user = await open_app((80, 24), thread_id=(await work("write b.txt bee")).id)
    user.enter("/undo")
    await user.sees("Undo turn 1?", "delete  b.txt")
    user.press("down", "down", "enter")
    await user.sees("What would change", "1 - bee")
    user.press("escape", "escape")
    await user.until(lambda: user.app.window.is_active)
    assert repo.has("b.txt")

    user.enter("/undo")
    user.press("enter")
    await user.sees("Undid turn 1")
    assert not repo.has("b.txt")
    user.enter("/redo")
    await user.sees("create  b.txt")
    user.press("enter")
    await user.sees("Restored 1 file")
    assert repo.read("b.txt") == "bee\n"


async def test_files_changed_meanwhile_stay_unless_ticked(open_app, work, repo):
    thread = await work("write b.txt bee && write .env KEY && run touch x y")
    user = await open_app((80, 24), thread_id=thread.id)
    user.enter("/undo")
    await user.sees("2 files changed meanwhile", "[ ] x", "[ ] y", ".env: ignored by git")
    await user.catches_up()
    row = next(y for y, line in enumerate(user.lines()) if "[ ] y" in line)
    await user.click("[ ] y")
    await user.sees("[x] y", "delete  y")
    await user.catches_up()
    assert "[x] y" in user.lines()[row]
    user.press("up", "up", "space")
    await user.sees("[x] x")
    user.press("down", "space")
    await user.sees("[ ] x", "[x] y")
    await user.click("Undo  ")
    await user.sees("Undid turn 1")
    assert [repo.has(path) for path in ("b.txt", "x", "y", ".env")] == [False, True, False, True]


async def test_a_conflict_is_named_and_enter_changes_nothing(open_app, work, repo):
    thread = await work("write b.txt bee && write c.txt sea")
    repo.write({"b.txt": "mine\n"})
    user = await open_app(thread_id=thread.id)
    user.enter("/undo")
    await user.sees("conflict with later edits", "b.txt: ", "not while files conflict")
    user.press("enter", "escape")
    await user.catches_up()
    assert (repo.read("b.txt"), repo.read("c.txt")) == ("mine\n", "sea\n")


async def test_a_long_preview_fits_a_small_screen_and_scrolls(open_app, work):
    user = await open_app((80, 24), thread_id=(await work("run touch $(seq 100 160)")).id)
    user.enter("/undo all")
    await user.sees("delete  100", "[x] All 61", "more: pageup")
    user.press("end")
    await user.sees("delete  160", "changed meanwhile")


async def test_refusals_say_why(open_app, work, core):
    thread = await work("say hello")
    user = await open_app(thread_id=thread.id)
    user.enter("/undo last")
    await user.sees('"last" is not the number of a turn')
    user.enter("/undo 1")
    await user.sees("Turn 1 has no changes left")
    await send(core, thread.id, "wait")
    user.enter("/undo")
    await user.sees("has a turn running")


async def rewinding(open_app, work):
    thread = await work("write b.txt bee", "write c.txt sea", "write d.txt dee")
    user = await open_app(thread_id=thread.id)
    user.enter("/rewind")
    user.enter("sea")
    await user.sees("Rewind to before turn 2?", "delete  c.txt", "delete  d.txt")
    return user


async def test_rewind_takes_what_was_chosen_and_offers_the_prompt_again(open_app, work, repo, core):
    user = await rewinding(open_app, work)
    await user.click("The files and the conversation")
    await user.sees("rewound the conversation")
    assert await said(core, user.app.pane.thread_id, "UserText") == ["write b.txt bee"]
    assert [repo.has(f"{name}.txt") for name in "bcd"] == [True, False, False]
    await user.sees("❯ write c.txt sea")


async def test_the_conversation_can_be_rewound_alone(open_app, work, repo, core):
    user = await rewinding(open_app, work)
    await user.click("The conversation only")
    await user.sees("Still changed since then")
    assert repo.has("c.txt") and len(await said(core, user.app.pane.thread_id, "UserText")) == 1


async def test_the_files_can_be_rewound_alone_and_enter_alone_does_nothing(
    open_app, work, repo, core
):
    user = await rewinding(open_app, work)
    user.press("enter")
    await user.no_longer_sees("Rewind to before")
    user.enter("/rewind 2")
    await user.click("The files only")
    await user.sees("Undid turns 2 to 3")
    assert not repo.has("c.txt") and len(await said(core, user.app.pane.thread_id, "UserText")) == 3


async def test_outside_git_only_the_conversation_is_offered(open_app, core, tmp_path):
    (folder := tmp_path / "plain").mkdir()
    await core.projects.trust(str(folder))
    thread_id = await start_thread(core, folder, "say hi")
    await core.engine.wait_until(thread_id, lambda thread: not thread.busy)
    user = await open_app(thread_id=thread_id)
    user.enter("/rewind 1")
    await user.sees("The files cannot go back", "The conversation only")
    assert "The files only" not in user.text()


async def test_the_preview_names_the_way_past_a_turn_of_commands(open_app, work):
    user = await open_app((80, 24), thread_id=(await work("write b.txt b", "run touch c.txt")).id)
    user.enter("/undo")
    await user.sees("Undo turn 2?", "tick a file first", "use /undo 1.")
