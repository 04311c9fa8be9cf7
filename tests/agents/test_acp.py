"""What is particular to the real ACP agents. All that peon sends them must fit the schema."""

import asyncio
import json
import os
from subprocess import DEVNULL
from unittest import mock

import pytest

from peon_tui.domain.messages import AssistantText, Prompt
from peon_tui.domain.requests import PlanReview
from peon_tui.providers import json_lines
from tests.agents.contract.driver import Peon
from tests.agents.stub import Call, Edit, Read, Run, Say, Write
from tests.providers.acp import schema
from tests.providers.acp.wire import recorded_profile

OPENCODE_SETTINGS = ".config/opencode/opencode.json"

opencode = pytest.mark.parametrize("agent", ["opencode"])
gemini = pytest.mark.parametrize("agent", ["gemini"])
both = pytest.mark.parametrize("agent", ["opencode", "gemini"])


@pytest.fixture
async def peon(agent, sandbox):
    peon = Peon(agent, sandbox)
    with (
        mock.patch.dict(os.environ, sandbox.env, clear=True),
        mock.patch.object(json_lines, "encode", wraps=json_lines.encode) as encode,
    ):
        await peon.start()
        yield peon
        await peon.stop()
    assert encode.called
    for call in encode.call_args_list:
        schema.check(*call.args)


def configure_opencode(sandbox, **settings):
    path = sandbox.home / OPENCODE_SETTINGS
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


@both
async def test_the_recordings_and_so_the_docs_describe_the_real_agent(peon, agent):
    real, recorded = await peon.profile(), await recorded_profile(agent)
    assert (real.version, real.capabilities) == (recorded.version, recorded.capabilities)


@both
async def test_a_session_with_every_kind_of_frame(peon, model, sandbox):
    other = (await peon.profile()).models[-1].id
    model.script([Run("touch a.txt")])
    prompt = Prompt(text="See @notes.txt", files=[str(sandbox.project / "notes.txt")])
    await peon.send(prompt, model=other)
    await peon.answer("deny", message="Leave it")
    await peon.finish()
    assert "Leave it" in model.requests[-1].prompt
    assert peon.outcomes == ["completed"]

    await peon.restart()
    replies = len(peon.messages(AssistantText))
    model.script([Say("Back.")])
    await peon.turn("Again", mode="plan")
    assert [reply.text for reply in peon.messages(AssistantText)[replies:]] == ["Back."]
    assert "Leave it" in model.requests[-1].text


@both
async def test_a_prompt_that_starts_with_a_path_or_no_known_command_is_a_prompt(peon, model):
    for text in ["/src/x.py is broken", "/tmp is full"]:
        await peon.turn(text)
        assert text in model.requests[-1].prompt


@opencode
async def test_opencode_asks_and_keeps_the_users_own_patterns(peon, model, sandbox):
    configure_opencode(sandbox, permission={"bash": {"touch yes*": "allow", "touch no*": "deny"}})
    model.script(*([Run(f"touch {name}.txt")] for name in ["yes", "no", "maybe"]))
    await peon.send("Go")
    assert (await peon.answer("deny")).call.text == "touch maybe.txt"
    await peon.finish()
    assert sorted(path.stem for path in sandbox.project.glob("*.txt")) == ["notes", "yes"]


@opencode
@pytest.mark.parametrize(("mode", "verdict"), [("full", "deny"), ("plan", "allow")])
async def test_opencode_obeys_the_stricter_of_the_mode_and_the_user(
    peon, model, sandbox, mode, verdict
):
    configure_opencode(sandbox, permission={"bash": verdict, "edit": {"*": verdict}})
    model.script(
        [Call("bash", {"command": "touch a.txt", "description": "Touch"})],
        [Call("write", {"filePath": "b.txt", "content": "b"})],
    )
    await peon.turn("Go", mode=mode)
    assert len(model.requests) == 3
    assert sandbox.git("status", "--porcelain") == ""


@opencode
async def test_opencodes_approvals_show_the_folder_and_an_indented_edit(peon, model, sandbox):
    sandbox.commit("deep.py", "".join(f"    line {number}\n" for number in range(30)))
    (sandbox.project / "sub").mkdir()
    model.script(
        [Read("deep.py")],
        [Edit("deep.py", "    line 15", "    line fifteen")],
        [Call("bash", {"command": "touch x", "workdir": "sub", "description": "Touch"})],
    )
    await peon.send("Go")
    [diff] = (await peon.answer("allow")).call.diffs
    assert "\n-line 15\n+line fifteen\n" in diff.patch
    assert (await peon.answer("deny")).scope == "run exactly: cd sub; touch x"
    await peon.finish()


