"""What is particular to Codex, against the real binary.

After each test, all that peon sent must fit Codex's schema, and config.toml must be unchanged.
"""

import asyncio
import base64
import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from peon_tui.domain import provider_events as pe
from peon_tui.domain.messages import Prompt
from peon_tui.domain.requests import PlanReview
from peon_tui.domain.turns import AgentSession
from peon_tui.providers.adapter import AgentError, SessionLost
from peon_tui.providers.codex.catalogue import text_input
from peon_tui.providers.codex.history.reader import CodexHistory
from tests.agents.codex_driver import ALLOW, DENY, THREAD, Codex, Schema
from tests.agents.sandbox import Sandbox
from tests.agents.stub import Call, Edit, Fail, Gate, Read, Run, Say, Think, Usage, Write
from tests.agents.stub.responses import escalated
from tests.providers.claude.heard import Heard

RECORDINGS = Path(__file__).parents[1] / "providers/codex/recordings"
RECORD = os.environ.get("PEON_RECORD")
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="  # noqa: E501
PLAN = "<proposed_plan>\nWrite the file.\n</proposed_plan>"


@pytest.fixture(scope="session")
def schema(tmp_path_factory):
    return Schema(Sandbox(tmp_path_factory.mktemp("schema"), "http://127.0.0.1:1"))


@pytest.fixture
def configure(sandbox):
    def configure(lines):
        name = ".codex/config.toml"
        sandbox.settings[name] = f"{lines}\n{sandbox.settings[name]}"
        (sandbox.home / name).write_text(sandbox.settings[name])

    return configure


@pytest.fixture
async def codex(sandbox, schema, monkeypatch, caplog):
    monkeypatch.setattr(os, "environ", dict(sandbox.env))
    codex = Codex(sandbox)
    yield codex
    await codex.close()
    schema.check(codex.traffic)
    config = ".codex/config.toml"
    assert (sandbox.home / config).read_text() == sandbox.settings[config]
    assert not [record for record in caplog.get_records("call") if record.levelname == "ERROR"]


@pytest.fixture
def record(codex, sandbox):
    """With PEON_RECORD=1, keeps what Codex said in the turns so far for the quick tests."""

    def record(name):
        if not RECORD:
            return
        said = [frame for sender, frame in codex.traffic if sender == "codex" and "method" in frame]
        start = [frame["method"] for frame in said].index("turn/started")
        text = "".join(json.dumps(frame, separators=",:") + "\n" for frame in said[start:])
        text = text.replace(str(sandbox.root), "").replace(codex.session.id, "session")
        (RECORDINGS / f"{name}.jsonl").write_text(text)

    return record


async def until(condition):
    while not condition():
        await asyncio.sleep(0.01)


def commands_running(text):
    descendants = psutil.Process().children(recursive=True)
    return [
        p
        for p in psutil.process_iter(["cmdline"])
        if p in descendants and p.info["cmdline"] == text.split()
    ]


async def test_a_turn_with_thought_commands_a_patch_and_todos(codex, model, sandbox, record):
    todos = [{"step": "Look", "status": "completed"}, {"step": "Mend", "status": "in_progress"}]
    model.script(
        [Think("Let me look."), Read("notes.txt")],
        [Call("update_plan", {"plan": todos})],
        [Run("sleep 0.4; echo live; sleep 0.2; exit 3")],
        [Edit("notes.txt", "two", "2")],
        [Write("new.txt", "fresh")],
        [Say("All done.")],
    )
    events = await codex.turn("Go")
    record("work")

    assert [request.call.name for request in events.requests] == ["Run", "Edit", "Write"]
    assert "-two\n+2\n" in events.requests[1].call.diffs[0].patch
    assert [result.exit_code for result in events.of(pe.ToolResult)] == [0, 3, None, None]
    assert [output.text for output in events.of(pe.ToolOutput)][-1] == "live\n"
    assert [todo.state for todo in events.of(pe.TodosChanged)[0].todos] == ["done", "active"]
    assert (sandbox.project / "notes.txt").read_text() == "one\n2\nthree\n"
    assert (events.text(), events[-1]) == ("All done.", pe.TurnComplete())
    assert not events.of(pe.Notice)


