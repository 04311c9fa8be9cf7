"""Whatever would end an agent names its background commands first."""

import sys

import pytest

from peon_tui.domain.provider_events import BackgroundChanged

SERVING = BackgroundChanged(tasks=("npm run [dev]",))
ASKING = {
    "/archive": lambda thread: thread.archived,
    "/agent other": lambda thread: thread.agent == "other",
    "/hand-over other": lambda thread: thread.agent == "other",
    "/folder ..": lambda thread: not thread.cwd.endswith("project"),
    "/worktree": lambda thread: thread.wants_worktree,
}


@pytest.fixture
def home(home):
    with (home / ".config/peon/config.toml").open("a") as file:
        file.write(f'[agents.other]\ncommand = ["{sys.executable}"]\n')
    return home


@pytest.mark.parametrize(("command", "is_done"), ASKING.items(), ids=list(ASKING))
async def test_an_action_asks_first_and_enter_declines(open_app, threads, core, command, is_done):
    thread_id = await threads.idle("Serve", SERVING)
    user = await open_app((80, 24), thread_id=thread_id)
    user.enter(command)
    await user.sees("npm run [dev]", "Keep them running")
    user.press("enter")
    user.enter(command)
    await user.catches_up()
    await user.sees("Keep them running")
    assert not is_done(await core.engine.thread(thread_id))

    await user.click("End them")

    assert is_done(await threads.become(thread_id, is_done))


@pytest.mark.parametrize("command", ["/delete", "/rewind 1", "/merge", "/remove-worktree"])
async def test_an_action_names_them_in_its_own_question(open_app, threads, command):
    thread_id = await threads.idle("Serve", SERVING, wants_worktree=True)
    user = await open_app((80, 24), thread_id=thread_id)
    user.enter(command)
    await user.sees("Background commands, which end", "npm run [dev]", "esc cancel")


async def test_a_hand_over_that_is_declined_leaves_the_turn_running(open_app, threads, adapter):
    adapter.feed(thread_id := await threads.working("Serve"), SERVING)
    await threads.become(thread_id, lambda thread: thread.background)
    user = await open_app(thread_id=thread_id)
    user.enter("/hand-over other")
    await user.sees("Keep them running")
    user.press("escape")
    await user.no_longer_sees("Keep them running")
    assert user.app.pane.thread.turn
    assert not adapter.made("interrupt")