@opencode
async def test_opencodes_variants_are_efforts_and_its_cost_is_counted_once(peon, model, sandbox):
    provider = json.loads(sandbox.settings[OPENCODE_SETTINGS])["provider"]
    provider["stub"]["models"]["large"] |= {
        "variants": {effort: {"reasoningEffort": effort} for effort in ["low", "high"]},
        "cost": {"input": 10_000, "output": 0},  # a million tokens; the stub reports a hundred
    }
    configure_opencode(sandbox, provider=provider)
    assert {"low", "high"} <= set((await peon.profile()).models[0].efforts)
    for effort in ["high", "low"]:
        await peon.turn("Go", effort=effort)
        assert model.requests[-1].body["reasoning_effort"] == effort
        await peon.restart()
    assert [summary.usage.cost for summary in peon.summaries] == [1, 1]


@opencode
async def test_opencode_has_no_subagent_to_hang_on(peon, model):
    await peon.turn("Go")
    assert "task" not in model.requests[-1].tools
    profile = await peon.profile(lambda profile: profile.commands)
    assert "review" not in [command.name for command in profile.commands]


@gemini
async def test_geminis_plan_file_is_reviewed_and_then_carried_out(peon, model, sandbox):
    await peon.turn("Think first", mode="plan")
    session = peon.thread.sessions["gemini"].id
    plan = sandbox.home / f".gemini/tmp/project/{session}/plans/plan.md"
    model.script(
        [Write(str(plan), "1. Write a.txt\n")],
        [Call("exit_plan_mode", {"plan_filename": plan.name})],
        [Write(str(sandbox.project / "a.txt"), "a\n")],
    )
    await peon.send("Plan it")
    assert isinstance(await peon.request(), PlanReview)
    assert peon.reply == "1. Write a.txt\n"
    await peon.answer("allow", mode="edits")
    await peon.finish()
    assert (sandbox.project / "a.txt").exists()


def configure_gemini(sandbox, **settings):
    path = sandbox.home / ".gemini/settings.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


@gemini
async def test_what_the_user_lets_gemini_do_stops_at_plan_mode(peon, model, sandbox):
    configure_gemini(sandbox, tools={"allowed": ["run_shell_command(touch)", "write_file"]})
    for attempt in Run("touch a.txt"), Write(str(sandbox.project / "a.txt"), "a\n"):
        model.script([attempt])
        await peon.turn("Try it", mode="plan")
        assert not (sandbox.project / "a.txt").exists()

    model.script([Run("touch a.txt")])
    await peon.turn("Now do it", mode="ask")
    assert (sandbox.project / "a.txt").exists()


@gemini
async def test_an_administrators_policy_for_gemini_still_holds(peon, model, sandbox):
    policy = sandbox.home / "admin.toml"
    policy.write_text('[[rule]]\ntoolName = "run_shell_command"\ndecision = "deny"\npriority = 1\n')
    configure_gemini(sandbox, adminPolicyPaths=[str(policy)])
    model.script([Run("touch a.txt")])

    await peon.turn("Try it", mode="full")

    assert not (sandbox.project / "a.txt").exists()


@gemini
async def test_gemini_without_a_key_says_how_to_log_in(peon):
    del os.environ["GEMINI_API_KEY"], os.environ["GOOGLE_GEMINI_BASE_URL"]
    await peon.send("Go")
    await peon.finish("failed")
    assert peon.thread.status.kind == "login"
    assert "`peon login gemini`. It offers: Log in with Google;" in peon.thread.status.message


@opencode
async def test_opencodes_own_conversation_is_imported_and_continues(peon, model, sandbox):
    model.script(Run("echo hello"), Say("It said hello."), Say("Still here."))
    command = [sandbox.bin / "opencode", "run", "Greet"]
    app = await asyncio.create_subprocess_exec(*command, cwd=sandbox.project, stdin=DEVNULL)
    assert await app.wait() == 0

    assert [each.result async for each in peon.core.imports.run("opencode")] == ["imported"]
    [thread] = [each for each in await peon.core.threads.page() if each.turns]
    await peon.follow(thread.id)
    [call] = peon.calls("execute")
    assert (call.message.text, call.result.text.strip()) == ("echo hello", "hello")
    assert (peon.entries[0].message.text.strip(), peon.reply) == ("Greet", "It said hello.")
    await peon.turn("Go on")
    assert model.requests[-1].said == ["It said hello."]


@gemini
async def test_gemini_logs_in_by_the_method_that_is_chosen(peon):
    assert "gemini-api-key" in [each.id for each in await peon.core.logins.choices("gemini")]
    async for _ in peon.core.logins.log_in("gemini", "gemini-api-key"):
        pass
    await peon.turn("say Hello.")
    assert peon.reply == "Hello."
