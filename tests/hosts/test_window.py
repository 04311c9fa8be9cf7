"""A host's threads in the app."""

import gc
import weakref
from pathlib import Path
from unittest.mock import AsyncMock

import pytest

from peon_tui.domain.provider_events import TextDelta, TurnComplete
from peon_tui.ui.board.screen import BoardScreen
from peon_tui.ui.composer.attaching import named_images
from peon_tui.ui.composer.draft_target import DraftTarget
from peon_tui.ui.transcript import reader
from tests.driving import at_rest, said, start_thread
from tests.hosts.conftest import HOSTS

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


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


async def test_what_a_host_streams_is_not_kept_without_end(
    open_window, start_far, far_adapter, monkeypatch
):
    monkeypatch.setattr(reader, "MAX_STREAMED_BYTES", 5_000)
    user, thread_id = await open_window(), await start_far()
    await user.app.context.panes.open(thread_id)
    far_adapter.feed(thread_id, TextDelta(text="First. "))
    await user.sees("First.")
    first = weakref.ref(user.app.pane.transcript._reader.pages)

    far_adapter.feed(thread_id, TextDelta(text="word " * 1_200 + "Last."))

    await user.sees("Last.")
    gc.collect()
    assert first() is None


@pytest.mark.parametrize("dropped", [True, False])
async def test_a_dropped_image_is_this_machines_and_a_relative_one_the_hosts(
    open_window, joined, far, site, tmp_path, monkeypatch, dropped
):
    (image := (tmp_path if dropped else site) / "shot.png").write_bytes(PNG)
    if dropped:  # the two machines share a disk here
        monkeypatch.setattr(far.files, "existing", AsyncMock(return_value=[]))
        monkeypatch.setattr(far.files, "read_image", AsyncMock(return_value=b""))
    user = await open_window()
    user.enter(f"/project box:{site}")
    await user.sees("site@box")
    target = DraftTarget(joined, user.app.cache, user.app.pane.thread_id)
    monkeypatch.setattr(target, "require_images", AsyncMock())

    [path] = await named_images(joined.files, str(image) if dropped else image.name, f"box:{site}")
    kept = Path(await target.keep_image(path))

    assert kept.is_relative_to(tmp_path / "far")
    assert kept.read_bytes() == PNG


async def test_the_board_says_which_host_is_unreachable(open_window, relay):
    user = await open_window()
    user.press("f2")
    await user.until(lambda: isinstance(user.app.screen, BoardScreen))

    relay.cut("No route to host")
    await user.sees("box is unreachable", "No route to host")
    relay.restore()
    await user.no_longer_sees("box is unreachable")
