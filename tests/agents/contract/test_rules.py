"""A project's rules serve every agent, and `auto` leaves the asking to the agent's maker."""

import json
import sys

import pytest

from tests.agents.contract import mcp_server
from tests.agents.stub import Call, Gate, Run, Say, Write
from tests.agents.stub.responses import escalated


async def test_a_projects_rule_answers_in_a_worktree_and_only_for_its_prefix(peon, model, project):
    await peon.core.store.add_project_rule(str(project), "touch a.txt *")
    model.script(Run("touch a.txt b.txt"), Run("touch a.txt && touch c.txt"))
    await peon.send("Go", wants_worktree=True)

    assert (await peon.answer("deny")).call.text == "touch a.txt && touch c.txt"

    await peon.finish()
    assert "Allowed by this project's rule: touch a.txt *" in str(peon)
    assert {"b.txt", "c.txt"} & {p.name for p in (project / peon.thread.cwd).iterdir()} == {"b.txt"}


@pytest.mark.parametrize("agent", ["claude", "codex"])
async def test_a_rule_for_an_mcp_tool_has_one_name_for_both(peon, model, sandbox, agent):
    if agent == "claude":
        servers = {"oracle": {"command": sys.executable, "args": [mcp_server.__file__]}}
        (sandbox.home / ".claude.json").write_text(json.dumps({"mcpServers": servers}))
    else:
        name = ".codex/config.toml"
        server = f'[mcp_servers.oracle]\ncommand="{sys.executable}"\nargs=["{mcp_server.__file__}"]'
        sandbox.configure(name, f"{sandbox.settings[name]}\n{server}\nrequired=true\n")
    tool = {"claude": "mcp__oracle__ask", "codex": "mcp__oracle.ask"}[agent]
    model.script(Call(tool, {"n": 1}), Call(tool, {"n": 2}))
    await peon.send("Consult the oracle")

    await peon.answer("always", rules=("mcp:oracle.ask",))

    await peon.finish()
    assert [mcp_server.ANSWER in result for result in model.requests[-1].results] == [True, True]


@pytest.mark.parametrize("agent", ["claude"])
async def test_a_fetch_is_offered_a_rule_for_its_domain(peon, model):
    model.script(Call("WebFetch", {"url": "https://docs.example.invalid/a", "prompt": "Read"}))
    await peon.send("Fetch it")
    assert (await peon.answer("deny")).parts == (("domain:docs.example.invalid",),)
    await peon.finish()


@pytest.mark.needs("auto")
async def test_auto_asks_nothing_until_it_is_left_even_within_a_turn(peon, model, project):
    gate, later = Gate(), Write("later.txt", "x\n")
    # Codex's turn begins anew, and drops the reply that was under way.
    model.script(Run("echo x > a.txt"), [Say("Next ", gate), later], later)
    await peon.send("Go", mode="auto")
    await peon.during_turn(lambda: gate.reached)
    assert (project / "a.txt").exists()

    await peon.update(mode="ask")
    if peon.agent == "codex":
        await peon.request()
    gate.open()

    await peon.answer("deny")
    await peon.finish(answering="deny")
    assert not (project / "later.txt").exists()


@pytest.mark.parametrize("agent", ["codex"])
@pytest.mark.parametrize("outcome", ["allow", "deny"])
async def test_in_auto_codexs_reviewer_decides_what_leaves_the_sandbox(
    peon, model, sandbox, outcome
):
    outside = sandbox.home / "outside.txt"
    model.script(Say(json.dumps({"outcome": outcome})), when="APPROVAL REQUEST START")
    model.script(escalated(f"touch {outside}"))

    await peon.turn("Go", mode="auto")

    assert outside.exists() == (outcome == "allow")


@pytest.mark.parametrize("agent", ["claude"])
async def test_auto_is_not_offered_where_claudes_settings_forbid_it(peon, sandbox):
    forbidding = {"permissions": {"disableAutoMode": "disable"}}
    sandbox.configure(".claude/settings.json", json.dumps(forbidding))
    assert "auto" not in (await peon.profile()).capabilities.modes
