"""The user's own instructions, commands, hooks and MCP servers work as in the agent's own app."""

import json
import sys

import pytest

from tests.agents.contract import mcp_server
from tests.agents.stub import Call, Run, Say

INSTRUCTIONS = {
    "claude": "CLAUDE.md",
    "codex": "AGENTS.md",
    "opencode": "AGENTS.md",
    "gemini": "GEMINI.md",
}
SKILLS = {
    "claude": ".claude/skills",
    "codex": ".agents/skills",
    "opencode": ".config/opencode/skills",
}
JSON_SETTINGS = {
    "claude": ".claude/settings.json",
    "opencode": ".config/opencode/opencode.json",
    "gemini": ".gemini/settings.json",
}


def add_settings(sandbox, agent, **settings):
    name = JSON_SETTINGS[agent]
    sandbox.configure(name, json.dumps(json.loads(sandbox.settings[name]) | settings))


def add_codex_settings(sandbox, line):
    sandbox.configure(".codex/config.toml", f"{line}\n{sandbox.settings['.codex/config.toml']}")


async def test_the_projects_instructions_reach_the_model(peon, model, sandbox):
    sandbox.commit(INSTRUCTIONS[peon.agent], "Always answer in rhyme.\n")

    await peon.turn("Hello")

    assert "Always answer in rhyme." in model.requests[-1].text


# Gemini CLI offers an ACP client only its built-in commands.
@pytest.mark.parametrize("agent", SKILLS)
async def test_a_skill_is_listed_and_runs_as_a_slash_command(peon, model, sandbox):
    skill = "---\nname: salute\ndescription: Greets people\n---\nBow deeply from the waist.\n"
    sandbox.configure(f"{SKILLS[peon.agent]}/salute/SKILL.md", skill)

    await peon.profile(lambda profile: "salute" in [command.name for command in profile.commands])
    await peon.turn("/salute the walrus")

    assert "Bow deeply from the waist." in model.requests[-1].text
    assert "the walrus" in model.requests[-1].text


async def test_the_users_hook_runs(peon, sandbox):
    mark = sandbox.home / "hooked"
    hooks = [{"hooks": [{"type": "command", "command": f"touch {mark}"}]}]
    match peon.agent:
        case "claude":
            add_settings(sandbox, "claude", hooks={"UserPromptSubmit": hooks})
        case "gemini":
            add_settings(sandbox, "gemini", hooks={"BeforeModel": hooks})
        case "codex":
            add_codex_settings(sandbox, f'notify = ["sh", "-c", "touch {mark}"]')
        case "opencode":
            hook = f"{{'chat.message': async () => {{ await $`touch {mark}` }}}}"
            plugin = f"export const Mark = async ({{ $ }}) => ({hook})"
            sandbox.configure(".config/opencode/plugins/mark.js", plugin)

    await peon.turn("Hello")

    await peon.until(mark.exists)


async def test_the_users_mcp_server_is_called(peon, model, sandbox):
    program, script = sys.executable, mcp_server.__file__
    servers = {"oracle": {"command": program, "args": [script]}}
    match peon.agent:
        case "claude":
            sandbox.configure(".claude.json", json.dumps({"mcpServers": servers}))
            tool = "mcp__oracle__ask"
        case "gemini":
            add_settings(sandbox, "gemini", mcpServers=servers)
            tool = "mcp_oracle_ask"
        case "codex":
            table = f'{{ command = "{program}", args = ["{script}"], required = true }}'
            add_codex_settings(sandbox, f"mcp_servers.oracle = {table}")
            tool = "mcp__oracle.ask"
        case "opencode":
            server = {"type": "local", "command": [program, script]}
            add_settings(sandbox, "opencode", mcp={"oracle": server})
            tool = "oracle_ask"
    model.script(Call(tool, {}), Say("So it is."))

    await peon.send("Consult the oracle")
    await peon.finish(answering="allow")

    assert mcp_server.ANSWER in model.requests[-1].results[0]
    [result] = [entry.result for entry in peon.entries if entry.result]
    assert mcp_server.ANSWER in result.text


async def test_the_projects_wrapper_gives_commands_its_environment(peon, model, sandbox):
    sandbox.commit(".peon.toml", 'wrapper = "env FLAVOUR=vanilla"\n')
    await peon.core.projects.trust(str(sandbox.project))
    model.script(Run("env > env.txt"), Say("Done."))

    await peon.turn("Look around", mode="full")

    assert "FLAVOUR=vanilla" in (sandbox.project / "env.txt").read_text().splitlines()
