import asyncio
from dataclasses import replace

import pytest

from peon_tui.domain import provider_events as pe
from peon_tui.domain.agents import Model, SlashCommand
from peon_tui.domain.messages import Prompt
from peon_tui.domain.requests import Answer, Choice
from peon_tui.domain.turns import AgentSession, Context, Usage
from peon_tui.providers.adapter import AgentError, SessionLost
from peon_tui.providers.claude.profile import OLDEST_VERSION
from tests.providers.claude.player import (
    CONFIG,
    IDLE,
    REPLIES,
    RESULT,
    Player,
    played,
    playing,
    recording,
)

COMPLETED = [pe.TurnComplete()]
PROMPT = {"peon": "prompt"}
STARTED = {"type": "command_lifecycle", "command_uuid": "prompt-0", "state": "started"}
INIT = {"type": "system", "subtype": "init", "session_id": "s", "model": "m", "mcp_servers": []}


def permission(request_id, tool, **arguments):
    request = {"subtype": "can_use_tool", "tool_name": tool, "input": arguments}
    request["tool_use_id"] = f"call-{request_id}"
    return {"type": "control_request", "request_id": request_id, "request": request}


async def test_thinking_and_text_come_once_although_the_agent_sends_them_twice():
    heard = (await played("reply")).heard

    assert "".join(delta.text for delta in heard.of(pe.ThinkingDelta)) == "A greeting is due."
    assert (heard.text(), heard.endings) == ("Hello there.", COMPLETED)
    assert heard.usage == Usage(input=100, output=20, cost=0.0008)
    assert heard.of(pe.UsageReported)[-1].context == Context(used=120, size=1_000_000)


async def test_a_reply_that_was_not_streamed_is_still_shown():
    async with playing() as player:
        whole = [step for step in recording("reply") if step.get("type") != "stream_event"]
        assert (await player.play(*whole)).text() == "Hello there."


async def test_the_anchor_is_the_last_message_of_the_main_conversation():
    last = [step for step in recording("subagent") if step.get("type") == "assistant"][-1]
    reached = (await played("subagent")).heard.of(pe.SessionReached)[-1]

    assert (reached.session_id, reached.anchor) == (last["session_id"], last["uuid"])


async def test_tools_have_names_paths_diffs_and_exit_statuses():
    heard = (await played("tools")).heard

    calls = {call.call_id: (call.name, call.kind, call.text) for call in heard.of(pe.ToolCall)}
    assert list(calls.values()) == [
        ("Read", "read", "notes.txt"),
        ("Edit", "edit", "notes.txt"),
        ("Write", "edit", "new.txt"),
        ("Run", "execute", "echo fine"),
        ("Run", "execute", "echo oops; touch x; exit 3"),
    ]
    read, edit, write, fine, oops = heard.of(pe.ToolResult)
    assert read.text == "one\ntwo\nthree\n"
    assert edit.diffs[0].path == "/project/notes.txt"
    assert edit.diffs[0].patch == "@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n"
    assert write.diffs[0].patch == "@@ -0,0 +1,1 @@\n+fresh\n"
    assert (fine.text, fine.failed, fine.exit_code) == ("fine", False, 0)
    assert (oops.text, oops.failed, oops.exit_code) == ("oops", True, 3)


async def test_an_edit_is_approved_as_a_diff_in_its_place_in_the_file(tmp_path):
    (tmp_path / "a.txt").write_text("".join(f"line {number}\n" for number in range(1, 50)))
    async with playing(replace(CONFIG, cwd=str(tmp_path))) as player:
        edit = permission("r", "Edit", file_path="a.txt", old_string="line 40", new_string="forty")
        [approval] = (await player.play(PROMPT, edit)).requests

    assert approval.call.paths == (str(tmp_path / "a.txt"),)
    assert approval.call.diffs[0].patch.startswith("@@ -37,7 +37,7 @@\n")


