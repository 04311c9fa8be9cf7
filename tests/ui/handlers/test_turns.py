import time

import pytest

from peon_tui.domain.commands import AnswerRequest
from peon_tui.domain.provider_events import Activity, BackgroundChanged, TextDelta, UsageReported
from peon_tui.domain.requests import Answer
from peon_tui.domain.turns import Context, Usage
from peon_tui.store.database import StoreError
from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.launch import Exit
from peon_tui.ui.pane import status_lines
from tests.driving import at_rest


@pytest.mark.parametrize("tabs", [0, 1, 2], ids=["composer", "transcript", "sidebar"])
async def test_escape_interrupts_wherever_the_focus_is(open_app, threads, core, tabs):
    user = await open_app(thread_id=(thread_id := await threads.working("Work")))
    await user.sees("esc stop")
    user.press(*["tab"] * tabs, "escape", *"just wait")
    await user.sees("❯ just wait", "Interrupted")
    assert (await at_rest(core, thread_id)).outcome == "interrupted"


async def test_escape_ends_a_search_first_but_stop_always_stops(open_app, threads, core):
    user = await open_app(thread_id=(thread_id := await threads.working("Work")))
    user.enter("/find Work")
    await user.sees('finding "Work"')
    user.press("escape")
    await user.no_longer_sees("finding")
    user.enter("/find Work")
    await user.sees('finding "Work"', "Working")
    user.enter("/stop")
    await user.sees("Interrupted")
    assert (await at_rest(core, thread_id)).outcome == "interrupted"


@pytest.mark.parametrize("tabs", [0, 1], ids=["composer", "transcript"])
async def test_a_second_escape_after_a_dialog_does_not_interrupt(open_app, threads, clock, tabs):
    user = await open_app(thread_id=await threads.working("Work"))
    user.press(*["tab"] * tabs, "f1", "escape", "escape", *"still here")
    await user.sees("❯ still here")
    await user.app.context.api.engine.flush()
    assert user.app.pane.thread.turn
    user.press("f1")
    await user.sees("esc close")
    user.press("escape")
    await user.until(lambda: user.app.pane.input.just_escaped.active)
    clock.now += 0.61
    user.press("escape")
    await user.sees("Interrupted")


async def test_ctrl_c_clears_then_interrupts_then_quits(open_app, threads, core, clock):
    user = await open_app(thread_id=(thread_id := await threads.working("Work")))
    user.press(*"a draft")
    await user.sees("a draft")
    user.press("ctrl+c")
    await user.no_longer_sees("a draft")
    assert user.app.pane.thread.turn
    user.press("ctrl+c")
    await at_rest(core, thread_id)
    assert user.app.return_value is None
    user.press("ctrl+c")
    await user.until(lambda: user.app.window.idle_cancel.active)
    clock.now += 2.1
    user.press("ctrl+c")
    await user.until(lambda: user.app.window.idle_cancel.active)
    assert user.app.return_value is None
    user.press("ctrl+c")
    await user.until(lambda: user.app.return_value == Exit())


async def test_quitting_asks_about_running_turns_and_leaves_them_by_default(open_app, threads):
    await threads.working("Long job")
    user = await open_app()
    user.press("ctrl+q", "ctrl+q")
    await user.sees("• Long job")
    user.press("enter")
    await user.until(lambda: user.app.return_value == Exit(background=True))


async def test_quitting_lists_background_commands_and_can_stop_them(open_app, threads):
    await threads.idle("Serve", BackgroundChanged(tasks=("npm run dev",)))
    user = await open_app()
    user.press("ctrl+q")
    await user.sees("npm run dev")
    await user.click("Stop the work")
    await user.until(lambda: user.app.return_value == Exit(background=False))


async def test_one_key_continues_a_failed_turn(open_app, threads, adapter):
    user = await open_app(thread_id=await threads.failed("Fix it", kind="cut_short"))
    await user.sees("Cut short · f5 to continue")
    user.press("f5")
    assert (await adapter.called("start_session", 2))[0].prompt.text == "Continue."


async def test_a_prompt_that_never_reached_the_agent_is_sent_again(open_app, threads, adapter):
    user = await open_app(thread_id=await threads.failed("Fix it", reached=False))
    await user.click("to continue")
    assert (await adapter.called("start_session", 2))[0].prompt.text == "Fix it"


async def test_a_finished_turn_is_not_continued(open_app, threads, adapter):
    user = await open_app(thread_id=await threads.idle("Fix it"))
    user.press("f5")
    await user.sees("Nothing to continue")
    assert len(adapter.made("start_session")) == 1


