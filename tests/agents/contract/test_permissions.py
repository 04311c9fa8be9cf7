"""A permission holds where it was given, and no mode grants more than the agent's own widest."""

import json
import sys

import pytest

from tests.agents.contract import mcp_server
from tests.agents.stub import Call, Run, Write

claude = pytest.mark.parametrize("agent", ["claude"])
codex = pytest.mark.parametrize("agent", ["codex"])
gemini = pytest.mark.parametrize("agent", ["gemini"])
opencode = pytest.mark.parametrize("agent", ["opencode"])


def add_settings(sandbox, file, **settings):
    sandbox.configure(file, json.dumps(json.loads(sandbox.settings[file]) | settings))


async def test_what_was_granted_in_a_worktree_ends_with_it(peon, model, project):
    model.script(Run("touch a.txt"))
    await peon.send("In the worktree", wants_worktree=True)
    await peon.finish(answering="always")
    await peon.update(mode="full")

    await peon.core.worktrees.remove(peon.thread.id, discard=True)

    model.script(Run("touch a.txt"))
    await peon.send("In the checkout")
    await peon.answer("deny")
    await peon.finish()
    assert not (project / "a.txt").exists()


@claude
async def test_always_holds_only_in_the_folder_of_claudes_shell(peon, model, project):
    for folder in ("src", "build/src"):
        (project / folder).mkdir(parents=True)
    model.script(Run("cd build"), Run("rm -r src"), Run("cd .."), Run("rm -r src"))
    await peon.send("Clean up")

    assert (await peon.answer("always")).call.text == f"cd {project}/build; rm -r src"
    assert (await peon.answer("deny")).call.text == "rm -r src"

    await peon.finish()
    assert ((project / "src").exists(), (project / "build/src").exists()) == (True, False)


@claude
async def test_full_stops_where_claudes_bypass_mode_does(peon, model, sandbox):
    model.script(Write(".vscode/a.txt", "a"), Run(f"touch b.txt && rm -rf {sandbox.home}"))
    await peon.send("Go", mode="full")

    request = await peon.answer("deny")

    await peon.finish()
    assert ("rm -rf" in request.call.text, request.once) == (True, True)
    assert (sandbox.project / ".vscode/a.txt").exists()


@claude
async def test_full_is_refused_where_claudes_bypass_mode_is(peon, model, sandbox):
    permissions = {"disableBypassPermissionsMode": "disable"}
    add_settings(sandbox, ".claude/settings.json", permissions=permissions)
    model.script(Run("echo a > a.txt"), Run("echo b > b.txt"))
    await peon.send("Go")
    await peon.request()

    await peon.update(mode="full")
    await peon.finish(answering="deny")
    assert sandbox.git("status", "--porcelain") == ""

    await peon.send("Again")
    await peon.finish("failed")
    assert "no full mode" in peon.thread.status.message


@codex
async def test_full_asks_about_the_forced_removal_that_codex_itself_refuses(peon, model, project):
    unconfined = {"sandbox_permissions": "require_escalated", "justification": "May I?"}
    model.script(Call("exec_command", {"cmd": "touch a.txt", **unconfined}), Run("rm -f a.txt"))
    await peon.send("Go", mode="full")

    assert (await peon.answer("deny")).call.text == "rm -f a.txt"

    await peon.finish()
    assert (project / "a.txt").exists()


@gemini
async def test_plan_is_refused_where_an_administrators_policy_displaces_peons(peon, model, sandbox):
    sandbox.configure("admin.toml", "")
    allowed = {"allowed": ["run_shell_command(touch)"]}
    policies = [str(sandbox.home / "admin.toml")]
    add_settings(sandbox, ".gemini/settings.json", tools=allowed, adminPolicyPaths=policies)
    model.script(Run("touch a.txt"))

    await peon.send("Plan it", mode="plan")
    await peon.finish("failed")

    assert "no plan mode" in peon.thread.status.message
    assert not (sandbox.project / "a.txt").exists()


@gemini
async def test_full_stops_where_a_policy_stops_geminis_yolo_mode(peon, model, sandbox):
    rule = 'toolName = "run_shell_command"\ncommandPrefix = "mkdir"\ndecision = "ask_user"'
    sandbox.configure(".gemini/policies/mine.toml", f"[[rule]]\n{rule}\npriority = 1\n")
    model.script(Run("touch a.txt"), Run("mkdir b"))
    await peon.send("Go", mode="full")

    assert (await peon.answer("deny")).call.text == "mkdir b"

    await peon.finish()
    assert (sandbox.project / "a.txt").exists() and not (sandbox.project / "b").exists()


@opencode
async def test_ask_holds_over_opencodes_blanket_allow(peon, model, sandbox):
    permission = {"*": "allow", "bash": {"touch yes*": "allow"}}
    add_settings(sandbox, ".config/opencode/opencode.json", permission=permission)
    model.script(Run("touch yes.txt"), Run("touch no.txt"))
    await peon.send("Go")

    assert (await peon.answer("deny")).call.text == "touch no.txt"

    await peon.finish()
    assert sandbox.git("status", "--porcelain") == "?? yes.txt\n"


@opencode
async def test_opencode_asks_about_mcp_tools_and_lacks_those_turned_off(peon, model, sandbox):
    server = {"type": "local", "command": [sys.executable, mcp_server.__file__]}
    servers, tools = {"oracle": server, "sphinx": server}, {"bash": False, "sphinx_ask": False}
    add_settings(sandbox, ".config/opencode/opencode.json", mcp=servers, tools=tools)

    for mode in ("plan", "ask"):
        model.script(Call("oracle_ask", {}))
        await peon.send("Consult the oracle", mode=mode)
        assert "oracle_ask" in (await peon.answer("deny")).scope
        await peon.finish()

        assert not {"bash", "sphinx_ask"} & set(model.requests[-1].tools)
