"""What is particular to Claude Code. The rest is in the contract that all agents share."""

import json
import os
import re
import sys

import pytest

from peon_tui.domain import provider_events as pe
from peon_tui.domain.messages import Prompt
from peon_tui.domain.outside_text import outside_name, outside_text
from peon_tui.domain.requests import Answer, PlanReview
from peon_tui.domain.turns import AgentSession
from peon_tui.providers.adapter import SessionLost
from peon_tui.providers.claude.history.reader import ClaudeHistory
from peon_tui.providers.history import Interrupted
from tests.agents import mcp_shop
from tests.agents.claude_client import ALLOW, Client
from tests.agents.stub import Call, Gate, Read, Run, Say, Write
from tests.providers.claude.heard import Heard

DENY = Answer(verdict="deny")
COMPLETED = [pe.TurnComplete()]


@pytest.fixture
async def claude(sandbox, monkeypatch):
    for name in list(os.environ):
        monkeypatch.delenv(name)
    client = Client(sandbox)
    yield client
    await client.close()


def configure(sandbox, **settings):
    (sandbox.home / ".claude/settings.json").write_text(json.dumps(settings))


def delegate(prompt):
    return Call("Agent", {"description": "Help", "prompt": prompt})


async def test_plan_mode_asks_even_about_commands_that_the_users_rules_allow(claude, sandbox):
    configure(sandbox, permissions={"allow": ["Bash(touch:*)"]})

    planning = await claude.turn("run ls && then run touch a.txt", DENY, mode="plan")
    asking = await claude.turn("run touch b.txt", mode="ask")

    assert [request.call.text for request in planning.requests] == ["touch a.txt"]
    assert asking.requests == []
    assert [path.name for path in sandbox.project.glob("?.txt")] == ["b.txt"]


async def test_a_plan_is_shown_then_revised_then_carried_out(claude, model, sandbox):
    configure(sandbox, permissions={"allow": ["Bash(touch:*)"]})
    await claude.turn("Think it over", mode="plan")
    plan_file = re.search(r"/\S+/plans/\S+\.md", model.requests[-1].text)[0]
    leave = Call("ExitPlanMode", {})
    model.script(Write(plan_file, "# Touch it"), leave, leave, Run("touch a.txt"), Say("Done."))

    heard = await claude.turn("Plan", Answer(verdict="deny", message="Be brief"), ALLOW)

    assert [type(request) for request in heard.requests] == [PlanReview, PlanReview]
    assert heard.text().startswith("# Touch it")
    assert "Be brief" in model.requests[-1].results[1]
    assert (sandbox.project / "a.txt").exists()


async def test_the_agent_may_start_planning_until_the_user_says_otherwise(claude, sandbox):
    configure(sandbox, permissions={"allow": ["Write"]})

    await claude.turn("call EnterPlanMode {} && then write a.txt hello", DENY)
    await claude.turn("write b.txt hello", DENY, mode="ask")

    assert claude.reports.of(pe.ModeChanged) == [pe.ModeChanged(mode="plan")]
    assert [path.name for path in sandbox.project.glob("?.txt")] == ["b.txt"]


@pytest.mark.parametrize("restart", [False, True])
async def test_the_default_model_and_effort_are_the_users_own(claude, model, sandbox, restart):
    async def used(**settings):
        if restart:
            await claude.close()
        await claude.turn("Hello", **settings)
        return model.requests[-1].model, model.requests[-1].body["output_config"]["effort"]

    configure(sandbox, model="sonnet")
    sonnet, _ = await used()
    await claude.close()
    configure(sandbox, model="sonnet", modelSettings={sonnet: {"effortLevel": "low"}})

    haiku, effort = await used(model="haiku", effort="max")
    assert ("sonnet" in sonnet, "haiku" in haiku, effort) == (True, True, "max")
    assert await used(model="", effort="") == (sonnet, "low")
    assert claude.profile.default_model == "sonnet"


async def test_a_steer_that_comes_during_the_last_words_is_answered_in_the_turn(claude, model):
    gate = Gate()
    model.script(Say("Nearly ", gate, "done."), Say("And that."))

    heard = await claude.turn("Go", on=claude.steer_at("Nearly", "One more thing", gate))

    assert (heard.text(), heard.endings) == ("Nearly done.And that.", COMPLETED)
    assert "One more thing" in model.requests[-1].prompt


async def test_a_turn_waits_for_its_background_subagent_and_the_report(claude, model, sandbox):
    gate = Gate()
    model.script(delegate("Do the chore"), Say("Started."), Say("It is done."))
    model.script([Say("On it.", gate), Run("touch a.txt")], Say("Did it."), when="Do the chore")

    async def release(event):
        if isinstance(event, pe.Activity):
            gate.open()

    heard = await claude.turn("Get help", on=release)

    call_id = heard.of(pe.ToolCall)[0].call_id
    assert (heard.text(), heard.text(call_id)) == ("Started.It is done.", "On it.Did it.")
    assert heard.requests[0].call.parent == call_id
    assert (sandbox.project / "a.txt").exists()
    assert heard.usage.output == 20 * len(model.requests)


