"""Scrolling, selecting, copying, searching and following links."""

from textual import events

from peon_tui.domain import provider_events as pe
from peon_tui.domain.commands import RewindThread
from peon_tui.domain.messages import FileDiff
from tests.driving import send, start_thread
from tests.ui.transcript.window import call, numbered


async def test_the_view_follows_at_the_bottom_and_stays_put_further_up(opened, core):
    async with opened() as window:
        window.feed(numbered(100, "- "))
        await window.see("line 99")
        await window.do("page_up")
        before = window.text
        assert "line 99" not in before and "more below" in before
        window.feed("- late\n", *call("Run", "execute", "ls", "a.py"))
        await core.engine.wait_until(window.thread_id, lambda thread: thread.size == 3)
        await window.settle()
        assert window.text == before
        await window.do("page_down", "page_down")
        window.feed("Later still.")
        await window.see("Later still.")


async def test_sending_a_prompt_returns_to_the_end_but_a_queued_one_does_not(opened, core):
    async with opened() as window:
        window.feed(numbered(100, "- "))
        await window.see("line 99")
        await send(core, window.thread_id, "Queued")
        await window.do("scroll_top")
        await window.finish(pe.TurnComplete())
        assert window.lines[0] == "❯ Fix it"
        await send(core, window.thread_id, "Sent")
        await window.see("❯ Sent")


async def test_the_place_outlasts_a_resize_and_a_visit_to_another_thread(opened, core, project):
    async with opened() as window:
        await window.finish(" ".join(f"w{number}" for number in range(2000)))
        await window.do("page_up", "page_up")
        word = window.lines[0].split()[0]
        await window.pilot.resize_terminal(37, 15)
        assert word in window.lines[0].split()
        window.view.show(core, await start_thread(core, project, "Other"))
        await window.see("❯ Other")
        await window.reopen()
        assert word in window.lines[0].split()


async def test_the_wheel_and_the_scroll_bar_move_through_a_long_reply(opened):
    async with opened() as window:
        await window.finish(numbered(1000, "- "))
        window.view.post_message(events.MouseScrollUp(window.view, 5, 5, 0, 0, 0, 0, 0, 0))
        await window.settle()
        assert window.lines[18] == "  • line 998"
        await window.drag((59, 18), (59, 9))
        assert 480 < int(window.lines[0].split()[-1]) < 520
        assert [y for y, strip in enumerate(window.strips) if strip.text[-1] == "┃"] == [9]


async def test_jumping_between_prompts(opened):
    async with opened("first") as window:
        await window.finish(numbered(40, "- "))
        for prompt in "second", "third":
            await window.turn(prompt, numbered(40, "- "))
        tops = []
        for action in [*["previous_prompt"] * 3, "next_prompt"]:
            await window.do(action)
            tops.append(window.text.split()[1])
        assert tops == ["third", "second", "first", "second"]


async def test_a_rewound_turn_leaves_the_screen(opened, core):
    async with opened() as window:
        await window.finish("Kept.")
        await window.turn("Again", "Dropped.")
        await core.engine.dispatch(RewindThread(thread_id=window.thread_id, size=3, sessions={}))
        await window.turn("Anew", "Fresh.")
        assert "Kept." in window.text and "Fresh." in window.text
        assert "Dropped." not in window.text


async def test_the_mouse_selects_wide_wrapped_and_tabbed_text_as_it_was_written(opened):
    text = "日本語 e\u0301👩\u200d💻\tand " + "x" * 70 + " end"
    async with opened(text) as window:
        await window.see("end")
        x, y = window.where("end")
        await window.drag((6, 0), (x + 1, y))
        assert window.app.clipboard == window.view.selected_text == text[1:-1]
        assert window.view.dismiss()
        assert (window.view.selected_text, window.view.dismiss()) == ("", False)


async def test_a_selection_leaves_out_bullets_and_margins(opened):
    async with opened() as window:
        await window.finish("- one\n\n```py\nif x:\n    y\n```")
        await window.drag((40, window.where("    y")[1]), window.where("one"))
        assert window.app.clipboard == "one\n\nif x:\n    y"


async def test_clicking_twice_selects_a_word_and_three_times_a_line(opened):
    async with opened() as window:
        await window.finish("Call retry_now() soon.")
        await window.click("now", times=2)
        assert window.app.clipboard == "retry_now"
        await window.click("now", times=3)
        assert window.app.clipboard == "Call retry_now() soon."