async def test_several_approvals_wait_at_once_and_always_changes_no_setting():
    async with playing() as player:
        await player.play(PROMPT, *(permission(name, "Bash", command=name) for name in "abc"))
        await player.conversation.answer("b", Answer(verdict="always"))
        await player.conversation.answer("a", Answer(verdict="deny", message="Use make"))
        await player.play({"type": "control_cancel_request", "request_id": "c"})
        await player.conversation.answer("c", Answer(verdict="allow"))

    assert {each["request_id"]: each["response"] for each in player.responses} == {
        "b": {"behavior": "allow"},
        "a": {"behavior": "deny", "message": "The user denied this. They say: Use make"},
    }
    assert player.heard[-1] == pe.RequestWithdrawn(request_id="c")


async def test_a_question_gets_its_replies_and_is_not_also_a_tool_call():
    player = await played("question")

    [question] = player.heard.requests[0].questions
    assert (question.text, question.multiple) == ("Pets?", True)
    assert question.choices[0] == Choice(label="cat", description="A cat")
    assert player.responses[0]["response"]["updatedInput"]["answers"] == {"Pets?": "cat, a newt"}
    assert player.heard.of(pe.ToolCall | pe.ToolResult) == []


async def test_an_interrupt_withdraws_the_request_and_is_no_failure():
    heard = (await played("interrupt")).heard

    assert heard.of(pe.RequestWithdrawn)[0].request_id == heard.requests[0].id
    assert heard.endings == COMPLETED


async def test_a_prompt_that_is_interrupted_before_it_is_sent_never_runs():
    async with playing() as player:
        player.spawn(player.conversation.prompt(CONFIG, Prompt(text="Hello")))
        await asyncio.sleep(0)
        await player.conversation.interrupt()
        await asyncio.gather(*player.tasks)

    assert (player.prompts, player.heard) == ([], COMPLETED)


@pytest.mark.parametrize(
    ("name", "text"), [("late_steer", "Nearly done.And that."), ("subagent", "Started.It is done.")]
)
async def test_one_turn_can_hold_several_results(name, text):
    heard = (await played(name)).heard

    assert sum(step.get("type") == "result" for step in recording(name)) == 2
    assert (heard.text(), heard.endings, heard[-1:]) == (text, COMPLETED, COMPLETED)
    assert heard.of(pe.Woke) == []


async def test_a_steer_after_the_end_is_not_taken():
    player = await played("reply")

    assert not await player.conversation.steer(Prompt(text="Late"))
    assert len(player.prompts) == 1


async def test_the_end_of_unprompted_work_does_not_end_the_prompt_that_waits_behind_it():
    async with playing() as player:
        assert (await player.play(PROMPT, INIT, RESULT, IDLE)).endings == []
        assert (await player.play(STARTED, INIT, RESULT, IDLE)).endings == COMPLETED


async def test_a_finished_background_command_wakes_the_thread():
    heard = (await played("background")).heard

    assert [report.tasks for report in heard.of(pe.BackgroundChanged)] == [("Nap",), ()]
    assert heard.of(pe.Woke | pe.TurnComplete) == [*COMPLETED, pe.Woke(), *COMPLETED]
    assert heard.notices == ['Background command "Nap" completed (exit code 0)']


async def test_a_request_between_turns_gets_a_turn_that_lasts_until_it_is_answered():
    player = await played("reply")
    player.heard.clear()

    heard = await player.play(permission("r", "Bash", command="make"), IDLE)
    assert ([type(event) for event in heard[:2]], heard.endings) == (
        [pe.Woke, pe.SessionReached],
        [],
    )
    await player.conversation.answer("r", Answer(verdict="allow"))
    assert heard.endings == COMPLETED


async def test_local_commands_print_compact_and_clear():
    heard = (await played("commands")).heard

    assert "````\nEstimated cost:" in heard.text()
    assert pe.Activity(text="Compacting the conversation") in heard
    assert heard.notices == ["The conversation was compacted.", "The agent's context was cleared."]
    first, *_, last = heard.of(pe.SessionReached)
    assert (last.session_id != first.session_id, last.anchor) == (True, "")
    assert heard.of(pe.UsageReported)[-1].context.used == 0
    assert heard.endings == COMPLETED * 4


