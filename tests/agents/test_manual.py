"""The manual's examples that need the real ssh, gh, sandbox or agents."""

import json
import os
import shlex
import sys
from unittest import mock

from tests.agents.sandbox import Sandbox
from tests.agents.sshd import put_on_path, running_sshd
from tests.agents.stub import Run, Say
from tests.agents.test_gh import github  # noqa: F401
from tests.manual import shell
from tests.manual.pages import ROOT, example, runs

QUIT = "\x11"


@runs(example("sandbox", "--mode sandbox"))
def test_an_agent_works_unasked_in_the_sandbox(sandbox, model, example):
    sandbox.install_srt()
    model.script(Run("touch inside.txt ~/outside.txt"), Say("Done."))

    with mock.patch.dict(os.environ, sandbox.env, clear=True):
        shell.run(example.text, sandbox.project)

    assert len([*sandbox.home.glob(".local/share/peon/worktrees/*/*/inside.txt")]) == 1
    assert not (sandbox.home / "outside.txt").exists()


@runs(example("worktrees", "--pr 42"))
def test_worktrees_start_from_a_branch_and_a_pull_request(sandbox, github, example):  # noqa: F811
    from_branch, from_pull = example.text.splitlines()
    sandbox.git("push", "--quiet", "origin", "main:refs/heads/stable", "main:refs/heads/theirs")
    for branch in ["stable", *["theirs"] * 41]:
        github.create(branch, "Theirs", "")
    github.push_as_reviewer(github.pulls[0], "stable.txt", "stable\n")
    github.push_as_reviewer(github.pulls[41], "theirs.txt", "theirs\n")

    shell.run(from_branch, sandbox.project)
    with shell.start(from_pull, sandbox.project) as terminal:
        terminal.until("#42")
        terminal.type("say Hello\r")
        terminal.until("Done in")
        terminal.type(QUIT)
        assert terminal.exit_status() == 0

    assert sandbox.git("show", "fix/login:stable.txt") == "stable\n"
    assert len([*sandbox.home.glob(".local/share/peon/worktrees/*/*/theirs.txt")]) == 1


@runs(example("hosts", "peon doctor --host"))
def test_a_host_is_checked_opened_and_given_work(sandbox, model, tmp_path, example):
    """The account and the name in the page's settings give way to those of the tests' sshd."""
    near, (doctor, window, run) = Sandbox(tmp_path / "near", model.url), example.text.splitlines()
    near.configure(".config/peon/config.toml", '[hosts.devbox]\nssh = "box"\n')
    sandbox.configure(".profile", f"PATH={sandbox.bin}\n")
    for name in ("codex", "gemini", "opencode"):
        (sandbox.bin / name).unlink()  # doctor would start each
    for machine in (near, sandbox):
        machine.git("clone", "--quiet", ".", machine.home / "code/site")
    site = near.home / "code/site"

    with (
        running_sshd(tmp_path / "sshd", sandbox.env | {"PATH": "/usr/bin:/bin"}) as ssh,
        mock.patch.dict(os.environ, near.env, clear=True),
    ):
        put_on_path(ssh, near.bin)
        assert "✓ claude" in shell.run(doctor, site)
        with shell.start(window, site) as terminal:
            terminal.until("site@devbox")
            terminal.type(QUIT)
            assert terminal.exit_status() == 0
        shell.run(run, site)
        [thread] = json.loads(shell.run("peon threads --json --host devbox", site))

    assert thread["cwd"] == str(sandbox.home / "code/site")
    assert any("Fix the footer" in request.prompt for request in model.requests)


@runs(example("testing", "tests.agents.sandbox"))
def test_trying_peon_by_hand(tmp_path, example):
    command = example.text.replace("/tmp/trial", shlex.quote(str(tmp_path / "trial")))
    with shell.start(command.replace(".venv/bin/python", sys.executable), ROOT) as terminal:
        terminal.until("Ask claude")
        terminal.type(QUIT)
        assert terminal.exit_status() == 0


@runs(example("testing", "async def test_"))
def test_the_contract_test_is_one_that_runs(example):
    assert example.text in (ROOT / "tests/agents/contract/test_requests.py").read_text()
