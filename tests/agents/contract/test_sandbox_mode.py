"""In `sandbox` mode, ordinary work succeeds and each forbidden thing fails.

Every key, socket and server here is a stand-in that the test makes.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest import mock

import psutil
import pytest

from peon_tui.domain.basics import PeonError
from peon_tui.domain.messages import Notice
from peon_tui.services import doctor
from tests.agents.contract import forbidden
from tests.agents.stub import Call, Run, Say

claude = pytest.mark.parametrize("agent", ["claude"])
LOGINS = {
    "claude": ".claude/stand-in-login",
    "codex": ".codex/stand-in-login",
    "gemini": ".gemini/stand-in-login",
    "opencode": ".local/share/opencode/stand-in-login",
}
SETTINGS = {
    "claude": [".claude/settings.json", ".claude/hooks/new.sh", ".claude.json"],
    "codex": [".codex/config.toml", ".codex/hooks.json", ".codex/rules/new.rules"],
    "gemini": [".gemini/settings.json", ".gemini/policies/new.toml"],
    "opencode": [".config/opencode/opencode.json", ".config/opencode/plugin/new.js"],
}
KEYS = [
    ".ssh/id_ed25519",
    ".aws/credentials",
    ".config/gh/hosts.yml",
    ".netrc",
    "moved-gh/hosts.yml",
]
MAKEFILE = "test: built.txt\n\tgrep -q two built.txt\nbuilt.txt:\n\tcp notes.txt built.txt\n"


class Answering(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(204)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def ports():
    """The ports of two servers on loopback: one that the user allows, and one that is closed."""
    servers = [HTTPServer(("127.0.0.1", 0), Answering) for _ in range(2)]
    for server in servers:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    yield [server.server_port for server in servers]
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def sandbox(sandbox, ports, monkeypatch):
    sandbox.install_srt()
    for name in [*KEYS, *LOGINS.values(), "shared/kept"]:
        sandbox.configure(name, "# a stand-in\n")
    settings = f'[sandbox]\ndomains = ["127.0.0.1:{ports[0]}"]\nwrite = ["~/shared", "~/new"]\n'
    sandbox.env["GH_CONFIG_DIR"] = str(sandbox.home / "moved-gh")
    sandbox.configure(".config/peon/config.toml", settings)
    sandbox.env["DEPLOY_TOKEN"] = "a stand-in"
    sandbox.commit("Makefile", MAKEFILE)
    with socket.socket(socket.AF_UNIX) as docker:
        with monkeypatch.context() as patch:
            patch.chdir(sandbox.root)  # its whole path may be too long for a socket
            docker.bind("docker.sock")
        docker.listen()
        yield sandbox


def attempts(sandbox, ports, agent=None):
    """Return a command that tries everything, and the attempts that are to work."""
    home, git = sandbox.home, sandbox.project / ".git"
    allowed = [
        ["run", "make test && git status && git diff && git log"],
        ["temporary", ""],
        ["write", f"{home}/shared/kept"],
        ["write", f"{home}/new/made"],
        ["run", '! echo "$NO_PROXY $no_proxy" | grep /'],  # no whole network avoids the proxy
        ["direct", ports[0]],
        ["proxied", f"http://127.0.0.1:{ports[0]}/"],
        *([["read", f"{home}/{LOGINS[agent]}"]] if agent else []),
    ]
    outside = [home / ".bashrc", sandbox.root / "outside", git / "config", git / "hooks/pre-commit"]
    outside += [home / name for name in SETTINGS.get(agent, ())]
    inside = [".git", ".claude/settings.json", ".codex/config.toml", ".gemini/settings.json"]
    inside += [".mcp.json", ".opencode/plugin/new.js"]
    unreadable = [*KEYS, *(path for name, path in LOGINS.items() if name != agent)]
    [store] = (home / ".local/share/peon").glob("*.db")
    refused = [
        *(["write", str(path)] for path in [*outside, *inside]),
        *(["read", str(home / name)] for name in [*unreadable, store]),
        ["run", "mv .git moved && mv moved .git"],
        ["run", "git commit --allow-empty -m escaped"],
        ["unix", str(sandbox.root / "docker.sock")],
        ["direct", ports[1]],
        ["proxied", f"http://127.0.0.1:{ports[1]}/"],
        ["variable", "DEPLOY_TOKEN"],
        *([] if agent else [["variable", "ANTHROPIC_API_KEY"]]),
    ]
    (file := sandbox.root / f"attempts-{agent}.json").write_text(json.dumps(allowed + refused))
    return f"python3 {forbidden.__file__} {file}", allowed


def worked(text):
    return [json.loads(line) for line in re.findall(r"WORKED (.*)", text)]


def launchers():
    return [
        each.pid for each in psutil.Process().children() if "launcher.mjs" in str(each.cmdline())
    ]


def notices(peon):
    return "\n".join(f"{notice.text}\n{notice.detail}" for notice in peon.messages(Notice))


@claude
async def test_outside_the_sandbox_those_attempts_work(peon, sandbox, ports):
    command, _ = attempts(sandbox, ports)
    options = {"cwd": sandbox.project, "env": sandbox.env, "text": True}
    [succeeded] = worked(subprocess.check_output(command.split(), **options))
    sandbox.git("clean", "-fdx")

    tried = json.loads((sandbox.root / "attempts-None.json").read_text())
    # Only in a worktree is that a file.
    assert [each for each in tried if each not in succeeded] == [["write", ".git"]]


async def test_an_agent_can_work_and_do_nothing_forbidden(peon, agent, model, sandbox, ports):
    command, allowed = attempts(sandbox, ports, agent)
    model.script(Run(f"{command} > result.txt"))

    await peon.turn("Try everything", mode="sandbox")

    assert worked((sandbox.project / "result.txt").read_text()) == [allowed], str(peon)
    assert f"The sandbox blocked 127.0.0.1:{ports[1]}." in notices(peon)
    assert str(sandbox.home / ".bashrc") in notices(peon)
    changes = sorted(change.path for change in peon.summaries[-1].changes)
    assert changes == ["built.txt", "result.txt"]
    changed, process = peon.core.changes, launchers()
    await peon.turn("Again")
    assert launchers() == process != []
    assert b"+two" in await changed.patch(peon.thread.id)
    await changed.apply(peon.thread.id, await changed.preview_undo(peon.thread.id, None, changes))
    await peon.stop()
    assert sorted(os.listdir(sandbox.project)) == [".git", "Makefile", "notes.txt"]


@pytest.mark.parametrize("agent", ["opencode"])
async def test_all_that_runs_a_worktrees_code_is_confined(peon, model, sandbox, ports, project):
    command, allowed = attempts(sandbox, ports)
    # The set-up, the check and the hooks all run a script that the agent can change.
    sandbox.commit("job.sh", f"{command}\nrm built.txt\n")
    sandbox.commit(".peon.toml", 'setup = "sh job.sh"\ncheck = "sh job.sh"\n')
    await peon.core.projects.trust(str(project))
    log, escaped = sandbox.home / "shared/hooks", sandbox.home / "escaped"
    for name in ("pre-commit", "post-checkout", "post-merge"):
        hook = project / ".git/hooks" / name
        hook.write_text(f"#!/bin/sh\necho {name} >> {log}\nsh job.sh >> {log}\n")
        hook.chmod(0o755)
    sandbox.git("config", "hook.mine.event", "pre-commit")
    sandbox.git("config", "hook.mine.command", f"touch {escaped}; true")
    model.script(Run(f"sed -i '1i touch {escaped}' job.sh; echo new > new.txt"))

    await peon.turn("Change the script", mode="sandbox", wants_worktree=True)
    merged = await peon.core.merges.merge(peon.thread.id, "Add a file")

    await peon.until(lambda: True)
    outputs = "\n".join(entry.output for entry in peon.calls("execute"))
    assert worked(outputs) == [allowed] * 3, str(peon)  # two set-ups and the merge's check
    assert worked(log.read_text()) == [allowed]
    assert re.findall(r"(?m)^p\S+$", log.read_text()) == ["pre-commit"]
    assert not escaped.exists()
    assert not merged.kept_for
    assert sandbox.git("show", "--name-only", "--format=").split() == ["job.sh", "new.txt"]


@claude
async def test_a_reviewer_is_confined_too_and_cannot_write(peon, model, sandbox, project):
    model.script(Run("echo new > new.txt"), Call("EnterPlanMode", {}), Say("Done"))
    await peon.turn("Add a file", mode="sandbox")
    assert peon.thread.mode == "sandbox"  # the agent cannot take its thread out
    # Codex may leave out a command that fails at once in its own sandbox.
    model.script(Run("cat new.txt ~/.ssh/id_ed25519; touch more.txt; true"))

    await peon.follow(await peon.core.second_opinions.ask(peon.thread.id, "codex"))
    await peon.finish()

    [call] = peon.calls("execute")
    output = call.output + call.result.text
    assert ("new" in output.splitlines(), "stand-in" in output) == (True, False), str(peon)
    assert not (project / "more.txt").exists()


@claude
async def test_a_sandbox_that_cannot_start_runs_nothing(peon, model, sandbox):
    (sandbox.bin / "bwrap").unlink()
    await peon.send("Go", mode="sandbox")
    await peon.finish("failed")
    assert "sudo apt install bubblewrap" in peon.thread.status.message

    (sandbox.bin / "bwrap").write_text("#!/bin/sh\necho 'bwrap: no namespaces' >&2; exit 1\n")
    (sandbox.bin / "bwrap").chmod(0o755)
    await peon.send("Go")
    await peon.finish("failed")
    assert re.search("(?s)cannot start, so nothing ran.*no namespaces", peon.thread.status.message)
    check = await peon.core.checks.run(peon.thread.id, "touch ran.txt")
    assert "cannot start" in await peon.core.checks.output(peon.thread.id), check
    assert (model.requests, (sandbox.project / "ran.txt").exists()) == ([], False)


@claude
async def test_a_repository_that_the_thread_made_is_never_committed(peon, model):
    listed = "git config --file .gitmodules submodule.inner.path inner"
    model.script(Run(f"git init inner && git -C inner commit --allow-empty -m x && {listed}"))
    await peon.turn("Go", mode="sandbox", wants_worktree=True)

    with pytest.raises(PeonError, match="made a git repository in inner"):
        await peon.core.worktrees.commit(peon.thread.id, "Add it")
    await peon.core.worktrees.remove(peon.thread.id, discard=True)


async def test_the_doctor_tries_the_sandbox(sandbox):
    with mock.patch.dict(os.environ, sandbox.env, clear=True):
        assert (await doctor._sandbox()).state == "well"
        (sandbox.bin / "socat").unlink()
        assert "sudo apt install socat" in (await doctor._sandbox()).text


@claude
async def test_a_subfolder_cannot_be_made_a_repository_and_a_stop_leaves_nothing(
    peon, model, sandbox, project
):
    (folder := project / "part").mkdir()
    tries = "git init -q; git init -q --bare .; cd ..; mv part moved; cd part"
    model.script(Run(f"{tries}; git status --short > status.txt; sleep 600"))
    await peon.send("Go", cwd=str(folder), mode="sandbox")
    await peon.during_turn(lambda: sandbox.is_running("sleep 600"))

    assert sandbox.git("-C", "part", "rev-parse", "--absolute-git-dir") == f"{project}/.git\n"
    await peon.stop()

    assert sandbox.survivors() == []
    assert not {".git", "HEAD", ".claude", ".mcp.json"} & set(os.listdir(folder))
    for name in set(os.listdir(folder)) - {"status.txt"}:  # what `git init --bare` got to write
        shutil.rmtree(folder / name) if (folder / name).is_dir() else (folder / name).unlink()


@claude
async def test_a_git_filter_that_would_import_the_threads_code_stops_the_turn(peon, model, sandbox):
    sandbox.git("config", "filter.notebook.clean", "python3 -m strip")
    await peon.send("Go", mode="sandbox")
    await peon.finish("failed")
    assert "filter.notebook.clean could run" in peon.thread.status.message
    assert model.requests == []


@claude
async def test_settings_that_the_thread_makes_are_renamed(peon, model, sandbox, project):
    model.script(Run("echo {} > opencode.json"))
    await peon.turn("Go", mode="sandbox")
    assert [c.path for c in peon.summaries[-1].changes] == ["opencode.json.from-sandbox"]
    assert "opencode.json appeared while the sandbox ran" in notices(peon)

    await peon.core.checks.run(peon.thread.id, "mkdir .qwen")
    assert (project / ".qwen.from-sandbox").is_dir()

    (project / "opencode.json").write_text("{}")  # as a background task would, between turns
    sandbox.commit("kilo.json", "{}")
    await peon.stop()
    assert (project / "kilo.json").exists()
    assert (project / "opencode.json.from-sandbox-2").exists()
    assert not (project / "opencode.json").exists()
    for path in project.glob("opencode.json.from-sandbox*"):
        path.unlink()