async def test_a_rate_limit_shows_its_retries_and_when_it_resets():
    limit = {"status": "rejected", "resetsAt": 1_800_000_000}
    async with playing() as player:
        news = {"type": "rate_limit_event", "rate_limit_info": limit}
        heard = await player.play(news, *recording("rate_limit"))

    assert heard.of(pe.Activity)[0].text.startswith("Rate limited. Retrying in")
    [error] = heard.endings
    assert (error.kind, error.retry_at, heard.text()) == ("rate_limit", 1_800_000_000, "")
    assert "429" in error.message


async def test_a_running_commands_output_is_fetched():
    task = {"type": "system", "subtype": "task_started", "task_type": "local_bash"}
    task |= {"is_backgrounded": False, "task_id": "t", "tool_use_id": "call"}
    async with playing(get_task_output={"output": "the end", "total_bytes": 9000}) as player:
        await player.play(PROMPT, task)
        while not player.heard:
            await asyncio.sleep(0)

    assert player.heard == [pe.ToolOutput(call_id="call", text="\n…\nthe end")]


async def test_what_a_newer_agent_sends_never_fails_a_turn():
    async with playing() as player:
        heard = await player.play(
            PROMPT,
            STARTED,
            {"type": "novelty"},
            {"type": "system", "subtype": "novelty"},
            {"type": "assistant", "uuid": "a", "message": {"content": [{"type": "novelty"}]}},
            {"type": "control_request", "request_id": "r", "request": {"subtype": "novelty"}},
            {**RESULT, "subtype": "novelty", "stop_reason": "novelty", "terminal_reason": "new"},
        )

    assert heard.endings == COMPLETED
    assert [(each["request_id"], each["subtype"]) for each in player.responses] == [("r", "error")]


async def test_a_refused_model_fails_the_turn_before_the_prompt_is_sent():
    async with playing(replace(CONFIG, model="x"), set_model="No model x") as player:
        [error] = await player.play(PROMPT)

    assert ("No model x" in error.message, player.prompts) == (True, [])


async def test_a_prompt_that_the_agent_drops_fails_its_turn():
    async with playing() as player:
        [error] = await player.play(PROMPT, {**STARTED, "state": "refused"})

    assert error.message == "Claude Code refused the prompt. Send it again."


async def test_images_go_ahead_of_the_text(tmp_path):
    (image := tmp_path / "a.png").write_bytes(b"png")
    async with playing() as player:
        await player.conversation.prompt(CONFIG, Prompt(text="See", images=(str(image),)))

    assert player.prompts[0]["message"]["content"] == [
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "cG5n"}},
        {"type": "text", "text": "See"},
    ]


async def test_the_profile_lists_models_and_follows_new_commands():
    async with playing() as player:
        added = {"type": "system", "subtype": "commands_changed", "commands": [{"name": "new"}]}
        await player.play(added)

    first, second = player.profiles
    assert (first.version, first.logged_in, first.default_model) == ("2.1.358", True, "opus")
    assert first.models == (Model(id="opus", efforts=("low",)),)
    assert first.commands == (SlashCommand(name="compact", hint="[focus]"),)
    assert second == first.but(commands=(SlashCommand(name="new"),))


@pytest.mark.parametrize("version", [{"claude_code_version": "2.1.99"}, {}])
async def test_an_old_agent_is_told_which_version_to_install(version):
    player = Player(CONFIG, {"initialize": {"models": [], "commands": [], **version}})
    with pytest.raises(AgentError, match=f"needs {OLDEST_VERSION} or later. Run `claude update`"):
        await player.conversation.open()


async def test_a_session_is_lost_only_if_the_agent_says_so_while_starting(home):
    last_words = "No conversation found with session ID: s"
    player = Player(replace(CONFIG, session=AgentSession(id="s")), REPLIES)

    assert isinstance(player.conversation.explain_exit(last_words), SessionLost)
    assert player.conversation.explain_exit("Segmentation fault") is None
    await player.conversation.open()
    assert player.conversation.explain_exit(last_words) is None
