"""What the shell does while nothing, or only text, is happening."""

from textual.screen import Screen

from peon_tui.domain.provider_events import TextDelta, TurnComplete


def ticking(app):
    nodes = [app, *app.window.walk_children(with_self=True)]
    timers = [timer for node in nodes for timer in node._timers]
    return [t for t in timers if t._task and not t._task.done() and t._active.is_set()]


async def test_no_timer_runs_once_the_last_turn_has_ended(open_app, threads, adapter):
    user = await open_app(thread_id=(thread_id := await threads.working("Work")))
    await user.sees("Working")
    assert ticking(user.app)
    adapter.feed(thread_id, TurnComplete())
    await user.until(lambda: not ticking(user.app))


async def test_streaming_text_causes_no_layout_and_no_redraw_of_the_shell(
    open_app, threads, adapter, monkeypatch
):
    user = await open_app(thread_id=(thread_id := await threads.working("Work")))
    adapter.feed(thread_id, TextDelta(text="Start\n\n"))
    await user.sees("Start")
    await user.catches_up()
    work = []
    monkeypatch.setattr(Screen, "_refresh_layout", lambda *args, **kwargs: work.append("layout"))
    monkeypatch.setattr(user.app.window, "redraw", lambda: work.append("redraw"))
    for number in range(30):
        adapter.feed(thread_id, TextDelta(text=f"Line {number}.\n\n"))
        await user.sees(f"Line {number}.")
    assert work == []