async def test_an_approved_command_takes_effect_even_if_it_would_hide_a_failure(
    codex, model, sandbox
):
    model.script([Run("touch made; true")], [Say("Done.")])
    await codex.turn("Go")
    assert (sandbox.project / "made").exists()


async def test_the_model_may_ask_to_leave_the_sandbox(codex, model, sandbox):
    outside = sandbox.project / ".git/note"
    commit = {"cmd": "git commit --allow-empty -m Approved", "justification": "To write to .git"}
    commit["sandbox_permissions"] = "require_escalated"
    model.script([Call("exec_command", commit)], [Write(str(outside), "text")])
    events = await codex.turn("Go")
    assert "Approved" in sandbox.git("log")
    assert outside.exists()
    assert [result.failed for result in events.of(pe.ToolResult)] == [False, False]
    assert [request.call.name for request in events.requests] == ["Run", "Write"]
    assert events.requests[0].reason == "To write to .git"


async def test_a_model_that_calls_tools_from_javascript_must_ask_too(codex, model, sandbox):
    script = f"await tools.exec_command({json.dumps(escalated('touch x').arguments)})"
    model.script([Call("exec", script)], [Say("Refused.")])
    [request] = (await codex.turn("Go", DENY, model="gpt-6.3-astra")).requests
    assert request.call.text == "touch x"
    assert not (sandbox.project / "x").exists()


async def test_a_command_for_another_folder_says_so(codex, model, sandbox):
    model.script(
        [Call("exec_command", escalated("touch x").arguments | {"workdir": str(sandbox.home)})]
    )
    [request] = (await codex.turn("Go", DENY)).requests
    assert request.call.text == f"cd {sandbox.home}; touch x"


async def test_two_approvals_wait_at_once_and_a_refusal_carries_words(codex, model, sandbox):
    model.script([Run("touch a"), Run("touch b")], [Say("Done.")])
    waiting = {}
    async for event in codex.stream("Go"):
        if isinstance(event, pe.AwaitingApproval):
            waiting[event.request.call.text] = event.request
            if len(waiting) == 2:
                await codex.answer(waiting["touch a"], ALLOW)
                await codex.answer(waiting["touch b"], DENY.but(message="Name it c."))
    assert [(sandbox.project / name).exists() for name in "ab"] == [True, False]
    assert len(model.requests) == 2
    assert "Name it c." in model.requests[1].prompt


@pytest.mark.parametrize("mode", ["ask", "edits"])
async def test_commands_run_unasked_only_where_they_can_change_nothing(codex, model, sandbox, mode):
    reads = ["git status", "git diff", "find . -name '*.txt'", "ls *.txt", "echo hi"]
    model.script(*(Call("exec_command", {"cmd": cmd}) for cmd in [*reads, "touch .envrc"]))
    events = await codex.turn("Go", mode=mode)
    assert not events.requests
    assert [result[-22:] for result in model.requests[-1].results[-2:]] == [
        "n count: 1\nOutput:\nhi\n",
        "Read-only file system\n",
    ]
    assert sandbox.git("status", "--porcelain") == ""


async def test_switching_to_plan_mode_blocks_the_running_turn(codex, model, sandbox):
    gate = Gate()
    writes = [Run("touch x"), Write("y", "text")]
    model.script([Say("First ", gate), *writes], writes, [Say("Blocked.")])
    turn = asyncio.create_task(codex.turn("Go", mode="full"))
    await until(lambda: gate.reached)
    await codex.adapter.set_mode(THREAD, "plan")
    gate.open()
    events = await turn
    assert (events.requests, events.endings) == ([], [pe.TurnComplete()])
    assert sandbox.git("status", "--porcelain") == ""
    assert "plan mode" in model.requests[-1].prompt


