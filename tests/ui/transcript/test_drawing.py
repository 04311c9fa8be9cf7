"""How each kind of entry looks, from provider events to the screen."""

import re

import pytest

from peon_tui.domain import provider_events as pe
from peon_tui.domain.commands import AnswerRequest, InterruptTurn
from peon_tui.domain.messages import FileDiff, Notice, ToolCall, ToolResult
from peon_tui.domain.requests import Answer, Approval
from peon_tui.domain.turns import Usage
from peon_tui.ui.text.diff import DiffBody
from peon_tui.ui.text.palette import Palette
from tests.ui.transcript.memory import rows_of
from tests.ui.transcript.window import call, numbered

CONTROL = "a\x1b[2Jb\x1b]52;c;eA==\ac\x9b1md\x00e"


async def test_a_turn_looks_the_same_live_and_from_the_store(opened, project):
    path = f"{project}/src/a.py"
    diff = FileDiff(path=path, patch="@@ -41 +41,2 @@\n-old\n+new\n+newer\n")
    async with opened("Fix **it**") as window:
        await window.finish(
            pe.ThinkingDelta(text="Hidden."),
            "It **ra",
            "ces**.",
            *call("Read", "read", path, "contents", paths=(path,)),
            *call("Edit", "edit", path, "Updated.", paths=(path,), diffs=(diff,)),
            ToolCall(call_id="t", name="Run", kind="execute", text="pytest"),
            ToolResult(call_id="t", text="1 failed\n", failed=True, exit_code=1),
            pe.UsageReported(usage=Usage(input=1200, cost=0.04)),
        )
        live = window.text
        assert re.sub(r"[\d.]+s\b", "Ns", live).split("\n") == [
            "❯ Fix **it**",
            "",
            "▸ Thought for Ns",
            "  It races.",
            "",
            "✓ Read  src/a.py",
            "✓ Edit  src/a.py  +2 −1",
            "   41 - old",
            "   41 + new",
            "   42 + newer",
            "",
            "✗ Run  pytest  exit 1",
            "  │ 1 failed",
            "",
            "  Done in Ns · 1.2k tokens · $0.04",
        ]
        await window.reopen()
        assert window.text == live


@pytest.mark.parametrize(
    ("text", "shown"), [("[/src/x] list[int] [b", "[/src/x] list[int] [b"), (CONTROL, "abcde")]
)
async def test_outside_text_is_neither_markup_nor_control(opened, text, shown):
    diff = FileDiff(path="a", patch=f"@@ -1 +1 @@\n+{text}\n")
    async with opened(text, size=(80, 30)) as window:
        await window.finish(
            f"{text}\n```\n{text}\n```",
            *call(text, "execute", text, text),
            *call("Edit", "edit", "a", diffs=(diff,)),
            Notice(text=text),
            pe.Error(message=text),
        )
        assert window.text.count(shown) == 9
        assert all(strip.text.isprintable() for strip in window.strips)


async def test_a_command_shows_its_output_live_and_is_stopped_with_its_turn(opened, core):
    async with opened() as window:
        running = ToolCall(call_id="c", name="Run", kind="execute", text="make")
        window.feed(running, pe.ToolOutput(call_id="c", text="10%\r99%\r\n\x1b[31mred\x1b[0m\n"))
        await window.see("● Run  make\n  │ 99%\n  │ red")
        error = window.app.theme_variables["text-error"].lower()
        assert window.styled(lambda style: style.color.name == error) == ["red"]
        window.feed(pe.AwaitingApproval(request=Approval(call=running)))
        await window.see("◆ Run  make")
        await core.engine.dispatch(InterruptTurn(thread_id=window.thread_id))
        await window.see("■ Interrupted after")
        assert "■ Run  make  stopped" in window.text
        assert window.styled(lambda style: style.color.name == error) == ["red"]


async def deny(window, call, message=""):
    window.feed(pe.AwaitingApproval(request=(request := Approval(call=call))))
    await window.see("◆")
    answer = Answer(verdict="deny", message=message)
    await window.core.engine.dispatch(
        AnswerRequest(thread_id=window.thread_id, request_id=request.id, answer=answer)
    )


@pytest.mark.parametrize(("message", "shown"), [("", "Denied."), ("Use make", "Denied: Use make")])
async def test_a_denial_reads_once_and_the_agents_echo_is_folded(opened, message, shown):
    diff = FileDiff(path="a", patch="@@ -0,0 +1 @@\n+new\n")
    async with opened() as window:
        window.feed(edit := ToolCall(call_id="c", name="Edit", text="a", diffs=(diff,)))
        await deny(window, edit, message)
        await window.finish(ToolResult(call_id="c", text="The user denied this.", failed=True))
        assert window.lines[2:5] == ["✗ Edit  a  +1", f"· {shown}", ""]
        await window.click("Edit")
        assert window.lines[3:6] == ["    1 + new", "  │ The user denied this.", f"· {shown}"]


