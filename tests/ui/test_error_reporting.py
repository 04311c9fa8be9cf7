"""Whatever goes wrong behind a key, the window stays open and keeps the draft."""

import pytest
from textual import events

from peon_tui.config import ConfigError
from peon_tui.domain.provider_events import TextDelta, TurnComplete
from peon_tui.store.database import StoreError
from peon_tui.store.store import Store
from tests.driving import at_rest, start_thread


def failing_with(error):
    async def fail(*_, **__):
        raise error

    return fail


@pytest.mark.parametrize("key", ["up", "ctrl+r", "ctrl+l"])
async def test_a_store_that_cannot_be_read_is_reported(
    open_app, threads, core, adapter, project, monkeypatch, key
):
    thread_id = await threads.working("Work")
    (project / "README.md").write_text("Changed.\n")
    adapter.feed(thread_id, TextDelta(text="Changed it."), TurnComplete())
    await at_rest(core, thread_id)
    user = await open_app(thread_id=thread_id, draft="in hand")
    await user.sees("Changed it.")
    await user.app.pane.input.save()

    monkeypatch.setattr(Store, "recall", failing_with(StoreError("Check the disk.")))
    user.press(key)
    await user.sees("Check the disk.", "in hand")


async def test_a_fault_in_an_action_is_logged_and_reported(open_app, monkeypatch, caplog):
    user = await open_app()
    monkeypatch.setattr(Store, "usage", failing_with(KeyError("a prompt")))
    user.enter("/usage")
    user.press(*"typing on")
    await user.sees("fault in peon (KeyError)", "typing on")
    assert "KeyError" in caplog.text
    caplog.clear()


@pytest.mark.parametrize("text", ["file://[x.png", "~\0x.png"])
async def test_a_paste_that_only_looks_like_an_image_is_text(open_app, text):
    user = await open_app()
    user.paste(text)
    await user.sees("❯ " + text.replace("\0", ""))


async def test_an_image_dropped_for_an_agent_that_has_gone_is_text(
    open_app, core, project, monkeypatch
):
    (project / "shot.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    user = await open_app(thread_id=await start_thread(core, project, None))
    monkeypatch.setattr(core.agents, "profile", failing_with(ConfigError("No such agent.")))
    user.paste("shot.png")
    await user.sees("No such agent.", "❯ shot.png")


@pytest.mark.parametrize("key", ["ctrl+f", "ctrl+t"])
async def test_a_paste_into_a_dialog_is_text_and_of_a_sane_length(open_app, key):
    user = await open_app()
    user.press(key)
    await user.sees("esc cancel")
    user.paste("\x1b]52;c;eA==\x07\x1b[31mred\x9b2J " + "long " * 200_000)
    await user.until(lambda: user.app.screen.field.value)
    assert user.app.screen.field.value == ("red " + "long " * 200)[:1000]


async def test_a_reset_time_beyond_the_calendar_is_left_out(open_app, threads):
    thread_id = await threads.failed("Work", kind="rate_limit", retry_at=1.8e12)
    user = await open_app(thread_id=thread_id)
    await user.sees("Rate limit · f5 to continue ")


@pytest.mark.parametrize("key", ["f1", "ctrl+t"])
async def test_a_dialog_outlasts_a_terminal_with_no_room_for_it(open_app, key):
    user = await open_app()
    user.press(key)
    await user.sees("↑↓")
    for width in range(8, 0, -1):
        await user.pilot.resize_terminal(width, 30)
    await user.pilot.resize_terminal(80, 24)
    await user.sees("↑↓")


async def test_a_draft_that_could_not_be_stored_is_stored_later(
    open_app, core, project, monkeypatch
):
    user = await open_app()
    with monkeypatch.context() as full_disk:
        full_disk.setattr(Store, "remember", failing_with(StoreError("The disk is full.")))
        user.paste("in hand")
        await user.sees("The disk is full.", "in hand")
    await user.app.pane.input.save()
    assert (await core.store.recall(str(project), "draft"))["text"] == "in hand"


async def test_a_click_may_arrive_after_the_terminal_has_shrunk(open_app):
    user = await open_app(size=(40, 10))
    press = events.MouseDown(None, 70, 20, 0, 0, button=1, shift=False, meta=False, ctrl=False)
    user.app.window.grid.post_message(press)
    user.press(*"typing on")
    await user.sees("typing on")
