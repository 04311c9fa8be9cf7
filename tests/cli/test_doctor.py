import json
import os
import subprocess
import sys
import termios

import psutil
import pytest

from peon_tui.cli import main
from peon_tui.services import doctor
from tests.cli.conftest import PEON
from tests.world import SCRIPTED_AGENT


@pytest.fixture
def examine(config, capsys):
    """Adds scripted agents, given as their flags, and returns the status and the report."""

    def examine(**agents):
        with config.paths.config_file.open("a") as file:
            for name, flags in agents.items():
                command = json.dumps([sys.executable, str(SCRIPTED_AGENT), *flags])
                file.write(f"[agents.{name}]\ncommand = {command}\n")
        return main(["doctor"]), capsys.readouterr().out

    return examine


def test_a_working_agent_is_described_in_a_scratch_folder_without_a_prompt(examine, tmp_path):
    log = tmp_path / "frames"
    status, report = examine(watched=["--log", str(log)])
    assert status == 0
    for words in ["✓ watched    1.0", "modes: ask, plan, edits, sandbox, full", "✓ git", "✓ store"]:
        assert words in report
    assert "not found  claude, codex" in report
    handshake, session = map(json.loads, log.read_text().splitlines())
    assert (handshake["method"], session["method"]) == ("initialize", "session/new")
    assert "peon-doctor-" in session["params"]["cwd"]


def test_each_broken_agent_gets_its_remedy(examine, config):
    with config.paths.config_file.open("a") as file:
        file.write('[agents.gone]\ncommand = ["no-such-agent"]\n')
    status, report = examine(out=["--logged-out"], old=["--protocol", "0"])
    assert status == 1
    for words in ["✓ scripted", "Run `script login`", "Update old.", "agents.gone.command"]:
        assert words in report


def test_a_silent_agent_is_given_up_on_and_ended(examine, monkeypatch, tmp_path):
    monkeypatch.setattr(doctor, "TIMEOUT_SECONDS", 0.5)
    never = str(tmp_path / "never")
    status, report = examine(silent=["--start-after", never])
    assert status == 1
    assert "did not answer" in report
    assert not [p for p in psutil.process_iter(["cmdline"]) if never in (p.info["cmdline"] or [])]


def test_a_damaged_store_is_reported_and_left_alone(examine, config):
    examine()
    file = config.paths.data / "peon.db"
    damaged = file.read_bytes()[:-4096] + b"\xff" * 4096
    file.write_bytes(damaged)
    status, report = examine()
    assert status == 1
    assert "✗ store" in report
    assert "damaged" in report
    assert file.read_bytes() == damaged


def test_a_bare_machine_is_told_what_to_install(examine, config, monkeypatch, tmp_path):
    config.paths.config_file.unlink()
    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    status, report = examine()
    assert status == 1
    assert "No agent is installed" in report
    assert "Install git 2.38" in report


def test_on_a_terminal_long_lines_wrap_under_their_heading(examine, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "40")
    _, report = examine()
    assert f"{' ' * 13}A trial checkpoint was\n{' ' * 13}taken and undone.\n" in report


def test_a_piped_report_gives_the_size_of_the_terminal(config):
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (41, 133))
    environment = os.environ | {"TERM": "xterm"}
    done = subprocess.run([*PEON, "doctor"], stdin=theirs, capture_output=True, env=environment)
    os.close(ours)
    os.close(theirs)
    assert b"133x41" in done.stdout