async def test_a_command_that_failed_beside_a_denied_one_keeps_its_output(opened):
    denied, ran = (ToolCall(call_id=text, name="Run", text=text) for text in ("rm", "make"))
    async with opened() as window:
        window.feed(denied, ran)
        await deny(window, denied)
        await window.finish(ToolResult(call_id="make", text="No rule", failed=True, exit_code=2))
        assert "✗ Run  make  exit 2\n  │ No rule\n\n· Denied." in window.text


async def test_long_output_shows_its_ends_and_opens_in_full(opened):
    async with opened(size=(60, 30)) as window:
        await window.finish(*call("Run", "execute", "seq\n20", numbered(20)))
        brief = window.text
        assert "Run  seq …\n  │ line 0\n  │ line 1\n  │ … 14 more lines\n  │ line 16" in brief
        await window.click("14 more lines")
        assert "  │ 20\n" + "".join(f"  │ line {n}\n" for n in range(20)) in window.text
        await window.click("Run")
        assert window.text == brief


async def test_megabytes_on_one_line_can_be_read_to_their_end(opened):
    async with opened() as window:
        await window.finish(*call("Run", "execute", "dump", "FIRST" + "x" * 3_000_000 + " LAST"))
        await window.click("more characters")
        await window.do("scroll_top")
        assert "FIRST" in window.text and "LAST" not in window.text
        await window.do("scroll_bottom")
        assert "LAST" in window.text and "FIRST" not in window.text


async def test_a_run_of_reads_and_searches_is_one_line(opened):
    async with opened() as window:
        await window.finish(
            *call("Read", "read", "a.py"), *call("Grep", "search", "x"), *call("Read", "read", "b")
        )
        assert window.lines[2:4] == ["✓ Read 2 files, searched for 1 pattern  a.py, x, b", ""]
        await window.click("Read 2")
        assert window.lines[3:6] == ["  ✓ Read  a.py", "  ✓ Grep  x", "  ✓ Read  b"]


async def test_a_subagent_is_nested_under_its_call(opened):
    async with opened() as window:
        window.feed(ToolCall(call_id="a", name="Agent", kind="agent", text="Explore"), "Meanwhile.")
        await window.see("Meanwhile.")
        window.feed(pe.TextDelta(text="Looking.", parent="a"))
        window.feed(*call("Run", "execute", "ls", "a.py", parent="a"))
        await window.see("● Agent  Explore  2 steps\n  │ ✓ Run  ls\n\n  Meanwhile.")
        await window.finish(ToolResult(call_id="a"))
        await window.reopen()
        await window.click("Agent")
        assert "steps\n  │   Looking.\n  │ ✓ Run  ls\n  │   │ a.py\n\n  Meanwhile." in window.text


async def test_large_prompts_thinking_and_details_unfold(opened):
    async with opened(numbered(30), size=(60, 50)) as window:
        await window.finish(pe.ThinkingDelta(text="Because."), Notice(text="Note", detail="Why."))
        for handle, hidden in ("19 more", "line 15"), ("Thought", "Because."), ("▸ Note", "Why."):
            assert hidden not in window.text
            await window.click(handle)
            assert hidden in window.text


@pytest.mark.parametrize("theme", ["peon-light", "terminal", "textual-dark", "ansi-light"])
async def test_a_change_of_theme_changes_the_colours_and_not_the_text(opened, theme):
    async with opened() as window:
        await window.finish("# Title\n```py\nif x: pass\n```")
        text, styles = window.text, [segment.style for segment in window.strips[2]]
        window.app.theme = theme
        await window.until(lambda: [segment.style for segment in window.strips[2]] != styles)
        assert window.text == text


async def test_with_no_tints_a_changed_line_is_all_in_the_colour_of_its_side(opened):
    diff = FileDiff(path="a.py", patch='@@ -1 +1 @@\n-return "old"\n+return "new"\n')
    async with opened() as window:
        window.app.theme = "terminal"
        await window.settle()
        palette = Palette(window.view)

    for row, side in zip(rows_of(DiffBody(diff), 40), ("error", "success"), strict=True):
        colours = {segment.style.color for segment in palette.segments(row.spans, row.fill)}
        assert colours == {palette.style(side).color}