async def test_a_plan_is_revised_and_then_carried_out_in_one_turn(codex, model, sandbox, record):
    question = {"id": "name", "header": "Name", "question": "Which name?"}
    question["options"] = [{"label": label, "description": "A name"} for label in "ab"]
    model.script(
        [Call("request_user_input", {"questions": [question]})],
        [Say(PLAN)],
        [Run("touch early"), Write("early", "text")],
        [Say(PLAN)],
        [Write("b", "text")],
        [Say("Done.")],
    )
    answers = ALLOW.but(replies=(("b",),)), DENY.but(message="Shorter."), ALLOW.but(mode="edits")
    events = await codex.turn("Plan it", *answers, mode="plan")
    record("plan")

    kinds = [request.type for request in events.requests]
    assert kinds == ["Questions", "PlanReview", "PlanReview", "Approval"]
    assert json.loads(model.requests[1].results[0]) == {"answers": {"name": {"answers": ["b"]}}}
    assert model.requests[2].prompt == "Shorter."
    assert sandbox.git("status", "--porcelain") == "?? b\n"
    assert events.endings == [events[-1]]


async def test_a_plan_can_be_refused_or_interrupted(codex, model):
    model.script([Say(PLAN)], [Say(PLAN)])
    assert (await codex.turn("Plan it", DENY, mode="plan"))[-1] == pe.TurnComplete()
    async for event in codex.stream("Again", mode="plan"):
        if isinstance(event, pe.AwaitingApproval) and isinstance(event.request, PlanReview):
            await codex.interrupt()
    assert (event, len(model.requests)) == (pe.TurnComplete(), 2)


async def test_a_question_asked_in_a_message_holds_the_turn_open(codex, model):
    question = {"title": "Which colour?", "options": ["Red", "Blue"]}
    model.script([Call("request_user_input_async", {"questions": [question]})], [Say("Waiting.")])
    async for event in codex.stream("Go", model="gpt-6.3-astra"):
        if isinstance(event, pe.AwaitingApproval):
            request = event.request
        elif isinstance(event, pe.SessionReached) and event.anchor and len(model.requests) == 2:
            await codex.answer(request, ALLOW.but(replies=(("Blue",),)))
    assert model.requests[-1].prompt == "> Which colour?\nBlue"


async def test_a_request_for_permissions(codex, model, configure):
    configure("features.request_permissions_tool = true")
    wish = {"reason": "To fetch", "permissions": {"network": {"enabled": True}}}
    model.script([Call("request_permissions", wish)])
    [request] = (await codex.turn("Go")).requests
    assert (request.reason, request.call.text) == ("To fetch", '{"network": {"enabled": true}}')
    assert json.loads(model.requests[-1].results[0])["permissions"]["network"]["enabled"]


async def test_the_projects_own_settings_and_mcp_server_apply(codex, model, sandbox, record):
    server = [str(Path(__file__).with_name("mcp_shop.py"))]
    (sandbox.project / "AGENTS.md").write_text("Speak like a pirate.")
    (sandbox.project / ".codex").mkdir()
    (sandbox.project / ".codex/config.toml").write_text(
        f"[mcp_servers.shop]\ncommand = {json.dumps(sys.executable)}\n"
        f"args = {json.dumps(server)}\nrequired = true\n"
    )
    model.script([Call("mcp__shop.order", {"item": "tea"})], [Say("Ordered.")])
    events = await codex.turn("Go", ALLOW, ALLOW.but(replies=(("2",), ("L",))))
    record("mcp")

    approval, form = events.requests
    assert (approval.call.name, approval.call.text) == ("shop.order", '{"item": "tea"}')
    assert [choice.label for choice in form.questions[1].choices] == ["S", "L"]
    assert json.loads(events.of(pe.ToolResult)[0].text)["content"] == {"count": 2, "size": "L"}
    assert "Speak like a pirate." in model.requests[0].text


async def test_a_broken_mcp_server_is_reported_once(codex, model, configure):
    configure('mcp_servers.broken.command = "false"')
    events = Heard([event for prompt in ("One", "Two") for event in await codex.turn(prompt)])
    assert events.notices == ["The MCP server broken did not start. See /mcp."]


