"""The precautions that every other test here relies on."""

import shutil
from types import SimpleNamespace

import psutil

from tests.agents.sandbox import AGENTS, INSTALLED, Sandbox, obstacle


def test_a_live_network_interface_is_an_obstacle(monkeypatch):
    up = SimpleNamespace(isup=True)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: {"lo": up, "eth0": up})

    assert "tests/agents/offline" in obstacle()


def test_the_callers_keys_and_agents_stay_outside(tmp_path, monkeypatch, model):
    own = tmp_path / "own"
    own.mkdir()
    for name in ("claude", "goose"):
        (own / name).touch(mode=0o755)
    monkeypatch.setenv("PATH", str(own), prepend=":")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the caller's key")
    monkeypatch.setenv("OPENAI_API_KEY", "the caller's key")

    sandbox = Sandbox(tmp_path / "sandbox", model.url)

    assert "the caller's key" not in sandbox.env.values()
    assert shutil.which("goose", path=sandbox.env["PATH"]) is None
    assert all((sandbox.bin / agent).readlink() == INSTALLED / agent for agent in AGENTS)
