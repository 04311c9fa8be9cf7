"""Work with nobody there: the rounds of a loop, its review and merge, and the notice at its end."""

import json
import sys
import time

from peon_tui.config import Paths
from tests.bench.app import ENTER
from tests.bench.figures import Figure, Timing
from tests.bench.workflow.checks import set_check
from tests.manual import agent

ROUNDS = 5


def loops(trial):
    """The agent adds a line to fix.txt in each round, and the check passes at every fifth."""
    files = trial.inputs.files(30 * trial.scale, lines=60)
    size = f"{len(files):,} files"
    trial.commit(files)
    set_check(trial, f"test $(($(wc -l < fix.txt) % {ROUNDS})) = 0")
    with Paths.of_user().config_file.open("a") as config:
        for name in ("author", "reviewer"):
            command = json.dumps([sys.executable, agent.__file__, name])
            config.write(f"[agents.{name}]\ncommand = {command}\n")
    trial.peon("run", "--agent", "reviewer", "--mode", "plan", "Hello")

    loop = ["run", "--agent", "author", "--until-pass", "Fix"]
    one = trial.time(*loop, "--check", "true", "--worktree")
    all_of_them = trial.time(*loop, "--worktree")
    yield one.figure("`peon run --until-pass --worktree`, one round", size)
    further = Timing((all_of_them.milliseconds - one.milliseconds) / (ROUNDS - 1))
    yield further.figure("Each further round", size)
    whole = trial.time(*loop, "--reviewer", "reviewer", "--land", "merge")
    yield whole.figure(f"{ROUNDS} rounds, a review and a merge", size)

    with trial.app("--agent", "author") as app:
        yield app.enter("/until-pass Fix", "Until it passes").figure("Open the loop's dialog", size)
        yield app.time(ENTER, "The check passes").figure(f"{ROUNDS} rounds on screen", size)


def notify(trial):
    count = 20 * trial.scale
    trial.run("say Earlier")
    trial.multiply_thread(count)
    notice, settings = trial.project.with_name("notice"), Paths.of_user().config_file
    command = json.dumps(["sh", "-c", f"cat > {notice}"])
    settings.write_text(f"notify = {command}\n{settings.read_text()}")

    said = trial.peon("run", "--agent", "scripted", "clock")

    ended = float(said.split()[1]) + time.time() - time.monotonic()
    delay = 1000 * (notice.stat().st_mtime - ended)
    yield Figure("A turn's last word to its notice", f"{count:,} threads", delay)
