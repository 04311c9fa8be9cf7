import pytest

from tests.driving import said
from tests.racing import RIGHT_ANSWER, SIGN, finish_race, start_race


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
    await user.until(lambda: len(user.app.window.grid.panes) == 1)
    assert (project / "answer.txt").read_text() == "hare\n"
    assert not user.app.pane.input.draft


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
    await user.sees("− snail", "- snail", "+ hare")


async def test_one_key_sends_the_failing_check_back(user, core, race):
    user.press("s")
    await user.until(lambda: any("no failing check" in n.message for n in user.app._notifications))
    user.press("down", "s")
    await core.engine.wait_until(race.racers[1], lambda thread: thread.turns == 2)
    assert "This check failed" in (await said(core, race.racers[1], "UserText"))[-1]


async def test_a_conflict_is_named_and_the_race_goes_on(user, project):
    (project / "answer.txt").write_text("mine\n")
    user.press("w")
    await user.sees("Keep hare?")
    user.press("enter")
    await user.sees("answer.txt", "check passed")
    await user.until(lambda: any("answer.txt" in n.message for n in user.app._notifications))
    assert (project / "answer.txt").read_text() == "mine\n"


async def test_discarding_asks_first_and_keeps_nothing(user, core, race, project):
    user.press("x")
    await user.sees("Discard this race?")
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
