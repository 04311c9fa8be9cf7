from peon_tui.domain.messages import ToolCall
from peon_tui.domain.requests import Approval
from peon_tui.providers.request_parts import command_parts


def to_run(command):
    call = ToolCall(call_id=command, name="Run", kind="execute", text=command)
    return Approval(call=call, parts=command_parts(command, "/"))


async def test_a_prefix_for_the_project_answers_what_else_waits(asked, core, project):
    async with asked(to_run("pytest -x"), to_run("pytest -q")) as user:
        await user.answer("a", "up")
        await user.sees("▸ 4. pytest *  in this project")
        await user.press("enter")
        await user.answers(2)
        assert (await user.thread()).requests == ()
        assert await core.store.project_rules(str(project)) == ("pytest *",)


async def test_an_edited_prefix_must_allow_the_request(asked):
    async with asked(to_run("pytest -x a")) as user:
        await user.answer("a", "3", "right", "backspace", *"-q *", "enter")
        await user.sees("would not allow this request")
        await user.press(*["backspace"] * 3, *"x *", "enter")
        await user.answers()
        assert ((await user.thread()).patterns, user.draft) == (("pytest -x *",), "")


async def test_a_removal_has_no_suggestion_and_an_abandoned_rule_is_dropped(asked):
    async with asked(to_run("rm -r build")) as user:
        await user.answer("a", "3")
        await user.sees("A rule that you write")
        await user.press("enter", "escape", "escape")
        user.pause()
        await user.press("n")
        await user.answers()
        assert ((await user.thread()).patterns, user.draft) == ((), "")