async def test_a_hook_runs_once_codex_trusts_it(codex, sandbox, configure):
    hook = {"type": "command", "command": """echo '{"systemMessage": "Hooked."}'"""}
    hooks = {"hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}}
    (sandbox.home / ".codex/hooks.json").write_text(json.dumps(hooks))
    [notice] = (await codex.turn("One")).notices
    assert "/hooks" in notice
    await codex.close()

    replies = [frame["result"].get("data") for _, frame in codex.traffic if "result" in frame]
    [listed] = next(data[0]["hooks"] for data in replies if data and "hooks" in data[0])
    configure(f'hooks.state."{listed["key"]}".trusted_hash = "{listed["currentHash"]}"')
    assert (await codex.turn("Two")).notices == ["userPromptSubmit hook: Hooked."]


async def test_plan_mode_outranks_the_users_rules_even_after_a_resume(codex, model, sandbox):
    (rules := sandbox.home / ".codex/rules").mkdir()
    (rules / "default.rules").write_text('prefix_rule(pattern=["touch"], decision="allow")')
    for name, mode in [("a", "plan"), ("b", "ask"), ("c", "plan")]:
        model.script([Run(f"touch {name}")])
        assert not (await codex.turn("Go", mode=mode)).requests
        await codex.close()
    assert sandbox.git("status", "--porcelain") == "?? b\n"


async def test_what_the_users_rules_ask_about_is_marked(codex, model, sandbox):
    (rules := sandbox.home / ".codex/rules").mkdir()
    (rules / "default.rules").write_text(
        'prefix_rule(pattern=["touch"], decision="prompt")\n'
        'prefix_rule(pattern=["cat"], decision="prompt", justification="Careful")'
    )
    model.script([Run("mkdir a && touch b")], [Run("cat notes.txt")], [Run("mkdir c")])
    events = await codex.turn("Go")
    assert [request.by_rule for request in events.requests] == [True, True, False]
    assert [bool(request.parts) for request in events.requests] == [False, False, True]


async def test_the_users_permission_profile_holds_in_every_mode(codex, model, sandbox, configure):
    configure(
        'default_permissions = "mine"\n'
        'permissions.base.extends = ":workspace"\n'
        'permissions.base.filesystem.":workspace_roots" = {"." = "write", "notes.txt" = "deny"}\n'
        'permissions.mine.extends = "base"'
    )
    for mode in ("ask", "plan", "full"):
        model.script([Run("cat notes.txt")], [Run(f"touch {mode}")])
        await codex.turn("Go", mode=mode)
        assert "Permission denied" in model.requests[-1].results[-2]
    assert sandbox.git("status", "--porcelain") == "?? ask\n?? full\n"


async def test_the_users_profile_writes_only_once_asked(codex, model, sandbox, configure):
    configure('default_permissions = "mine"\npermissions.mine.extends = ":workspace"')
    model.script(Call("exec_command", {"cmd": "touch unasked"}), Run("touch asked"))
    assert len((await codex.turn("Go")).requests) == 1
    assert sandbox.git("status", "--porcelain") == "?? asked\n"


@pytest.mark.parametrize("in_worktree", [False, True])
async def test_an_approved_commit_is_made(codex, model, sandbox, in_worktree):
    if in_worktree:
        codex.cwd = sandbox.root / "worktree"
        sandbox.git("worktree", "add", codex.cwd)
    model.script([Run("sleep 0.5; git commit --allow-empty -m Approved")])
    await codex.turn("Go")
    assert "Approved" in sandbox.git("log", "--all")


async def test_a_folder_with_an_awkward_name(codex, model, sandbox):
    codex.cwd = sandbox.root / 'a.b "c" = d\\ 🙂'
    (codex.cwd / ".codex").mkdir(parents=True)
    (codex.cwd / ".codex/config.toml").write_text('developer_instructions = "Be brief."')
    await codex.turn("Go")
    assert "Be brief." in model.requests[0].text


async def test_the_profile_costs_no_tokens_and_its_models_can_be_chosen(codex, model, sandbox):
    await codex.adapter.warm_up(codex.config())
    profile = codex.profile
    version = subprocess.check_output([sandbox.bin / "codex", "--version"], env=sandbox.env)
    assert version.decode().split()[-1] == profile.version
    assert profile.logged_in
    assert not model.requests + model.side_requests

    other = next(m for m in profile.models if m.id != profile.default_model and "high" in m.efforts)
    used = []
    for choice in {}, {"model": other.id, "effort": "high"}, {}:
        await codex.turn("Go", **choice)
        used.append((model.requests[-1].model, model.requests[-1].body["reasoning"]["effort"]))
    assert used[0][0] == profile.default_model
    assert used[1:] == [(other.id, "high"), used[0]]


async def test_a_skill_an_image_and_a_file_reach_the_model(codex, model, sandbox):
    skill = sandbox.project / ".agents/skills/greet/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: greet\ndescription: Says hello\n---\nAlways say ahoy.\n")
    (image := sandbox.root / "pixel.png").write_bytes(base64.b64decode(PIXEL))
    notes = str(sandbox.project / "notes.txt")
    await codex.turn(Prompt(text="/greet @notes.txt", images=(str(image),), files=(notes,)))

    assert ("greet", "Says hello") in [(c.name, c.description) for c in codex.profile.commands]
    assert "Always say ahoy." in model.requests[0].text
    assert notes in model.requests[0].text
    assert "data:image/png;base64," in json.dumps(model.requests[0].body)


