"""The installed `peon` finds each agent on PATH, with no configuration."""

import json
import subprocess
import time

from tests.agents.contract.driver import PATIENCE_SECONDS
from tests.agents.stub import Run, Say


def start(sandbox, *arguments):
    return subprocess.Popen(
        ["peon", *arguments],
        cwd=sandbox.project,
        env=sandbox.env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
    )


def finish(sandbox, *arguments):
    """The exit status and the output."""
    with start(sandbox, *arguments) as process:
        output = process.stdout.read()
    return process.returncode, output


def test_run_denies_what_it_cannot_ask_and_continues_its_thread(agent, sandbox, model):
    finish(sandbox, "trust")
    model.script([Say("The walrus did it."), Run("touch ran.txt")])
    assert finish(sandbox, "run", "--agent", agent, "First")[0] == 3
    [thread] = json.loads(finish(sandbox, "threads", "--json")[1])

    assert finish(sandbox, "run", "--thread", thread["id"], "say Again.") == (0, "Again.\n")

    assert "The walrus did it." in model.requests[-1].said
    assert not (sandbox.project / "ran.txt").exists()


def test_the_agent_and_its_command_end_when_peon_is_killed(agent, sandbox, model):
    finish(sandbox, "trust")
    model.script(Run("touch began.txt && sleep 987"))
    deadline = time.monotonic() + PATIENCE_SECONDS

    with start(sandbox, "run", "--agent", agent, "--mode", "full", "Take a nap") as process:
        while not sandbox.is_running("sleep 987") and time.monotonic() < deadline:
            time.sleep(0.05)
        was_running = sandbox.is_running("sleep 987")
        process.kill()

    assert was_running
    assert sandbox.survivors() == []
