"""Kills real `peon undo`, `merge` and `keep` commands at random moments, then repeats them.

    python -m tests.soak.changes [KILLS] [SEED] [FILES]

One repository serves every round. A thread changes a fifth of its files, beside uncommitted work of
the user's. After the repeated command, the files, the index, the refs and the thread's notices must
be those of one whole run. Run it as an ordinary user, since root may write anywhere.
"""

import itertools
import os
import random
import select
import signal
import subprocess
import sys
import time
from collections import Counter

from peon_tui.config import Paths, load_config
from tests.cli.conftest import PEON, Peon
from tests.driving import said
from tests.faults import scenes
from tests.faults.agent import BY_COMMAND, take_turn
from tests.faults.stopping import with_core
from tests.git.repos import Repo
from tests.world import scratch_project

_RESULTS = {"undo": b"Changed ", "merge": b"Removed the worktree", "keep": b"Changed "}
_NOTICES = {"undo": "The user undid", "merge": "Merged peon/", "keep": "won the race"}


class Soak:
    def __init__(self, project, files):
        self.repo, self.peon = Repo(project), Peon(project)
        self.config = load_config(Paths.of_user())
        self.names = [f"d{number % 50}/f{number}.txt" for number in range(files)]
        self.repo.commit({name: f"{name}\n" for name in self.names})
        self.repo.git("repack", "-adq")
        self.repo.write({"README.md": "Staged.\n"})
        self.repo.git("add", "README.md")
        self.repo.write({"README.md": "Unstaged.\n", "draft.txt": "Untracked.\n"})
        self.status = self.repo.git("status", "--porcelain")
        self.start = self.repo.git("rev-parse", "HEAD")
        self.files = self.repo.files()
        assert self.peon("trust").returncode == 0

    def work(self, number):
        """Edits, deletions and new files."""
        changed = self.names[::5]
        work = {
            name: f"{name} in round {number}\n"
            for name in changed[2::10] + changed[8::10] + changed[1::2]
        }
        work |= {f"new/{name}": f"Round {number}\n" for name in changed[::10]}
        return work | dict.fromkeys(changed[4::10] + changed[6::10])

    async def prepare(self, core, command, work):
        """Returns the thread's id, and the files that one whole run leaves."""
        project, first = self.repo.root, {"first.txt": "First\n"}
        if command == "keep":
            thread, _ = await scenes.raced(core, project, first)
        else:
            thread = await scenes.worked(core, project, first, wants_worktree=command == "merge")
        await take_turn(core, thread.id, {BY_COMMAND: work})
        changes = first if command == "undo" else first | work
        expected = self.files | {n: t and ("file", t.encode()) for n, t in changes.items()}
        return thread.id, {name: file for name, file in expected.items() if file}

    def run(self, arguments, lifetime, kill):
        """Kill it `lifetime` seconds after its preview. Returns its output, and how long it ran."""
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
        with subprocess.Popen(
            [*PEON, *arguments], cwd=self.repo.root, start_new_session=True, **streams
        ) as process:
            select.select([process.stdout], [], [])
            began = time.monotonic()
            try:
                output, _ = process.communicate(timeout=lifetime)
                assert process.returncode == 0
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, kill)
                output, _ = process.communicate()
        return output, time.monotonic() - began

    def check(self, command, thread_id, expected):
        repo, data = self.repo, self.config.paths.data
        found = repo.files()
        assert found == expected, sorted({name for name, _ in found.items() ^ expected.items()})
        assert repo.git("diff", "--cached", "--name-only") == "README.md"
        assert repo.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
        commits = repo.git("rev-list", "--count", f"{self.start}..HEAD")
        assert commits == ("1" if command == "merge" else "0")
        assert command != "merge" or repo.git("status", "--porcelain") == self.status
        left = [*data.glob("worktrees/*/*"), *repo.root.glob(".git/worktrees/*")]
        assert not [*left, *repo.root.glob(".git/*.lock")]
        notices = with_core(self.config, lambda core: said(core, thread_id, "Notice"))
        assert sum(_NOTICES[command] in notice for notice in notices) == 1, notices

    def reset(self):
        self.repo.git("reset", "--quiet", "--hard", self.start)
        self.repo.git("clean", "--quiet", "-df", "--exclude=draft.txt")
        self.repo.write({"README.md": "Staged.\n"})
        self.repo.git("add", "README.md")
        self.repo.write({"README.md": "Unstaged.\n"})

    def round(self, number, command, lifetime, kill):
        """Returns what the kill found, or None if it came too late, and how long peon ran."""
        work = self.work(number)
        thread_id, expected = with_core(self.config, lambda c: self.prepare(c, command, work))
        arguments = [command, thread_id, "--yes", *["--all"] * (command == "undo")]
        output, lasted = self.run(arguments, lifetime, kill)
        found = None
        if _RESULTS[command] not in output:
            recorded = any(self.config.paths.data.glob("operations/*.[0-9]*"))
            found = "within an operation" if recorded else "outside one"
            again = self.peon(*arguments)
            assert again.returncode == 0, again.stderr
        self.check(command, thread_id, expected)
        self.reset()
        return found, lasted


def soak(project, kills=200, seed=1, files=5000):
    rng, world, tally, whole = random.Random(seed), Soak(project, files), Counter(), {}
    for number, command in enumerate(itertools.cycle(_RESULTS)):
        if tally["kills"] == kills:
            break
        # The first of each runs whole. That and every miss show how long there is to kill it.
        lifetime = rng.random() * whole[command] if command in whole else None
        kill = rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGINT, signal.SIGHUP])
        print(f"{tally['kills']} kills; next {command}, {kill.name}", end="  \r", file=sys.stderr)
        found, lasted = world.round(number, command, lifetime, kill)
        if found:
            tally.update(["kills", command, kill.name, found])
            whole[command] *= 1.05
        else:
            whole[command] = lasted
    return dict(tally)


if __name__ == "__main__":
    with scratch_project() as project:
        print(soak(project, *map(int, sys.argv[1:])))