async def test_compact_and_review(codex, model):
    await codex.turn("One")
    events = await codex.turn("/compact")
    assert events.notices == ["The conversation was compacted."]
    assert events.usage.tokens == 120

    verdict = {"overall_correctness": "correct", "overall_confidence_score": 1}
    model.script([Say(json.dumps({**verdict, "findings": [], "overall_explanation": "Fine."}))])
    events = await codex.turn("/review the tests")
    assert (events.text(), events[-1]) == ("Fine.", pe.TurnComplete())
    assert model.requests[-1].prompt == "the tests"

    codex.session = codex.session.but(fork=True)
    await codex.turn("Mend it")
    assert "Fine." in model.requests[-1].text


@pytest.mark.parametrize("prompt", ["Go", "/review"])
async def test_an_interrupt_while_the_model_speaks(codex, model, prompt):
    gate = Gate()
    model.script([Say("Well ", gate)])
    turn = asyncio.create_task(codex.turn(prompt))
    await until(lambda: gate.reached)
    await codex.interrupt()
    assert (await turn)[-1] == pe.TurnComplete()
    assert (await codex.turn("say Next")).text() == "Next"


async def test_an_interrupt_before_codex_has_answered_the_prompt(codex, model):
    model.script([Say(Gate())])
    await codex.adapter.warm_up(codex.config())
    turn = asyncio.create_task(codex.turn("Go"))
    while codex.traffic[-1][1].get("method") != "turn/start":
        await asyncio.sleep(0)
    await codex.interrupt()
    assert (await turn)[-1] == pe.TurnComplete()


async def test_an_interrupt_ends_this_turns_command_but_not_an_earlier_server(codex, model):
    model.script([Call("exec_command", {"cmd": "sleep 61", "yield_time_ms": 250})], [Say("Up.")])
    await codex.turn("Serve")
    assert [report.tasks for report in codex.reports] == [("sleep 61",)]

    model.script([Run("sleep 62")])
    turn = asyncio.create_task(codex.turn("Work"))
    await until(lambda: commands_running("sleep 62"))
    await codex.interrupt()
    assert (await turn)[-1] == pe.TurnComplete()
    await until(lambda: not commands_running("sleep 62"))

    [server] = commands_running("sleep 61")
    server.kill()
    await until(lambda: codex.reports[-1] == pe.BackgroundChanged(tasks=()))


