"""Reading a diff, commenting on it and reverting parts of it."""

import pytest
from textual import events

from peon_tui.ui.review.screen import DiffScreen
from tests.driving import at_rest, said, send, start_thread
from tests.git.repos import LINES

TWO_HUNKS = (
    "run sed -e 's/^line 3$/line three/' -e 's/^line 30$/line thirty/' a.txt > t; mv t a.txt"
)


@pytest.fixture
def reviewing(open_app, work):
    async def reviewing(*prompts, size=(120, 36), **options):
        thread = await work(*prompts)
        user = await open_app(size, thread_id=thread.id, **options)
        user.press("ctrl+l")
        await user.sees("All changes · A task", "esc close")
        return user

    return reviewing


async def test_one_key_shows_the_thread_and_another_a_single_turn(reviewing):
    user = await reviewing(TWO_HUNKS, "write b.txt bee")
    await user.sees("2 files +3 −2", "3 - line 3", "3 + line three", "1 + bee")
    user.press("t", *"bee", "enter")
    await user.sees("Turn 2 · A task", "1 file +1")
    assert "line three" not in user.text()
    user.press("escape")
    await user.until(lambda: user.app.window.is_active)


async def test_the_line_that_ends_a_turn_opens_its_diff(open_app, work):
    user = await open_app(thread_id=(await work("write b.txt bee", "write c.txt sea")).id)
    await user.sees("c.txt +1 · review")
    await user.click("review")
    await user.sees("Turn 1 · A task", "1 + bee")


async def test_side_by_side_keeps_the_place_and_is_remembered(reviewing):
    user = await reviewing(TWO_HUNKS, size=(80, 12))
    user.press("n", "n", "v")

    def paired():
        return any("30 - line 30" in line and "30 + line thirty" in line for line in user.lines())

    await user.until(paired)
    user.press("q", "ctrl+l", "G")
    await user.sees("33   line 33")
    await user.until(paired)


async def test_files_without_lines_are_explained(reviewing, repo):
    repo.commit({"tool": "#!/bin/sh\n"})
    user = await reviewing(r"run printf '\0\1' > blob; chmod +x tool; mv a.txt z.txt; touch empty")
    await user.sees(
        "A binary file, added",
        "Made executable.",
        "a.txt → z.txt",
        "Renamed. The contents are the same.",
        "An empty file, added.",
    )


async def test_names_and_contents_are_never_markup_or_control(reviewing):
    user = await reviewing(r"""run printf '[b]x[/b] \033[2J\n' > "$(printf '[i]\033\377')" """)
    await user.sees(r"[i]‹\x1b›‹\udcff›", r"[b]x[/b] ‹\x1b›[2J")
    user.press("c", *"why", "enter", "s", "enter")
    await user.sees("Please address")
    assert "\x1b" not in user.text()


async def test_keys_that_come_with_the_opening_key_act_on_all_of_a_long_diff(open_app, work):
    user = await open_app(thread_id=(await work("run seq 20000 > b.txt; echo end > z.txt")).id)
    user.press("ctrl+l", "G")
    await user.sees("20000 + 20000", "2/2 z.txt")


async def test_the_mouse_picks_a_file_and_a_line(reviewing):
    user = await reviewing("run seq 100 > b.txt; seq 200 300 > c.txt")
    await user.click("c.txt")
    await user.click("204")
    await user.click("c comment")
    await user.sees("Comment on c.txt:5")


async def test_comments_go_to_the_agent_as_the_next_prompt(reviewing, core):
    user = await reviewing(TWO_HUNKS)
    user.press(*"jjjjJc", *"Keep digits", "ctrl+j", *"here", "enter", *"gc", *"Rename it", "enter")
    await user.sees("❯ Keep digits", "❯ Rename it", "send 2 comments")
    user.press("s", "enter")
    thread = await core.engine.wait_until(user.app.pane.thread_id, lambda t: t.turns == 2)
    assert (await said(core, thread.id, "UserText"))[-1].split("\n\n")[1:] == [
        "a.txt\nRename it",
        "a.txt:3\n```diff\n-line 3\n+line three\n```\nKeep digits\nhere",
    ]
    user.press("ctrl+l")
    await user.sees("esc close", "line thirty")
    assert "Keep digits" not in user.text()


