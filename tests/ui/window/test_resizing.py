"""A cursor stays in view, and on its item, when the terminal shrinks."""

from peon_tui.domain.provider_events import AwaitingApproval
from peon_tui.domain.requests import Choice, Question, Questions


async def shrink(user, width=80):
    await user.catches_up()
    await user.pilot.resize_terminal(width, 24)
    await user.catches_up()


async def test_in_a_question(open_app, threads, adapter):
    choices = tuple(Choice(label=f"Way {n}", description="at length " * 20) for n in range(1, 5))
    request = Questions(questions=(Question(text="Which?", choices=choices),))
    adapter.feed(thread_id := await threads.working("Ask"), AwaitingApproval(request=request))
    user = await open_app((130, 40), thread_id=thread_id)
    await user.sees("tab to answer")
    user.paste("a\nb\nc\nd\ne")
    user.press("tab", "down", "down", "down")
    await user.sees("▸ 4. Way 4")
    await shrink(user)
    assert "▸ 4. Way 4" in user.text()


async def test_in_a_picker(open_app, threads):
    for number in range(14):
        await threads.idle(f"Task {number:02}")
    user = await open_app((80, 40))
    user.press("ctrl+t")
    await user.sees("Switch thread", "Task 00")
    user.press("pagedown")
    await user.sees("▌○ Task 00")
    await user.pilot.resize_terminal(80, 18)
    await user.sees("▌○ Task 00")
    await user.pilot.resize_terminal(80, 40)
    await user.sees("▌○ Task 00", "Task 13")


async def test_in_the_popup_of_commands(open_app):
    user = await open_app((80, 40))
    user.press("/", *["down"] * 7)
    await user.sees("8 of ")
    chosen = next(line for line in user.lines() if "▸" in line).split()[1]
    await user.pilot.resize_terminal(80, 11)
    await user.sees(f"▸ {chosen}", "8 of ", "❯ /")


async def test_in_the_sidebar(open_app, threads):
    for number in range(3):
        await threads.idle(f"Task {number}")
    user = await open_app((130, 40))
    await user.sees("Task 0")
    user.app.window.sidebar.focus()
    await user.catches_up()
    user.press("end")
    await shrink(user, 110)
    user.press("enter")
    await user.until(lambda: user.app.pane.thread)
    assert user.app.pane.thread.title == "Task 0"