async def test_steering(codex, model):
    gate = Gate()
    model.script([Say("Going left ", gate)], [Say("Going right.")])
    turn = asyncio.create_task(codex.turn("Go"))
    await until(lambda: gate.reached)
    assert await codex.adapter.steer(THREAD, Prompt(text="Turn right"))
    gate.open()
    assert (await turn).text().endswith("Going right.")
    assert model.requests[-1].prompt == "Turn right"


SPAWNS = {
    "multi_agent": Call("multi_agent_v1.spawn_agent", {"message": "Help"}),
    "multi_agent_v2": Call(
        "collaboration.spawn_agent", {"message": "Help", "task_name": "help", "fork_turns": "none"}
    ),
}


@pytest.mark.parametrize("feature", SPAWNS)
async def test_a_subagent_is_nested_and_waited_for(codex, model, configure, record, feature):
    configure(f"features.{feature} = true" if feature.endswith("v2") else "")
    gate = Gate()
    model.script([SPAWNS[feature]], [Say("Delegated.")], when="Delegate")
    model.script([Say(gate), Run("touch x")], [Say("Helped.")])
    events = Heard()
    async for event in codex.stream("Delegate"):
        events.append(event)
        if isinstance(event, pe.SessionReached) and event.anchor:
            gate.open()
        elif isinstance(event, pe.AwaitingApproval):
            await codex.answer(event.request, ALLOW)
    record(feature)

    spawn, command = events.of(pe.ToolCall)
    assert (spawn.kind, command.parent) == ("agent", spawn.call_id)
    assert (events.text(), events.text(spawn.call_id)) == ("Delegated.", "Helped.")
    assert [r.call_id for r in events.of(pe.ToolResult)] == [command.call_id, spawn.call_id]
    assert events.usage.tokens == 4 * 120


async def test_an_interrupt_stops_subagents(codex, model):
    gate = Gate()
    model.script([SPAWNS["multi_agent"]], [Say("Delegated.")], when="Delegate")
    model.script([Say("Helping ", gate)])
    turn = asyncio.create_task(codex.turn("Delegate"))
    await until(lambda: gate.reached)
    await codex.interrupt()
    await turn
    methods = [frame.get("method") for _, frame in codex.traffic]
    assert methods.count("turn/started") == methods.count("turn/completed") == 2


@pytest.mark.parametrize("fork", [False, True])
async def test_tokens_are_not_counted_again_in_a_new_process(codex, model, fork):
    model.script([Say("One."), Usage(500, 7)], [Fail(400)], [Say("Three."), Usage(600, 9)])
    assert (await codex.turn("One")).usage.tokens == 507
    await codex.close()
    codex.session = codex.session.but(fork=fork)
    assert (await codex.turn("/compact")).usage.tokens == 120
    assert (await codex.turn("Two")).usage.tokens == 0
    events = await codex.turn("Three")
    assert events.usage.tokens == events.of(pe.UsageReported)[-1].context.used == 609


async def test_a_fork_ends_at_its_anchor_and_works_in_its_own_folder(codex, model, sandbox):
    await codex.turn("The first prompt")
    first = codex.session
    await codex.turn("The second prompt")

    codex.session, codex.cwd = first.but(fork=True), sandbox.root / "elsewhere"
    codex.cwd.mkdir()
    model.script([Run("touch here")])
    await codex.turn("The third prompt")
    assert codex.session.id != first.id
    assert "first prompt" in model.requests[-1].text
    assert "second prompt" not in model.requests[-1].text
    assert (codex.cwd / "here").exists()


async def test_a_session_that_is_gone_is_lost(codex):
    codex.session = AgentSession(id="01a2d0cc-84fb-7631-88f6-c8dfefe10000")
    with pytest.raises(SessionLost):
        await codex.turn("Go")


async def test_a_session_that_is_open_elsewhere_or_misconfigured_is_not_lost(
    codex, sandbox, configure
):
    await codex.turn("One")
    other = Codex(sandbox)
    other.session = codex.session
    with pytest.raises(AgentError, match="open in another Codex"):
        await other.turn("Two")
    await other.close()
    await codex.close()

    configure("this is no TOML")
    with pytest.raises(AgentError, match=r"config\.toml") as raised:
        await codex.turn("Two")
    assert not isinstance(raised.value, SessionLost)


