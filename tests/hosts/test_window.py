"""A host's threads in the app."""

import pytest

from peon_tui.domain.provider_events import TextDelta, TurnComplete
from tests.driving import at_rest, said, start_thread
from tests.hosts.conftest import HOSTS


@pytest.fixture
def open_window(open_app, joined):
    async def connect():
        return joined

    async def open_window(**launch):
        user = await open_app(connect=connect, settings={"hosts": HOSTS}, **launch)
        await user.until(user.app.ready.is_set)
        return user

    return open_window


async def test_a_thread_on_a_host_outlasts_a_lost_link(open_window, relay, far, far_adapter, site):
    user = await open_window()
    user.enter(f"/project box:{site}")
    await user.sees("site@box")
    user.enter("Fix it")
    [config] = await far_adapter.called("start_session")
    far_adapter.feed(config.thread_id, TextDelta(text="Before, "))
    await user.sees("Before,")

    relay.cut("No route to host")
    await user.sees("box is unreachable · as of", "No route to host")
    far_adapter.feed(config.thread_id, TextDelta(text="and after."), TurnComplete())
    await at_rest(far, config.thread_id)
    user.enter("And then this")
    await user.until(lambda: any("is kept" in toast.message for toast in user.app._notifications))
    await user.sees("And then this")
    relay.restore()
    await user.sees("Before, and after.")
    await user.no_longer_sees("unreachable ·")

    user.press("enter")
    await far_adapter.called("start_session", 2)
    assert await said(far, config.thread_id, "UserText") == ["Fix it", "And then this"]


async def test_a_host_that_comes_late_is_listed_and_its_changes_can_be_reviewed(
    open_window, relay, far, far_adapter, site
):
    relay.cut("Connection refused")
    thread_id = await start_thread(far, site, "Dark mode", wants_worktree=True)
    [config] = await far_adapter.called("start_session")
    with open(f"{config.cwd}/dark.css", "w") as file:
        file.write("black\n")
    far_adapter.feed(thread_id, TextDelta(text="Made it dark."), TurnComplete())
    await at_rest(far, thread_id)
    user = await open_window()
    await user.sees("Connection refused")

    relay.restore()
    await user.sees("site@box", "Dark mode")
    relay.cut("Connection refused")
    await user.sees("Connection refused")
    await user.app.context.panes.open(thread_id)
    await user.catches_up()
    relay.restore()
    await user.sees("Made it dark.")

    user.enter("/diff")
    await user.sees("dark.css", "black")
