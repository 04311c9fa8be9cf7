import os
import shlex
import sys

import pytest

from peon_tui.providers.presets import Agent, choose_agent, installed_agents
from tests.cli.conftest import Peon
from tests.world import SCRIPTED_AGENT


def install(path):
    path.parent.mkdir(parents=True)
    path.write_text(f"#!/bin/sh\nexec {shlex.join([sys.executable, str(SCRIPTED_AGENT)])}\n")
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize("folder", [".claude/local", ".local/bin"])
def test_claude_is_found_where_its_installers_put_it(config, home, folder):
    assert "claude" not in [agent.name for agent in installed_agents(config)]

    path = install(home / folder / "claude")

    assert choose_agent(config, "claude").command_line() == [path]


def test_path_beats_the_usual_folders(config, home, monkeypatch):
    install(home / ".claude/local/claude")
    path = install(home / "first/claude")
    monkeypatch.setenv("PATH", str(home / "first"))

    assert choose_agent(config, "claude").path == path


def test_an_agent_under_a_literal_tilde_on_path_runs(project, home, monkeypatch):
    install(home / "bin/goose")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:~/bin")
    (peon := Peon(project))("trust")

    assert peon("run", "--agent", "goose", "say Found").stdout == "Found\n"


def test_a_wrapper_is_given_the_plain_name(home):
    agent = Agent("shell", ("sh", "-i"))

    assert agent.command_line(["container"]) == ["container", "sh", "-i"]