async def test_a_retry_a_rate_limit_and_a_refused_key(codex, model):
    model.script([Fail(500)], [Say("Better.")], [Fail(429)], [Fail(401, lasting=True)])
    events = await codex.turn("One")
    assert events.of(pe.Activity)[0].text.startswith("Retrying")
    assert events[-1] == pe.TurnComplete()
    assert (await codex.turn("Two"))[-1].kind == "rate_limit"
    error = (await codex.turn("Three"))[-1]
    assert (error.kind, "codex login" in error.message) == ("login", True)


async def test_a_missing_login_is_known_before_any_prompt(codex, model, sandbox):
    name = ".codex/config.toml"
    login = sandbox.settings[name].replace('env_key = "STUB_KEY"', "requires_openai_auth = true")
    sandbox.settings[name] = login
    (sandbox.home / name).write_text(login)
    with pytest.raises(AgentError, match="codex login") as raised:
        await codex.turn("Go")
    assert (raised.value.kind, codex.profile.logged_in, model.requests) == ("login", False, [])


async def test_past_conversations_are_read_and_can_be_continued(codex, model, sandbox):
    model.script([Think("Hm."), Edit("notes.txt", "two", "2")], [Run("echo hi")], [Say("Edited.")])
    live = await codex.turn("Edit")
    edited = codex.session
    await codex.turn("/compact")
    model.script([SPAWNS["multi_agent"]], [Say("Delegated.")], when="Delegate")
    model.script([Say("Helped.")], when="Help")
    await codex.turn("Delegate")
    await codex.turn("Regretted")
    await codex.rewind()
    await codex.turn("Last")
    codex.session = edited.but(fork=True)
    await codex.turn("Forked")
    await codex.close()

    history = CodexHistory(sandbox.env)
    past = {
        session.id: Heard(step.what for step in history.read(session).steps)
        for session in history.sessions()
    }
    original, fork = past.pop(edited.id), past.pop(codex.session.id)
    assert not past
    assert [prompt.text for prompt in original.of(Prompt)] == ["Edit", "Delegate", "Last"]
    assert [prompt.text for prompt in fork.of(Prompt)] == ["Edit", "Forked"]
    assert fork.of(pe.ToolCall | pe.ToolResult) == live.of(pe.ToolCall | pe.ToolResult)
    assert fork.usage.tokens == 120
    assert original.notices == ["The conversation was compacted."]
    assert original.text(original.of(pe.ToolCall)[-1].call_id) == "Helped."

    reached = original.of(pe.SessionReached)[0]
    codex.session = AgentSession(id=reached.session_id, anchor=reached.anchor, fork=True)
    await codex.turn("Go on")
    assert "Edited." in model.requests[-1].text
    assert "Delegated." not in model.requests[-1].text


async def test_a_conversation_in_the_legacy_format_is_read(codex, model, sandbox):
    await codex.adapter.warm_up(codex.config())
    opened = await codex.request("thread/start", historyMode="legacy", sandbox="read-only")
    codex.session = AgentSession(id=opened["thread"]["id"])
    await codex.request("turn/start", threadId=codex.session.id, input=[text_input("First")])
    await until(lambda: codex.traffic[-1][1].get("method") == "turn/completed")
    model.script([Run("echo hi; exit 3")], [Edit("notes.txt", "two", "2")], [Say("Edited.")])
    live = await codex.turn("Edit")
    await codex.close()

    history = CodexHistory(sandbox.env)
    [session] = history.sessions()
    past = Heard(step.what for step in history.read(session).steps)
    assert [prompt.text for prompt in past.of(Prompt)] == ["First", "Edit"]
    assert [event.but(call_id="") for event in past.of(pe.ToolCall | pe.ToolResult)] == [
        event.but(call_id="") for event in live.of(pe.ToolCall | pe.ToolResult)
    ]
