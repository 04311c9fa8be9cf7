"""The keys that the input area shares with the window around it."""

from peon_tui.domain.messages import ToolCall
from peon_tui.domain.provider_events import AwaitingApproval
from peon_tui.domain.requests import Approval
from tests.driving import start_thread


async def test_page_keys_scroll_a_request_and_enter_there_sends_nothing(
    open_app, core, project, adapter
):
    thread_id = await start_thread(core, project)
    user = await open_app(size=(80, 24), thread_id=thread_id)
    script = "\n".join(f"echo step{n}." for n in range(12))
    call = ToolCall(call_id="1", name="Run", kind="execute", text=script)
    adapter.feed(thread_id, AwaitingApproval(request=Approval(call=call)))
    await user.sees("step0.", "more · tab to answer")
    user.press(*"draft", "tab", "enter", "pagedown")
    await user.sees("step11.", "❯ draft")
    thread = await core.engine.thread(thread_id)
    assert (len(thread.requests), thread.queue) == (1, ())


async def test_a_slash_command_and_the_text_after_it_keep_their_order(open_app, core, project):
    thread_id = await start_thread(core, project)
    user = await open_app(thread_id=thread_id)
    user.press(*"/new", "enter", *"for the new one")
    await user.sees("❯ for the new one")
    assert user.app.pane.thread_id != thread_id
