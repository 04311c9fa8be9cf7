import asyncio
from pathlib import Path

import pytest

from tests.driving import at_rest, said, start_thread
from tests.racing import RIGHT_ANSWER, SIGN, finish_race, start_race


async def is_told(user, text):
    """In a toast, which a dialog may be covering."""
    await user.until(lambda: any(text in toast.message for toast in user.app._notifications))


def row_of(user, name):
    return next((line for line in user.lines() if f"│ ▌{name} " in line), "")


@pytest.fixture
async def race(core, project):
    race = await start_race(core, project, f"{SIGN} && spend 0.25")
    await finish_race(core, race)
    return race


@pytest.fixture
async def user(open_app, race):
    """At the scoreboard of a finished race, in a window that did not start it."""
    user = await open_app(size=(80, 24))
    user.press("alt+w")
    await user.sees("check passed", "check failed")
    return user


async def test_a_race_from_the_draft_to_the_winner(open_app, core, project):
    (project / ".peon.toml").write_text(f'check = "{RIGHT_ANSWER}"\n')
    user = await open_app(size=(160, 40))
    user.press(*SIGN, "alt+a")
    await user.sees("Trust this folder?", RIGHT_ANSWER)
    user.press("down", "enter")
    await user.sees("Start 3 racers")
    user.press("down", "down", "down", "space", "up", "up", "up")
    await user.sees("Start 2 racers")
    user.press("enter")
    await user.until(lambda: len(user.app.window.grid.panes) == 2)
    await user.sees("✓ check passed", "✗ check failed", "exit 1")

    user.press("alt+w", "w")
    await user.sees("Keep hare?", "create  answer.txt")
    user.press("enter")

    await user.sees("won the race")
    await is_told(user, "Kept hare")
    assert len(user.app.window.grid.panes) == 1
    assert (project / "answer.txt").read_text() == "hare\n"
    assert not user.app.pane.input.draft


async def test_the_demo_ticks_no_agent_that_it_only_found(open_app, tmp_path, monkeypatch):
    (found := tmp_path / "bin").mkdir()
    (found / "claude").touch(0o755)
    monkeypatch.setenv("PATH", str(found), prepend=":")
    user = await open_app(scratch=True)

    user.press(*SIGN, "alt+a")

    await user.sees("claude", "✓ hare", "✓ snail")
    assert "✓ claude" not in user.text()


async def test_models_a_mode_and_a_check_are_chosen_before_the_start(open_app, core, project):
    await at_rest(core, await start_thread(core, project, "List your models", agent="hare"))
    user = await open_app(size=(160, 40))
    user.enter("/race Go")
    for row, typed, then in [
        ("Add a model", "large", "Start 4 racers"),
        ("mode   edits", "full", "mode   full"),
        ("check  none", "true", "check  true"),
    ]:
        await user.click(row)
        await user.no_longer_sees("each in a worktree")
        await user.until(lambda: not user.app.window.is_active)
        user.enter(typed)
        await user.sees(then)
    user.press("enter")

    await user.sees("hare large ·")
    last = user.app.window.grid.panes[-1].thread
    assert (last.agent, last.model, last.mode, last.race.check) == ("hare", "large", "full", "true")


async def test_the_prompt_outlasts_a_race_that_does_not_start(open_app, core):
    user = await open_app()
    user.enter("/race Mend [b]it")
    await user.sees("Start 3 racers", "Mend [b]it")
    user.press("escape")
    await user.no_longer_sees("Start 3 racers")
    assert user.app.pane.input.draft.expanded() == "Mend [b]it"
    assert await core.store.threads() == []


async def test_the_scoreboard_shows_the_figures_and_opens_the_diffs(user):
    assert row_of(user, "hare").split()[2:8] == ["✓", "check", "passed", "1", "file", "+1"]
    assert "$0.25" in row_of(user, "hare")

    user.press("down", "enter")
    await user.sees("answer.txt", "+ snail")
    user.press("escape")
    await user.until(lambda: row_of(user, "snail"))
    user.press("c")
    await user.sees("snail (−) against hare (+)", "- snail", "+ hare")


async def test_one_key_sends_the_failing_check_back(user, core, race):
    user.press("s")
    await is_told(user, "no failing check")
    user.press("down", "s")
    await core.engine.wait_until(race.racers[1], lambda thread: thread.turns == 2)
    assert "This check failed" in (await said(core, race.racers[1], "UserText"))[-1]


async def test_one_key_checks_again_after_an_edit_by_hand(user, core, race):
    await user.sees("r recheck", "x discard")
    Path((await core.engine.thread(race.racers[1])).cwd, "answer.txt").write_text("hare\n")
    user.press("down", "r")
    await user.until(lambda: "check passed" in row_of(user, "snail"))


async def test_the_app_can_close_while_the_racers_are_being_laid_out(user, caplog):
    user.press("v")
    while len(user.app.window.grid.panes) < 2:
        await asyncio.sleep(0)
    user.app.exit()
    while user.app.workers:
        await asyncio.sleep(0)
    assert "An action failed" not in caplog.text


async def test_a_conflict_is_named_and_the_race_goes_on(user, project):
    (project / "answer.txt").write_text("mine\n")
    user.press("w")
    await user.sees("Keep hare?")
    user.press("enter")
    await user.sees("answer.txt", "check passed")
    await is_told(user, "answer.txt")
    assert (project / "answer.txt").read_text() == "mine\n"


async def test_discarding_asks_first_and_keeps_nothing(user, core, race, project):
    Path((await core.engine.thread(race.racers[1])).cwd, "mine.txt").touch()
    user.press("x")
    await user.sees("Discard this race?", "Lost with the worktrees", "snail: mine.txt")
    user.press("down", "enter")
    await core.engine.wait_until(race.racers[-1], lambda thread: thread.archived)
    assert await core.store.threads() == []
    assert not (project / "answer.txt").exists()


async def test_the_scoreboard_follows_a_race_and_escape_stops_a_check(open_app, core, project):
    user = await open_app(size=(160, 40))
    check = "grep -q snail answer.txt || { echo still going; sleep 300; }"
    await start_race(core, project, check=check)
    user.press("alt+w")
    await user.until(lambda: "checking" in row_of(user, "hare") and "+1" in row_of(user, "hare"))
    await user.sees("check passed")

    user.press("v")
    await user.sees("Checking 0:", "│ still going")
    user.press("escape")

    await user.sees("■ check stopped")


async def test_a_racer_is_kept_from_the_board(open_app, race, project):
    user = await open_app((80, 24))
    user.press("f2")
    await user.sees("1 to fix · 1 to land", "in a race")
    user.press("down", "m")
    await user.sees("check passed", "check failed")
    user.press("w")
    await user.sees("Keep hare?", "create  answer.txt")
    user.press("enter")
    await is_told(user, "Kept hare")
    await user.no_longer_sees("in a race")
    await user.sees("Board", "1 done")
    assert (project / "answer.txt").read_text() == "hare\n"
