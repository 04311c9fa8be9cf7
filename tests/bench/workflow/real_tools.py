"""The real sandbox and the real gh. These need `make agents gh`, and tests/agents/offline."""

import os
import shutil
from pathlib import Path

from tests.agents.sandbox import INSTALLED, obstacle
from tests.bench.app import ENTER
from tests.bench.figures import Timing
from tests.bench.workflow.checks import set_check
from tests.github import GitHub, comment, job

_MACHINES_PATH = os.environ["PATH"]


def _install(*names):
    assert not obstacle(), obstacle()
    path = os.pathsep.join([str(INSTALLED), str(INSTALLED.parents[1] / "gh/bin"), _MACHINES_PATH])
    for name in names:
        program = shutil.which(name, path=path)
        assert program, f"{name} is not installed."
        Path(os.environ["PATH"], name).symlink_to(program)


def sandbox(trial):
    _install("srt", "node", "bwrap", "socat", "rg", "which")
    files = trial.inputs.files(300 * trial.scale, lines=10)
    size = f"{len(files):,} files"
    trial.commit(files)
    set_check(trial, "true")
    trial.run("say First")

    outside = trial.run("say Ready")
    check_outside = trial.time("check", trial.newest_thread())
    inside = trial.run("say Ready", "--mode", "sandbox")
    check_inside = trial.time("check", trial.newest_thread())
    yield _more(inside, outside).figure("What the sandbox adds to `peon run`", size)
    yield _more(check_inside, check_outside).figure("What it adds to `peon check`", size)
    with trial.app("--mode", "sandbox") as app:
        yield app.time(f"say Cold{ENTER}", "Done in").figure("A first turn in the sandbox", size)
        yield app.enter("say Warm", "Done in").figure("A later turn there", size)
        yield app.enter("/check", "check passed").figure("`/check` there", size)


def _more(timing, than):
    return Timing(timing.milliseconds - than.milliseconds)


def pushes(trial):
    _install("gh")
    count, github = 3 * trial.scale, GitHub(trial.project.with_name("github"))
    size = f"{count} files, jobs and comments"
    os.environ.update(github.env, GH_TOKEN="dummy", GH_TELEMETRY="0")
    with github.serving() as socket:
        (settings := Path.home() / ".config/gh/config.yml").parent.mkdir()
        settings.write_text(f'version: "1"\nhttp_unix_socket: {socket}\n')
        github.host(trial.project)
        trial.run(f"run for n in $(seq {count}); do echo $n > $n.txt; done", "--worktree")
        thread_id = trial.newest_thread()

        with trial.app("--thread", thread_id) as app:
            yield app.enter("/pr", "will leave").figure("Preview a pull request", size)
        yield trial.time("pr", thread_id, "--yes").figure("`peon pr`", size)
        [pull] = github.pulls
        github.set_jobs(pull, *(job(f"job {n}", "FAILURE", n) for n in range(count)))
        github.logs = dict.fromkeys(range(count), trial.inputs.code(1000))
        pull.comments = [comment(str(n), trial.inputs.markdown(500)) for n in range(count)]
        yield trial.time("pr", thread_id, "--status").figure("`peon pr --status`", size)
        with trial.app("--thread", thread_id) as app:
            yield app.enter("/pr", "Send the feedback").figure("Show a pull request", size)
            yield app.time(ENTER, "more lines").figure("Send its feedback", size)
            app.rest(1)  # for a poll to end, which the mock would report as a broken pipe
