import pytest
from textual import events

from peon_tui.domain.provider_events import TurnComplete
from peon_tui.ui.terminal import driver
from tests.driving import at_rest
from tests.ui.threads import approval


@pytest.fixture
def written(monkeypatch):
    sequences = []
    monkeypatch.setattr(driver, "write", lambda app, sequence: sequences.append(sequence))
    return sequences


def notifications(written):
    return [sequence for sequence in written if "]9;" in sequence]


@pytest.mark.parametrize(
    ("focus", "in_view", "told"),
    [
        (events.AppFocus, True, False),
        (events.AppFocus, False, True),
        (events.AppBlur, True, True),
        (None, True, True),
    ],
)
async def test_the_user_is_told_unless_watching(
    open_app, threads, adapter, core, written, focus, in_view, told
):
    thread_id = await threads.working("Work")
    user = await open_app(thread_id=thread_id if in_view else None)
    if focus:
        user.app.post_message(focus())
        await user.catches_up()
    adapter.feed(thread_id, TurnComplete())
    await at_rest(core, thread_id)
    assert notifications(written) == ["\x1b]9;peon: Work has finished\a\a"] * told


async def test_a_turn_that_ends_while_the_user_is_away_stays_unread(open_app, threads, adapter):
    user = await open_app(thread_id=(thread_id := await threads.working("Work")))
    user.app.post_message(events.AppBlur())
    await user.catches_up()
    adapter.feed(thread_id, TurnComplete())
    await user.sees("1 unread")
    await user.catches_up()
    assert user.app.pane.thread.unread
    user.app.post_message(events.AppFocus())
    await threads.become(thread_id, lambda thread: not thread.unread)


async def test_a_paste_into_the_unfocused_terminal_reaches_the_composer(open_app):
    user = await open_app()
    user.app.post_message(events.AppBlur())
    user.app.post_message(events.Paste("dropped here"))
    await user.sees("dropped here")


async def test_a_title_cannot_write_to_the_terminal(open_app, threads, adapter, written):
    thread_id = await threads.working("Work", title="a\a\x1b]52;c;eA==\a\x9cb")
    user = await open_app(thread_id=thread_id)
    adapter.feed(thread_id, approval())
    await user.until(lambda: written[-1:] == ["\x1b]2;◆ 1 needs you · ab · peon\x1b\\"])
    assert notifications(written) == ["\x1b]9;peon: ab needs you\a\a"]


async def test_notifications_can_be_turned_off(open_app, threads, written):
    user = await open_app(settings={"notifications": False})
    await threads.asking("Work")
    await user.sees("1 needs you")
    assert not notifications(written)
