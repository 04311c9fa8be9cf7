"""What the agents' own settings files mean for peon's modes."""

import json

import pytest

from peon_tui.providers.acp import gemini_settings, opencode_settings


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
    place = str(tmp_path / "project"), {"HOME": str(tmp_path / "home")}

    assert gemini_settings.withheld_modes(*place) == withheld
    assert bool(gemini_settings.plan_policy(*place)) == ("plan" not in withheld)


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

    env = opencode_settings.environment(str(tmp_path / "project"), {"HOME": str(tmp_path / "home")})

    assert ("*" in json.loads(env["OPENCODE_CONFIG_CONTENT"])["tools"]) == moved
