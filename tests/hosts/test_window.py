"""A host's threads in the app."""

import contextlib
import gc
import weakref
from pathlib import Path
from unittest.mock import AsyncMock

import pytest

from peon_tui.domain.events import Commit, TurnFailed
from peon_tui.domain.messages import AssistantText, Entry
from peon_tui.domain.provider_events import TextDelta, TurnComplete
from peon_tui.hosts.forwarding import Forwards
from peon_tui.ui.board.screen import BoardScreen
from peon_tui.ui.composer.attaching import named_images
from peon_tui.ui.composer.draft_target import DraftTarget
from peon_tui.ui.desktop import host_terminal
from peon_tui.ui.handlers import login
from peon_tui.ui.state import thread_cache
from peon_tui.ui.transcript import pages, reader
from peon_tui.ui.window import toasts
from peon_tui.ui.window.notifications import Notifier
from tests.driving import at_rest, said, start_thread
from tests.hosts.conftest import HOSTS
from tests.hosts.test_router import thread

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
    monkeypatch.setattr(reader, "MAX_STREAMED_BYTES", 50_000)
    user, thread_id = await open_window(), await start_far()
    await user.app.context.panes.open(thread_id)
    far_adapter.feed(thread_id, TextDelta(text="First. "))
    await user.sees("First.")
    first = weakref.ref(user.app.pane.transcript._reader.pages)

    far_adapter.feed(thread_id, TextDelta(text="word " * 12_000 + "Last."))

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


async def test_the_board_keeps_only_the_ends_of_a_hosts_reply(open_window, start_far, far_adapter):
    user, thread_id = await open_window(), await start_far()
    user.press("f2")
    await user.until(lambda: isinstance(user.app.screen, BoardScreen))

    far_adapter.feed(thread_id, TextDelta(text="word " * 10_000 + "\nShall I?"), TurnComplete())

    await user.sees("Shall I?")
    assert len(user.app.screen._details.words[thread_id].reply) < 5_000


async def test_the_board_says_which_host_is_unreachable(open_window, relay):
    user = await open_window()
    user.press("f2")
    await user.until(lambda: isinstance(user.app.screen, BoardScreen))

    relay.cut("No route to host")
    await user.sees("box is unreachable", "No route to host")
    relay.restore()
    await user.no_longer_sees("box is unreachable")


@pytest.mark.parametrize("stored", [True, False])
async def test_one_key_forwards_a_servers_port(
    open_window, start_far, far, site, monkeypatch, stored
):
    (site / ".peon.toml").write_text("run = 'echo up on $PEON_PORT; sleep 600'")
    await far.projects.trust(str(site))
    monkeypatch.setattr(Forwards, "forward", forward := AsyncMock(return_value="http://here:1"))
    monkeypatch.setattr(host_terminal, "release_terminal", contextlib.nullcontext)
    user, opened = await open_window(), []
    monkeypatch.setattr(user.app, "open_url", opened.append)
    if stored:
        await user.app.context.panes.open(await start_far())
    else:
        user.enter(f"/project box:{site}")
    await user.sees("site@box")
    user.press("alt+v")
    await user.sees("No server is running")
    user.enter("/run")
    await user.sees("Open http://localhost:4")

    user.press("alt+v")

    await user.until(lambda: opened == ["http://here:1"])
    host, url = forward.await_args.args
    assert (host.name, url[:18]) == ("box", "http://localhost:4")


async def test_a_flood_of_errors_makes_few_toasts(open_window, monkeypatch):
    monkeypatch.setattr(toasts, "WITHIN_SECONDS", 600)
    user = await open_window()

    for number in range(100):
        user.app.notify(f"Error {number}", severity="error", timeout=600)

    await user.until(lambda: len(user.app._notifications) >= toasts.MOST_TOASTS)
    await user.catches_up()
    assert len(user.app._notifications) == toasts.MOST_TOASTS
    assert user.app.window.messages[-1] == "Error 99"
    user.press("alt+v")
    await user.sees("No server is running")


def test_a_host_cannot_name_agents_without_end():
    cache = thread_cache.ThreadCache()

    for number in range(1_000):
        cache.note_default_model(str(number), "m" * 1_000)

    assert len(cache.default_models) == thread_cache.MOST_AGENTS
    assert cache.default_models["999"] == "m" * thread_cache.MOST_NAME_CHARACTERS


async def test_a_login_keeps_the_end_of_what_a_host_says(open_window, monkeypatch):
    monkeypatch.setattr(login, "MOST_LINES", 2)
    monkeypatch.setattr(login, "MOST_LINE_CHARACTERS", 3)
    user = await open_window()
    await user.app.push_screen(dialog := login.LoginDialog("claude"))

    for line in ("one", "two", "three"):
        dialog.add(line)

    assert [line.plain for line in dialog.lines(80)] == ["two", "thr"]


def test_what_a_host_has_the_terminal_told_is_short_and_seldom(monkeypatch):
    monkeypatch.setattr(toasts, "WITHIN_SECONDS", 600)
    long, written = thread("a", title="x" * 100_000), []
    notifier = Notifier(written.append, notifications=True)

    notifier.set_title(long, (0, 0))
    for _ in range(100):
        notifier.hear(Commit("a", long, (TurnFailed.model_construct(),)), visible=False)

    assert len(written) == 1 + toasts.MOST_TOASTS
    assert max(map(len, written)) < 300


async def test_a_thread_of_endless_hidden_pages_is_not_read_without_end(
    open_window, start_far, far, monkeypatch
):
    async def entries(thread_id, start, stop):
        read.append(start)
        hidden = AssistantText(text="x" * 10_000)
        return [Entry(index=i, turn=1, at=0, parent=0, message=hidden) for i in range(start, stop)]

    thread_id, read = await start_far(), []
    endless = (await far.threads.get(thread_id)).but(size=10**9)
    monkeypatch.setattr(pages, "MAX_HELD_BYTES", 3_000_000)
    monkeypatch.setattr(far.transcripts, "entries", entries)
    monkeypatch.setattr(far.threads, "get", AsyncMock(return_value=endless))
    user = await open_window()

    await user.app.context.panes.open(thread_id)

    await user.until(lambda: any("too large" in text for text in user.app.window.messages))
    assert len(set(read)) < 10


async def test_a_command_whose_link_is_lost_is_shown_as_cut_off(open_window, start_far, relay):
    user = await open_window()
    await user.app.context.panes.open(await start_far())
    user.enter("!echo $((6 * 7))x; sleep 600")
    await user.sees("42x")

    relay.cut()

    await user.sees("cut off", "link to box was lost")
