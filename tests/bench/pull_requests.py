"""Reading a pull request's answers, and wording them for the agent. gh's own time is left out."""

import asyncio
import time

from peon_tui.domain.pull_feedback import FailedJob, feedback_prompt
from peon_tui.git.github.reading import read_pull_request
from tests.bench.figures import stopwatch
from tests.github import DirectGh, GitHub, comment, job


def pull_requests(trial):
    count, github = 10 * trial.scale, GitHub(trial.project.parent / "github")
    pull = github.create("topic", "Title", "")
    pull.head, pull.jobs = "abc", {"abc": [job(f"job {n}", id=n) for n in range(count)]}
    pull.comments = [comment(str(n), trial.inputs.markdown(500)) for n in range(count)]
    with stopwatch(time.process_time) as timing:
        reading = asyncio.run(read_pull_request(DirectGh(github), pull.url))
    yield timing.figure("Read a pull request", f"{count:,} jobs and comments each")

    log = trial.inputs.code(1000) * count
    with stopwatch(time.process_time) as timing:
        feedback_prompt(1, [FailedJob("test", log=log)] * 6, reading.comments[:30])
    yield timing.figure("Word six failed jobs for the agent", f"{len(log) / 1e6:.1f} MB logs")