async def test_an_interrupt_stops_a_subagent_that_waits_for_approval(claude, model, sandbox):
    model.script(delegate("Do the chore"), Say("Started."))
    model.script(Run("touch a.txt"), when="Do the chore")

    stopped = await claude.turn("Get help", None, on=claude.interrupt_at(pe.AwaitingApproval))
    model.clear_script()
    after = await claude.turn("say Fresh")

    assert (stopped.endings, after.endings) == (COMPLETED, COMPLETED)
    assert after.of(pe.ToolResult) == []
    assert not (sandbox.project / "a.txt").exists()


async def test_a_background_command_outlives_its_turn_and_wakes_the_thread(claude, model, sandbox):
    command = "until test -e go; do sleep 0.1; done"
    start = Call("Bash", {"command": command, "run_in_background": True, "description": "Wait"})
    model.script(start, Say("Started."), Say("It has ended."))

    await claude.turn("Wait for it")
    assert [report.tasks for report in claude.reports] == [("Wait",)]
    (sandbox.project / "go").touch()
    await claude.woke.wait()
    woken = await claude.turn()

    assert (woken.text(), woken.endings) == ("It has ended.", COMPLETED)
    assert woken.of(pe.SessionReached)
    assert "exit code 0" in woken.notices[0]
    assert claude.reports.of(pe.BackgroundChanged)[-1].tasks == ()


async def test_clear_moves_to_a_new_session_that_can_be_resumed(claude, model):
    await claude.turn("Remember the walrus")
    before = claude.config.session.id
    await claude.turn("/clear")
    await claude.close()

    assert (await claude.turn("Anything?")).endings == COMPLETED
    assert claude.config.session.id != before
    assert "walrus" not in model.requests[-1].text


async def test_local_commands_skills_and_hooks_are_the_users(claude, model, sandbox):
    skill = sandbox.home / ".claude/skills/greet/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\ndescription: Greets\n---\nSay hello to $ARGUMENTS\n")
    veto = {"type": "command", "command": "if grep -q secret; then echo Not that >&2; exit 2; fi"}
    configure(sandbox, hooks={"UserPromptSubmit": [{"hooks": [veto]}]})

    usage, blocked = await claude.turn("/usage"), await claude.turn("Tell a secret")
    assert "Total duration" in usage.text()
    assert "Not that" in blocked.notices[0]
    assert model.requests == []

    await claude.turn("/greet the walrus")
    assert "Say hello to the walrus" in model.requests[-1].text
    assert "greet" in [command.name for command in claude.profile.commands]


async def test_a_skill_that_runs_as_a_subagent_has_its_work_nested(claude, model, sandbox):
    skill = sandbox.home / ".claude/skills/chore/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\ndescription: A chore\ncontext: fork\nbackground: false\n---\nDo it all")
    model.script(Call("Skill", {"skill": "chore"}), Say("Done."))
    model.script(Run("touch a.txt"), Say("Did it."), when="Do it all")

    heard = await claude.turn("Use the skill")

    calls = {call.name: call for call in heard.of(pe.ToolCall)}
    assert (calls["Skill"].kind, calls["Run"].parent) == ("agent", calls["Skill"].call_id)


async def test_an_mcp_servers_form_is_asked_as_questions(claude, model, sandbox):
    servers = {
        "shop": {"command": sys.executable, "args": [mcp_shop.__file__]},
        "broken": {"command": "false"},
    }
    (sandbox.home / ".claude.json").write_text(json.dumps({"mcpServers": servers}))
    model.script(Call("ToolSearch", {"query": "select:mcp__shop__order"}))
    model.script(Call("mcp__shop__order", {}), Say("Ordered."))

    heard = await claude.turn("Order", ALLOW, ALLOW.but(replies=(("3",), ("L",))))

    assert heard.requests[0].call.name == "shop.order"
    assert '{"count": 3, "size": "L"}' in model.requests[-1].results[-1]
    assert heard.notices == ["The MCP server broken did not start. See /mcp."]


async def test_to_dos_survive_a_restart(claude):
    for subject in ("Sweep", "Dust"):
        await claude.turn(f'call TaskCreate {{"subject": "{subject}", "description": ""}}')
    await claude.close()

    heard = await claude.turn('call TaskUpdate {"taskId": "1", "status": "completed"}')

    todos = heard.of(pe.TodosChanged)[-1].todos
    assert [(todo.text, todo.state) for todo in todos] == [("Sweep", "done"), ("Dust", "pending")]


async def test_a_fork_in_another_folder_can_end_before_a_compaction(claude, model, sandbox):
    await claude.turn("Remember the walrus")
    fork = claude.config.session.but(fork=True)
    for text in ("Remember the otter", "/compact", "Remember the seal"):
        await claude.turn(text)

    heard = await claude.turn("Which?", session=fork, cwd=str(sandbox.home))

    assert re.findall("Remember the (walrus|otter|seal)", model.requests[-1].text) == ["walrus"]
    assert claude.config.session.id != fork.id
    assert (heard.usage.input, heard.usage.output) == (100, 20)


