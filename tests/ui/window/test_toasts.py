"""What the user is told: in toasts, in notices, and of their own prompts."""

import pytest

from peon_tui.domain import provider_events as pe
from peon_tui.domain.handover import reminders
from peon_tui.domain.messages import FileDiff, ToolCall, ToolResult
from peon_tui.ui.transcript.messages import without_fences


def toasts(user):
    return [toast.message for toast in user.app._notifications]


async def test_a_long_toast_is_cut_and_makes_way_for_the_whole_text(open_app):
    user = await open_app((80, 24))
    user.app.notify("\n".join(f"hook line {n}" for n in range(9)), severity="error")
    await user.until(lambda: toasts(user))
    assert toasts(user)[0].endswith("hook line 4…\n/messages shows all of it.")

    user.enter("/messages")
    await user.sees("Latest messages", "hook line 8")
    assert toasts(user) == []


async def test_an_undo_is_worded_for_each_reader_and_its_toast_goes(
    open_app, threads, core, adapter, project
):
    thread_id = await threads.working("Go")
    (file := project / "a.txt").write_text("a\n")
    call = ToolCall(call_id="c", name="Write", kind="edit", paths=(str(file),))
    adapter.feed(thread_id, call, ToolResult(call_id="c"), pe.TurnComplete())
    await core.turns.wait(thread_id)
    user = await open_app(thread_id=thread_id)
    await core.changes.apply(thread_id, await core.changes.preview_undo(thread_id))
    user.app.notify("/redo brings it back.")

    await user.sees("You undid the changes of turn 1 to a.txt.")
    assert reminders(await core.transcripts.entries(thread_id)).startswith("The user undid")
    user.enter("/redo")
    await user.until(lambda: len(user.app.screen_stack) > 1)
    assert toasts(user) == []


async def test_resume_lists_the_threads(open_app, threads):
    await threads.idle("Earlier work")
    user = await open_app()
    user.enter("/resume")
    await user.sees("Switch thread")


async def test_a_plan_is_shown_once(open_app, threads):
    diff = FileDiff(path="/agent/plans/p.md", patch="@@ -0,0 +1 @@\n+Dig a hole\n")
    call = ToolCall(call_id="c", name="Write", kind="edit", paths=(diff.path,), diffs=(diff,))
    events = call, ToolResult(call_id="c"), pe.TextDelta(text="Dig a hole, deep")
    user = await open_app(thread_id=await threads.idle("Plan", *events))
    await user.sees("Dig a hole, deep", "Write")
    assert user.text().count("Dig a hole") == 1


@pytest.mark.parametrize(
    ("prompt", "shown"),
    [
        ("a.py:3\n```diff\n+x = 1\n```\nWhy?", "a.py:3\n│ +x = 1\nWhy?"),
        ("````\n```\n````", "│ ```"),
        ("Open\n```py\nx", "Open\n```py\nx"),
        ("```\n```", "```\n```"),
    ],
)
def test_a_prompts_fences_become_a_rail(prompt, shown):
    assert without_fences(prompt) == shown
