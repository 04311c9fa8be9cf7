import pytest

from peon_tui.domain.commands import AnswerRequest
from peon_tui.domain.messages import FileDiff, ToolCall
from peon_tui.domain.requests import Answer, Approval


def to_run(command):
    return Approval(call=ToolCall(call_id=command, name="Run", kind="execute", text=command))


async def test_y_allows(asked):
    async with asked(to_run("make [b] test")) as user:
        assert "Run this command?" in user.screen
        assert "make [b] test" in user.screen
        await user.answer("y")
        assert await user.answers() == [Answer(verdict="allow")]
        await user.type("next")
        assert (user.draft, "Run this" in user.screen) == ("next", False)


@pytest.mark.parametrize("step", ["a", "t"])
async def test_esc_is_given_one_meaning_at_a_time(asked, step):
    async with asked(to_run("make")) as user:
        await user.answer(step)
        assert ("esc back" in user.screen, "esc to leave" in user.screen) == (True, False)
        await user.press("escape")
        assert ("esc back" in user.screen, "esc to leave" in user.screen) == (False, True)


async def test_an_approval_that_arrives_while_yes_is_typed_is_not_answered(asked):
    async with asked() as user:
        await user.type("y")
        await user.is_asked(to_run("rm x"))
        user.pause()
        await user.type("es")
        assert user.draft == "yes"
        await user.press("enter")
        thread = await user.thread()
        assert (len(thread.requests), thread.queue[0].text) == (1, "yes")


async def test_answer_keys_wait_for_a_pause_in_typing(asked):
    async with asked(to_run("rm x")) as user:
        await user.type("I", "tab")
        for _ in range(3):
            user.clock.now += 0.39
            await user.press("y")
        assert len((await user.thread()).requests) == 1
        user.clock.now += 0.41
        await user.press("y")
        assert await user.answers() == [Answer(verdict="allow")]


async def test_text_typed_at_the_card_goes_to_the_draft(asked):
    async with asked(to_run("rm x")) as user:
        await user.answer(*"do any")
        assert (user.draft, len((await user.thread()).requests)) == ("do any", 1)


@pytest.mark.parametrize("in_one_burst", [True, False])
async def test_y_twice_approves_only_the_first_of_two(asked, in_one_burst):
    async with asked(to_run("touch a"), to_run("touch b")) as user:
        assert "1 of 2" in user.screen
        await user.answer(*["y"] * (1 + in_one_burst))
        await user.press(*["y"] * (not in_one_burst))
        assert [request.call.text for request in (await user.thread()).requests] == ["touch b"]
        await user.sees("touch b")
        user.pause()
        await user.press("n")
        assert [answer.verdict for answer in await user.answers(2)] == ["allow", "deny"]


async def test_always_shows_its_scope_and_needs_enter(asked):
    async with asked(to_run("make test")) as user:
        await user.answer("a")
        await user.sees("run exactly: make test")
        await user.press("escape")
        await user.sees("Run this command?")
        await user.press("a", "enter")
        assert (await user.thread()).allowed == ("run exactly: make test",)


async def test_always_is_not_offered_for_what_is_allowed_only_once(asked):
    async with asked(to_run("make").but(once=True)) as user:
        assert ("deny and tell" in user.screen, "always" in user.screen) == (True, False)


async def test_a_word_that_begins_with_a_leaves_no_always_to_confirm(asked):
    async with asked(to_run("rm x")) as user:
        await user.answer(*"and")
        await user.answer("enter")
        assert "Run this command?" in user.screen
        assert len((await user.thread()).requests) == 1


async def test_deny_and_tell(asked):
    async with asked(to_run("rm x")) as user:
        await user.answer("t", *"not yet", "ctrl+j", *"ask", "enter")
        assert await user.answers() == [Answer(verdict="deny", message="not yet\nask")]


async def test_esc_leaves_the_card_and_a_second_does_not_interrupt(asked):
    async with asked(to_run("rm x")) as user:
        await user.answer("escape", "escape")
        await user.type("y")
        assert (user.draft, len((await user.thread()).requests)) == ("y", 1)
        user.pause()
        await user.press("escape")
        assert (await user.thread()).outcome == "interrupted"


async def test_another_window_answers_first(asked, core):
    first, second = to_run("touch a"), to_run("touch b")
    async with asked(first, second) as user:
        await user.answer("t", *"wait")
        user.pause()
        answer = Answer(verdict="allow")
        await core.engine.dispatch(
            AnswerRequest(thread_id=user.thread_id, request_id=first.id, answer=answer)
        )
        await user.press("y")
        assert ((await user.thread()).requests, user.draft) == ((second,), "wait")


async def test_the_mouse_answers_and_a_double_click_answers_once(asked):
    async with asked(to_run("touch a"), to_run("touch b")) as user:
        await user.click("n deny")
        await user.click("n deny")
        assert len((await user.thread()).requests) == 1
        assert await user.answers() == [Answer(verdict="deny")]


async def test_in_a_narrow_pane_no_key_is_parted_from_its_meaning(asked):
    async with asked(to_run("make")) as user:
        await user.pilot.resize_terminal(44, 24)
        await user.until(lambda: any(row.startswith("│ t deny and tell") for row in user.rows()))
        assert "│ y allow · a always… · n deny  " in user.screen


async def test_hidden_characters_are_spelt_out(asked):
    async with asked(to_run("ls\r\x1b[2J rm\u202e -rf\u200b\x9b")) as user:
        assert r"ls‹\r›‹\x1b›[2J rm‹\u202e› -rf‹\u200b›‹\x9b›" in user.screen


async def test_all_of_a_long_command_can_be_read(asked):
    words = [f"w{n}漢;" for n in range(150)]
    async with asked(to_run("".join(words) + "\n" * 30 + "rm last")) as user:
        await user.sees(" more · tab to answer")
        await user.press("tab")
        pager, read = user.app.query_one("RequestCard Pager"), ""
        while "↓" in pager.position:
            read += user.rows()[pager.region.y].strip("┃│ ")
            await user.press("down")
        assert read == "".join(words)
        assert "rm last" in user.screen


async def test_an_edit_shows_its_diff(asked, project):
    patch = "@@ -7,2 +7,2 @@\n keep\n-\told\n+\tnew\u200b\n"
    path = f"{project}/a.py"
    diffs = (FileDiff(path=path, patch=patch),)
    call = ToolCall(call_id="1", name="Edit", kind="edit", text=path, paths=(path,), diffs=diffs)
    async with asked(Approval(call=call)) as user:
        shown = [" ".join(row.strip("│ ").split()) for row in user.rows()]
        start = shown.index("a.py +1 −1")
        assert shown[start + 1 :][:3] == ["7 keep", "8 - old", r"8 + new‹\u200b›"]