async def test_no_number_of_escapes_loses_a_comment(reviewing):
    user = await reviewing(TWO_HUNKS)
    user.press(*"jjjc", *"Half a thou", "escape", "escape", "escape")
    await user.sees("Kept 1 unsent comment")
    user.press("ctrl+l", *"vjjjc", *"ght", "enter")
    await user.sees("❯ Half a thought")
    user.press("c", "ctrl+u", "enter")
    await user.no_longer_sees("Half a thought")


async def test_a_pasted_comment_is_kept_when_peon_quits(reviewing, core):
    user = await reviewing(TWO_HUNKS)
    thread_id = user.app.pane.thread_id
    user.press("c")
    await user.sees("Comment on a.txt")
    user.app.post_message(events.Paste("one\rtwo"))
    await user.sees("two")
    user.press("ctrl+q")
    await user.until(lambda: user.app.return_value)
    await user.until(lambda: not user.app.workers)
    kept = await core.store.recall(thread_id, "review comments")
    assert kept[0]["text"] == "one\ntwo"


async def test_a_hunk_is_reverted_only_when_confirmed_and_can_be_taken_back(reviewing, repo):
    user = await reviewing(TWO_HUNKS)
    edited = repo.read("a.txt")
    user.press(*"Gc", *"Stays", "enter", *"gnr", "enter", "r")
    await user.sees("Lines 1-6 of a.txt")
    assert repo.read("a.txt") == edited
    user.press("down", "enter")
    await user.sees("1 file +1 −1", "❯ Stays")
    assert repo.read("a.txt") == LINES.replace("line 30\n", "line thirty\n")
    user.press("u", "enter")
    await user.sees("1 file +2 −2")
    assert repo.read("a.txt") == edited


async def test_reverting_the_last_file_leaves_an_empty_diff_that_takes_any_key(reviewing, repo):
    user = await reviewing("write b.txt bee")
    user.press("R")
    await user.sees("b.txt is new, so it will be deleted")
    user.press("down", "enter")
    await user.sees("No files differ.")
    assert not repo.has("b.txt")
    user.press(*"jGnlcefyrRv", "pagedown", "escape")
    await user.until(lambda: user.app.window.is_active)


async def test_the_editor_opens_at_the_cursor(reviewing, repo, tmp_path, monkeypatch):
    called = tmp_path / "called"
    monkeypatch.setenv("VISUAL", f"echo > {called}")
    user = await reviewing(TWO_HUNKS)
    user.press(*"nnjjjje")
    await user.until(lambda: called.exists() and called.read_text())
    assert called.read_text() == f"+30 {repo.root}/a.txt\n"


async def test_the_diff_catches_up_when_a_turn_ends(reviewing, core):
    user = await reviewing("write b.txt bee")
    await send(core, user.app.pane.thread_id, "write c.txt sea")
    await at_rest(core, user.app.pane.thread_id)
    await user.sees("1 + sea")
    await user.app.screen.perform("side_by_side")
    await user.app.screen.perform("close_diff")
    await user.until(lambda: user.app.window.is_active and not user.app.workers)
    assert user.app.is_running


async def test_its_keys_can_be_rebound_and_its_commands_typed(reviewing):
    user = await reviewing(TWO_HUNKS, settings={"keys": {"comment": "m"}})
    user.press("m", *"Hm", "enter", "q")
    user.enter("/send-comments")
    await user.sees("1 comment", "Discard them all")


async def test_any_diff_can_be_shown_read_only(open_app, work, core, repo):
    diff = await core.changes.diff((await work("write b.txt bee")).id)
    user = await open_app()
    user.app.push_screen(DiffScreen(user.app.context, "[b]Two racers", diff))
    await user.sees("[b]Two racers", "1 + bee")
    user.press("R", "c", "?")
    await user.sees("Keys of the diff", "Go to a file")
    assert "Revert" not in user.text()


async def test_opening_a_stored_thread_starts_the_first_checkpoint(open_app, core, repo, config):
    user = await open_app(thread_id=await start_thread(core, repo.root, None))
    await user.until((config.paths.data / "checkpoints").exists)


async def test_the_current_file_stays_in_the_list_when_the_terminal_shrinks(open_app, work):
    user = await open_app((130, 50), thread_id=(await work("run touch $(seq 100 139)")).id)
    user.press("ctrl+l")
    await user.sees("139")
    user.press("end")
    await user.catches_up()
    await user.pilot.resize_terminal(130, 24)
    await user.until(lambda: any("139" in line[:28] for line in user.lines()[2:]))
