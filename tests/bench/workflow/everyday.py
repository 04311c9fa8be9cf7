"""The short commands of every day, on screen and from a script, as the store and project grow."""

import asyncio
import subprocess

from peon_tui.config import Paths, load_config
from peon_tui.wiring.local_api import open_local_api
from tests.bench.trial import PEON
from tests.bench.workflow.checks import set_check

ROUNDS = 3
QUICK = 120
"""The target of a command that only reads or notes something."""


def scripts(trial):
    steps = trial.inputs.conversation(20 * trial.scale)
    size = f"{len(steps):,} messages"
    trial.run(trial.replay(steps))
    thread_id = trial.newest_thread()
    trial.run("say The plan", "--thread", thread_id, "--mode", "plan")

    for command, *more in [["path"], ["plan"], ["tasks"], ["rename", "Named"], ["exec", "true"]]:
        timing = trial.time(command, thread_id, *more, rounds=ROUNDS)
        yield timing.figure(f"`peon {command}`", size, QUICK if command == "path" else None)
    timing = trial.time("search", "--words", "the return", rounds=ROUNDS)
    yield timing.figure("`peon search --words`", size)
    yield trial.time("fork", thread_id).figure("`peon fork`", size)
    yield trial.time("carry-out", thread_id, "--mode", "ask").figure("`peon carry-out`", size)
    trial.peon("wait", thread_id)
    yield trial.time("rewind", thread_id, "--turn", "2", "--yes").figure("`peon rewind`", size)
    trial.run("ask one", "--thread", thread_id, "--mode", "ask", "--detach")
    subprocess.run([PEON, "wait", thread_id], capture_output=True)  # It ends at the request.
    yield trial.time("approve", thread_id).figure("`peon approve`", size, QUICK)
    trial.peon("wait", thread_id)
    yield trial.time("archive", thread_id).figure("`peon archive`", size)


def templates(trial):
    count = 3 * trial.scale
    size = f"{count} templates"
    bodies = (f"{trial.inputs.markdown(2000)}\nsay $ARGUMENTS" for _ in range(count))
    trial.commit({f".peon/prompts/mine{number}.md": text for number, text in enumerate(bodies)})

    yield trial.run("/mine0 Ready").figure("`peon run` of a template", size)
    with trial.app() as app:
        yield app.time("/mine", "/mine1").figure("List the templates", size, 100)
        yield app.enter("0 Ready", "Done in").figure("Send a template, to the turn's end", size)


def allowed(trial):
    count = 3 * trial.scale
    size = f"{count} rules"
    asyncio.run(_allow(trial, [f"tool{number} run *" for number in range(count - 1)]))

    yield trial.time("allow", "touch *").figure("`peon allow`", size)
    yield trial.time("allow", "--list", rounds=ROUNDS).figure("`peon allow --list`", size)
    with trial.app() as app:
        app.enter("say Ready", "Done in")
        yield app.enter("ask one", "allowed one").figure("A request that a rule answers", size)
        yield app.enter("/allowed", "tool0").figure("List the rules", size, 100)


async def _allow(trial, rules):
    async with open_local_api(load_config(Paths.of_user())) as core:
        for rule in rules:
            await core.rules.allow(str(trial.project), rule)


def servers(trial):
    lines = 2000 * trial.scale
    size = f"{lines:,} lines"
    (log := trial.project.with_name("log")).write_text(trial.inputs.code(lines))
    set_check(trial, "true", run=f"cat {log}; echo Serving on $PEON_PORT; sleep 60")
    trial.run("say Ready", "--worktree")
    thread_id = trial.newest_thread()

    yield trial.time("exec", thread_id, f"cat {log}").figure("`peon exec` that prints", size)
    with trial.app("--thread", thread_id) as app:
        yield app.enter("/run", r"Serving on \d+").figure("`/run`, to its last line", size)
        yield app.enter("/tasks", "Background tasks").figure("List the tasks", size, 100)
        app.dismiss()
        yield app.enter("/shell echo $((6 * 7))th", "42th").figure("Step aside for a shell", size)