async def test_the_keyboard_selects_copies_and_folds(opened):
    reply = "One **bold**.\n\n```sh\n\tmake\nmake test\n```\n\nTwo."
    async with opened() as window:
        await window.finish(reply)
        await window.focus()
        await window.press("up", "up", "c")
        assert window.app.clipboard == "\tmake\nmake test"
        await window.press("C")
        assert window.app.clipboard == reply
        await window.press("shift+down", "shift+down", "c")
        assert window.app.clipboard == "make test\n\nTwo."
        assert window.view.cursor_entry.message.text == reply
        await window.press("enter")
        assert "Two." not in window.text
        await window.press("enter")
        assert "Two." in window.text


async def test_the_last_reply_and_the_last_code_are_copied_as_their_source(opened):
    async with opened() as window:
        await window.do("copy_code")
        assert window.app.toasts == ["No reply in this thread has a code block."]
        await window.finish("```\na\n```\n```\nb\n```", pe.MessageBreak(), "*Done*")
        await window.do("copy_code")
        assert window.app.clipboard == "b"
        await window.do("copy_reply")
        assert window.app.clipboard == "*Done*"


async def test_a_search_unfolds_and_visits_each_match_and_goes_round(opened):
    output = numbered(50) + "in output: A.PY[\n" + numbered(50)
    async with opened("a.py[ first, a.Py[ second") as window:
        await window.finish(*call("Run", "execute", "ls", output), numbered(50, "- "), "a.pY[")
        visited = []
        for action in ["find", *["find_older"] * 4, "find_newer"]:
            await window.do(action, argument="a.py[")
            visited += window.styled(lambda style: style.reverse)
        assert visited == ["a.pY[", "A.PY[", "a.Py[", "a.py[", "a.pY[", "a.py["]
        assert window.styled(lambda style: style.underline) == ["a.py[", "a.Py["]
        await window.do("find", argument="absent")
        assert window.app.toasts == ['"absent" is not in this thread.']


async def test_revealing_lands_on_a_match_inside_a_collapsed_run(opened):
    async with opened() as window:
        reads = *call("Read", "read", "a"), *call("Read", "read", "b", numbered(90) + "needle")
        await window.finish(*reads, numbered(50, "- "))
        window.view.show(window.core, window.thread_id)
        window.view.reveal(2, "needle")
        await window.settle()
        assert window.styled(lambda style: style.reverse) == ["needle"]


async def test_paths_open_by_click_and_by_key(opened, project):
    async with opened() as window:
        await window.finish("See `README.md:1`, gone.py:2 and [it](README.md#L7).")
        await window.click("README")
        await window.click("gone")
        await window.focus()
        await window.press("up", "left", "enter")
        await window.until(lambda: len(window.app.opened) == 2)
        assert window.app.opened == [(f"{project}/README.md", 1), (f"{project}/README.md", 7)]
        assert window.app.toasts == [f"There is no file at {project}/gone.py."]


async def test_a_web_link_opens_on_a_desktop_and_is_copied_over_ssh(opened, monkeypatch):
    monkeypatch.delenv("SSH_CONNECTION", raising=False)
    monkeypatch.setenv("DISPLAY", ":none")
    async with opened("Read https://example.com/a?b=1.") as window:
        await window.click("example")
        await window.until(lambda: window.app.opened == ["https://example.com/a?b=1"])
        monkeypatch.setenv("SSH_CONNECTION", "remote")
        await window.click("example")
        assert window.app.clipboard == "https://example.com/a?b=1"


async def test_a_hidden_view_catches_up_when_shown(opened):
    async with opened() as window:
        window.view.display = False
        await window.pilot.pause()
        await window.finish("Unseen.")
        window.view.display = True
        await window.see("Unseen.")


async def test_a_wrapped_line_of_a_diff_is_found_and_copied_without_its_hanging_indent(opened):
    diff = FileDiff(path="a", patch="@@ -0,0 +1 @@\n+\tone two three four\n")
    async with opened(size=(28, 20)) as window:
        await window.finish(*call("Edit", "edit", "a", diffs=(diff,)))
        (left, top), (x, y) = window.where("one"), window.where("four")
        assert (x, y) == (left, top + 1)
        await window.drag((left - 4, top), (x + 1, y))
        assert window.app.clipboard == "\tone two three fo"
        await window.do("find", argument="three four")
        assert window.styled(lambda style: style.reverse) == ["three", "four"]