async def test_a_rate_limit_is_waited_out(open_app, threads, adapter, monkeypatch):
    monkeypatch.setattr("peon_tui.services.due_work.WALL_CLOCK_SECONDS", 0.01)
    reset = time.time() + 3600
    user = await open_app(thread_id=await threads.failed("Go", kind="rate_limit", retry_at=reset))
    await user.sees("Rate limit · resets at")
    user.press("f5", "enter")
    await user.sees("continues at")
    assert len(adapter.made("start_session")) == 1
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 3600)
    assert (await adapter.called("start_session", 2))[0].prompt.text == "Continue."


async def test_the_wait_for_a_limit_is_stored_and_can_be_called_off(open_app, threads):
    reset = time.time() + 3600
    thread_id = await threads.failed("Go", kind="rate_limit", retry_at=reset)
    user = await open_app(thread_id=thread_id)
    user.press("f5", "enter")
    await threads.become(thread_id, lambda thread: thread.continue_at == reset)
    user.press("f5", "down", "down", "enter")
    await threads.become(thread_id, lambda thread: thread.continue_at is None)
    await user.sees("resets at")


async def test_a_thread_whose_folder_has_gone_is_pointed_at_another(
    open_app, threads, adapter, core, project
):
    (gone := project.with_name("gone")).mkdir()
    await core.projects.trust(str(gone))
    thread_id = await threads.failed("Fix it", project=gone, kind="folder")
    gone.rmdir()
    user = await open_app(thread_id=thread_id)
    user.press("f5")
    await user.sees("Where is this thread's folder")
    user.enter(str(project))
    assert str((await adapter.called("start_session", 2))[0].cwd) == str(project)


async def test_the_remedy_follows_a_folder_that_is_put_back(open_app, threads, core, project):
    (gone := project.with_name("gone")).mkdir()
    await core.projects.trust(str(gone))
    thread_id = await threads.failed("Fix it", project=gone, kind="folder")
    gone.rmdir()
    user = await open_app(thread_id=thread_id)
    await user.sees("f5 to choose another")
    gone.mkdir()
    user.app.window.redraw()
    await user.sees("f5 to continue")


async def test_the_status_shows_retries_context_cost_and_tasks(open_app, threads, adapter):
    user = await open_app((160, 50), thread_id=(thread_id := await threads.working("Work")))
    adapter.feed(
        thread_id,
        UsageReported(usage=Usage(input=12_000, cost=0.41), context=Context(used=34, size=100)),
        BackgroundChanged(tasks=("npm run dev",)),
        Activity(text="Retrying [2/10]"),
    )
    await user.sees("12k tokens · $0.41 · 66% context left", "Retrying [2/10]", "1 in background")
    adapter.feed(thread_id, TextDelta(text="Back."))
    await user.no_longer_sees("Retrying")
    await user.click("$0.41")
    await user.sees("Tokens a day", "By agent", "By thread", "Work", "██")


async def test_a_silent_turn_says_for_how_long(threads, core):
    thread = await core.engine.thread(await threads.working("Work"))

    def activity(later):
        return status_lines.activity(
            thread, Keymap.default(), False, thread.updated_at + later
        ).plain

    assert "silent" not in activity(5)
    assert "silent for 1:30" in activity(90.5)


async def test_an_always_can_be_revoked(open_app, threads, core):
    thread = await core.engine.thread(await threads.asking("Work"))
    always = Answer(verdict="always")
    await core.engine.dispatch(
        AnswerRequest(thread_id=thread.id, request_id=thread.requests[0].id, answer=always)
    )
    user = await open_app(thread_id=thread.id)
    await user.click("1 allowed")
    await user.sees("enter revoke", "run exactly: make test")
    user.press("enter")
    await threads.become(thread.id, lambda thread: not thread.allowed)


async def test_a_store_failure_stays_in_view(open_app, threads, core, adapter, monkeypatch):
    user = await open_app(thread_id=(thread_id := await threads.working("Work")))

    async def full(*args, **kwargs):
        raise StoreError("The disk is [full].")

    with monkeypatch.context() as patch:
        patch.setattr(core.store, "transact", full)
        adapter.feed(thread_id, TextDelta(text="Lost"))
        await user.until(lambda: "✗ The disk is [full]." in user.lines()[0])
    await threads.working("There is room again")
    await user.until(lambda: "disk" not in user.lines()[0])


async def test_an_escape_after_other_keys_closes_the_popup_that_they_opened(open_app):
    user = await open_app()
    user.press("f1")
    await user.sees("esc close")
    user.press("escape", "/")
    await user.sees("/archive")

    user.press("escape")

    await user.no_longer_sees("/archive")