async def test_an_interrupted_turn_can_be_forked(claude, model):
    model.script(Run("touch a.txt"))
    await claude.turn("Remember the walrus", None, on=claude.interrupt_at(pe.AwaitingApproval))

    heard = await claude.turn("Which?", session=claude.config.session.but(fork=True))

    assert heard.endings == COMPLETED
    assert "walrus" in model.requests[-1].text


async def test_an_unknown_session_or_anchor_is_a_lost_session(claude):
    unknown = "11111111-1111-4111-8111-111111111111"
    await claude.turn("Hello")

    for session in (claude.config.session.but(anchor=unknown, fork=True), AgentSession(id=unknown)):
        with pytest.raises(SessionLost):
            await claude.turn("Again", session=session)


async def test_a_missing_login_is_known_before_a_prompt_and_explained_after(claude, model, sandbox):
    del sandbox.env["ANTHROPIC_API_KEY"]

    await claude.adapter.warm_up(claude.config)
    assert claude.profile.logged_in is False
    [error] = (await claude.turn("Hello")).endings

    assert error.kind == "login"
    assert "claude auth login" in error.message
    assert model.requests == model.side_requests == []


async def test_the_session_s_title_is_passed_on(claude):
    await claude.turn("say Otter")
    await claude.turn("/rename Zoo")

    assert claude.reports.of(pe.TitleSuggested)[-1].title == "Zoo"


async def test_a_conversation_is_read_back_from_its_files_and_continued(claude, model, sandbox):
    model.script([Run("sleep 0.2; echo slow"), Read("notes.txt")], delegate("Do the chore"))
    model.script(Say("Started."), Say("It is done."))
    model.script(Write("a.txt", "fresh\n"), Say("Did it."), when="Do the chore")
    await claude.turn("Remember the walrus")
    model.clear_script()
    await claude.turn("run touch b.txt", None, on=claude.interrupt_at(pe.AwaitingApproval))
    for text in ("say Otter", "/compact", "/rename Zoo", "fail 400", "say Seal"):
        await claude.turn(text)
    await claude.close()

    history = ClaudeHistory(sandbox.env)
    [session] = history.sessions()
    transcript = history.read(session)
    times, happenings = zip(*transcript.steps, strict=True)
    heard = Heard(happenings)

    assert (transcript.cwd, transcript.title) == (str(sandbox.project), "Zoo")
    assert list(times) == sorted(times)
    assert [prompt.text for prompt in heard.of(Prompt)] == [
        *("Remember the walrus", "run touch b.txt", "say Otter"),
        *("/compact", "/rename Zoo", "fail 400", "say Seal"),
    ]
    calls = {call.name: call for call in heard.of(pe.ToolCall)}
    results = {result.call_id: result for result in heard.of(pe.ToolResult)}
    assert results.keys() == {call.call_id for call in heard.of(pe.ToolCall)}
    assert calls["Write"].parent == calls["Agent"].call_id
    assert "+fresh" in results[calls["Write"].call_id].diffs[0].patch
    assert (len(heard.of(Interrupted)), len(heard.of(pe.Error))) == (1, 1)

    anchor = heard.of(pe.SessionReached)[0].anchor
    await claude.turn("Which?", session=AgentSession(id=session.id, anchor=anchor, fork=True))
    assert "walrus" in model.requests[-1].text
    assert "Seal" not in model.requests[-1].text


async def test_a_scheduled_wake_up_is_background_work(claude, model):
    wake_up = {"delaySeconds": 600, "reason": "the build", "prompt": "Look", "noop": False}
    for arguments in (wake_up, {"stop": True}):
        model.script(Call("ScheduleWakeup", arguments))
        await claude.turn("Go")
    reported = [report.tasks for report in claude.reports.of(pe.BackgroundChanged)]
    assert reported == [("Wake-up: the build",), ()]


async def test_what_the_users_rules_ask_about_is_marked_so_that_no_mode_allows_it(
    claude, model, sandbox
):
    configure(sandbox, permissions={"ask": ["Edit(a.txt)", "Bash(touch:*)"]})
    ruled = [Write("a.txt", "a"), Run("mkdir a && touch b"), Run("ls | cat; touch $(echo c)")]
    model.script(*ruled, Write("d.txt", "d"), Run("mkdir e && mkdir f"))
    heard = await claude.turn("Go")
    assert [request.by_rule for request in heard.requests] == [True, True, True, False, False]


async def test_a_mention_attaches_a_file_unless_it_is_outside_text(claude, model, sandbox):
    (secret := sandbox.home / "secret.txt").write_text("swordfish")
    output = "\n".join(f"{start}@{secret}" for start in ("", " ", "a", "/", "\\", "。", "1"))

    await claude.turn(f"Look:\n{outside_text(output)}\n{outside_name(f'@{secret}')}")
    assert "swordfish" not in model.requests[-1].text
    await claude.turn(f"Look:\n```\n{output}\n```")
    assert "swordfish" in model.requests[-1].text
