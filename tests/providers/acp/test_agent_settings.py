"""What the agents' own settings files mean for peon's modes."""

import json

import pytest

from peon_tui.providers.acp import gemini_settings, opencode_settings
from peon_tui.providers.acp.launch import AcpLaunch


def launch_in(root):
    return AcpLaunch(str(root / "project"), {"HOME": str(root / "home")})


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize(
    ("file", "text", "withheld"),
    [
        ("home/.gemini/settings.json", '{"adminPolicyPaths": []} // "adminPolicyPaths"', set()),
        ("home/.gemini/settings.json", '/* Ours */ {"adminPolicyPaths": ["//a"]}', {"plan"}),
        ("project/.gemini/settings.json", '{"adminPolicyPaths": ["a"]}', {"plan"}),
        ("system/policies/ours.toml", "", {"plan"}),
        ("system/settings.json", '{"security": {"disableYoloMode": true}}', {"full"}),
        ("system/settings.json", "[", set()),
    ],
)
def test_gemini_is_not_offered_a_mode_that_would_not_hold(
    tmp_path, monkeypatch, file, text, withheld
):
    monkeypatch.setattr(gemini_settings, "_SYSTEM_FOLDER", tmp_path / "system")
    write(tmp_path / file, text)
    launch = launch_in(tmp_path)

    assert gemini_settings.withheld_modes(launch) == withheld
    assert bool(gemini_settings.arguments(launch)) == ("plan" not in withheld)


def test_gemini_is_not_offered_plan_mode_once_peons_policy_has_gone(tmp_path, monkeypatch):
    monkeypatch.setattr(gemini_settings, "_SYSTEM_FOLDER", tmp_path / "system")
    monkeypatch.setattr(gemini_settings, "_POLICY", tmp_path / "removed.toml")

    assert gemini_settings.withheld_modes(launch_in(tmp_path)) == {"plan"}


@pytest.mark.parametrize(
    ("own", "projects", "moved"),
    [
        ('"allow"', "{}", True),
        ("{}", '{"*": "allow",}', True),
        ('{"bash": {"*": "allow"}}', "{}", False),
        ('"allow"', '{"*": "deny"}', False),
    ],
)
def test_only_a_blanket_allow_of_opencodes_goes_ahead_of_the_asks(tmp_path, own, projects, moved):
    write(tmp_path / "home/.config/opencode/opencode.json", f'{{"permission": {own}}}')
    write(tmp_path / "project/opencode.jsonc", f'{{"permission": {projects}}}')

    env = opencode_settings.environment(launch_in(tmp_path))

    assert ("*" in json.loads(env["OPENCODE_CONFIG_CONTENT"])["tools"]) == moved


@pytest.mark.parametrize(
    ("off", "rules"),
    [
        ("read", {"edi?": True, "bas?": True, "webfetc?": True, "a_b_?*": True}),
        ("write", {"bas?": True, "webfetc?": True, "a_b_?*": True}),
        ("a_b*", {"edi?": True, "bas?": True, "webfetc?": True}),
        ("a_b_x", {"edi?": True, "bas?": True, "webfetc?": True, "a_b_?*": True, "a_b?x": False}),
        ("*", {}),
    ],
)
def test_opencode_asks_about_mcp_tools_but_not_those_that_are_turned_off(tmp_path, off, rules):
    settings = {"mcp": {"a.b": {}}, "tools": {off: False}}
    write(tmp_path / "project/opencode.json", json.dumps(settings))

    env = opencode_settings.environment(launch_in(tmp_path))

    assert json.loads(env["OPENCODE_CONFIG_CONTENT"])["tools"] == rules


@pytest.mark.parametrize(
    ("rule", "asks"),
    [
        ('toolName = "run_shell_command"\ncommandPrefix = ["npm", "git push"]', True),
        ('toolName = "run_shell_command"\ncommandPrefix = "npm"', False),
        ('toolName = "run_shell_command"\nargsPattern = "unknowable"', True),
        ('toolName = ["write_file", "replace"]', False),
        ('toolName = "*"', True),
        ('toolName = "*"\nmcpName = "docs"', False),
        ('toolName = "*"\nmodes = ["default"]', False),
        ("toolName = [", False),
    ],
)
@pytest.mark.parametrize("file", ["home/.gemini/policies/a.toml", "home/named.toml"])
def test_a_request_that_a_gemini_policy_may_cause_is_by_rule(tmp_path, file, rule, asks):
    write(tmp_path / "home/.gemini/settings.json", '{"policyPaths": ["~/named.toml"]}')
    write(tmp_path / file, f'[[rule]]\ndecision = "ask_user"\npriority = 1\n{rule}')
    call = {"toolCallId": "run_shell_command__1", "title": "ls && git push"}

    assert gemini_settings.may_ask_by_rule(launch_in(tmp_path), call) == asks


@pytest.mark.parametrize(
    ("rule", "variables", "asks"),
    [
        ("deny", {"OPENCODE_CONFIG_CONTENT": "{}"}, True),
        ("allow", {"OPENCODE_CONFIG_CONTENT": "{}"}, False),
        ("deny", {}, False),
    ],
)
def test_no_mode_allows_what_may_be_a_hidden_denial_of_opencodes(tmp_path, rule, variables, asks):
    write(tmp_path / "project/opencode.json", json.dumps({"permission": {"bash": {"rm *": rule}}}))
    launch = AcpLaunch(str(tmp_path / "project"), {"HOME": str(tmp_path), **variables})

    assert opencode_settings.may_ask_by_rule(launch, {}) == asks
