"""One task of thirty tool calls, through peon and through each agent's own protocol defaults.

Run it with `ARGS='-s -k question_counts'` to see the counts.
"""

import json
import os
import shutil
import subprocess
from unittest import mock

import pytest

from tests.agents.contract.driver import Peon
from tests.agents.stub import Call, Edit, Read, Run, Say, Write

RULES = ["pytest *", "ruff *"]


def task(agent, project):
    """Mend a bug, add a module with tests, lint, and commit."""

    def look(command):
        # A model asks Codex to leave its sandbox only for a command that has to write.
        return Call("exec_command", {"cmd": command}) if agent == "codex" else Run(command)

    def path(name):
        return str(project / name)

    return [
        *map(look, ["git status", "git log --oneline -5", "ls", "find . -name '*.py'"]),
        *(look("grep -rn retry ."), Read(path("client.py")), Read(path("notes.txt"))),
        Run("pytest -q"),
        Edit(path("client.py"), "retry = 0", "retry = 3"),
        *(Run("pytest -q -k retry"), look("git diff"), Run("mkdir -p tests")),
        Write(path("backoff.py"), "base = 1\n"),
        Write(path("tests/test_backoff.py"), "import backoff\n"),
        *(Run("pytest tests/test_backoff.py -x 2>&1"), Read(path("backoff.py"))),
        Edit(path("backoff.py"), "base = 1", "base = 2"),
        *(Run("pytest tests/test_backoff.py -vv"), Run("ruff check --fix .")),
        *(Run("ruff format . && pytest -q"), look("wc -l *.py"), look("head -n 5 client.py")),
        Edit(path("notes.txt"), "two", "Retries back off."),
        *(look("git diff --stat"), look("grep -c base backoff.py"), Run("pytest")),
        *(Run("git add -A"), Run("git commit -m 'Retry with backoff'")),
        *(look("git status --short"), look("git log -1 --stat")),
    ]


def own_questions(agent, sandbox, mode):
    """Speak the agent's protocol with nothing set but the mode, and count what it asks."""
    command, asked = sandbox.command(agent), 0
    if agent == "claude":
        command += ["--input-format=stream-json", "--output-format=stream-json", "--verbose"]
        command += ["--permission-prompt-tool=stdio"]
        command += [f"--permission-mode={'acceptEdits' if mode == 'edits' else 'default'}"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=sandbox.project, env=sandbox.env, **pipes) as process:

        def send(**frame):
            print(json.dumps(frame), file=process.stdin, flush=True)

        if agent == "claude":
            send(type="user", message={"role": "user", "content": "Go"})
        else:
            send(id="a", method="initialize", params={"clientInfo": {"name": "t", "version": "1"}})
            send(method="initialized")
            send(id="b", method="thread/start", params={})
        for frame in map(json.loads, process.stdout):
            match frame:
                case {"id": "b", "result": {"thread": {"id": thread}}}:
                    turn = {"threadId": thread, "input": [{"type": "text", "text": "Go"}]}
                    send(id="c", method="turn/start", params=turn)
                case {"id": request, "method": _}:
                    asked += 1
                    send(id=request, result={"decision": "accept"})
                case {"type": "control_request", "request_id": request}:
                    asked += 1
                    reply = {"request_id": request, "response": {"behavior": "allow"}}
                    send(type="control_response", response={"subtype": "success", **reply})
                case {"type": "result"} | {"method": "turn/completed"}:
                    break
        process.stdin.close()
        process.stdout.read()
    return asked


async def peons_questions(agent, sandbox, mode, rules):
    peon, asked = Peon(agent, sandbox), 0
    with mock.patch.dict(os.environ, sandbox.env, clear=True):
        await peon.start()
        try:
            for rule in rules:
                await peon.core.store.add_project_rule(str(sandbox.project), rule)
            await peon.send("Go", mode=mode)
            while True:
                await peon.until(lambda: peon.thread.requests or not peon.thread.busy)
                if not peon.thread.requests:
                    return asked
                await peon.answer("allow")
                asked += 1
        finally:
            await peon.stop()


@pytest.mark.parametrize("mode", ["ask", "edits"])
@pytest.mark.parametrize("agent", ["claude", "codex"])
async def test_peon_asks_no_more_than_the_agent_itself(agent, mode, model, sandbox):
    for program in ("pytest", "ruff"):
        (sandbox.bin / program).symlink_to(shutil.which("true"))
    sandbox.commit("client.py", "retry = 0\n")
    start, steps = sandbox.git("rev-parse", "HEAD").strip(), task(agent, sandbox.project)
    assert len(steps) == 30
    runs = {"own": None, "peon": []} | ({"two rules": RULES} if mode == "edits" else {})
    counts = {}

    for name, rules in runs.items():
        model.script(*steps, Say("Done."))
        if rules is None:
            counts[name] = own_questions(agent, sandbox, mode)
        else:
            counts[name] = await peons_questions(agent, sandbox, mode, rules)
        assert "4 files changed" in sandbox.git("diff", "--shortstat", start, "HEAD")
        sandbox.git("reset", "--hard", start)

    print(f"\n{agent} in {mode}: {counts}")
    assert 0 < counts["peon"] <= counts["own"]
    assert counts.get("two rules", 0) <= 3
