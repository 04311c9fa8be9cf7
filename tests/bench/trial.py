"""One benchmark's world at one size: a fresh home, a trusted project, and ways to time peon."""

import contextlib
import json
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

from peon_tui.config import Paths
from peon_tui.domain.basics import new_id
from peon_tui.store.database import FILE_NAME
from tests.bench.app import LOADED, App
from tests.bench.figures import cpu_seconds, stopwatch, typical
from tests.bench.inputs import Inputs
from tests.git.repos import Repo
from tests.world import SCRIPTED_AGENT

PEON = Path(sys.executable).with_name("peon")


class Trial:
    def __init__(self, project, scale, seed, by_cpu):
        self.project, self.scale, self.inputs = project, scale, Inputs(seed)
        self.repo, self.store_file = Repo(project), Paths.of_user().data / FILE_NAME
        self.clock, self._by_cpu = cpu_seconds if by_cpu else time.monotonic, by_cpu
        with Paths.of_user().config_file.open("a") as config:
            command = json.dumps([sys.executable, str(SCRIPTED_AGENT)])
            config.write(f"[agents.second]\ncommand = {command}\n")
        self.peon("trust")

    def peon(self, *arguments):
        done = subprocess.run(
            [PEON, *arguments], cwd=self.project, input="", capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def time(self, *arguments, rounds=1):
        def once():
            with stopwatch(self.clock) as timing:
                self.peon(*arguments)
            return timing

        return typical(once() for _ in range(rounds))

    def launch(self, *arguments, **env):
        return App(["--agent", "scripted", *arguments], self.project, self._by_cpu, **env)

    @contextlib.contextmanager
    def app(self, *arguments):
        """Loaded, and at rest."""
        with self.launch(*arguments) as app:
            app.sees(LOADED)
            app.settle()
            yield app

    def run(self, prompt, *flags):
        """Time a turn from the command line."""
        return self.time("run", "--agent", "scripted", *flags, prompt)

    def replay(self, steps, per_second=""):
        """The prompt that has the agent say and do these, and then a new `last_word`."""
        script = self.project.with_name("replay.json")
        self.last_word = f"Finis{new_id()}"
        script.write_text(json.dumps([*steps, f"\n\n{self.last_word}"]))
        return f"replay {script} {per_second}".strip()

    def commit(self, files):
        """Into one pack, as a clone has them."""
        self.repo.write(files)
        self.repo.git("config", "gc.auto", "0")
        self.repo.git("-c", "core.bigFileThreshold=1", "-c", "core.compression=1", "add", "--all")
        self.repo.git("commit", "--quiet", "--message", "Add the files")

    def newest_thread(self):
        return self.query("SELECT id FROM threads ORDER BY updated_at DESC")

    def query(self, sql):
        with contextlib.closing(sqlite3.connect(self.store_file)) as db:
            return db.execute(sql).fetchone()[0]

    def multiply_thread(self, count):
        """Copy the only thread's rows, because running so many turns would take an hour."""
        original = self.newest_thread()
        copies = {
            "threads": ":id, project, updated_at - :age, archived, live, 0, {data}",
            "events": "NULL, :id, chunk_of, {data}",
            "entries": ":id, idx, kind, parent, at - :age, data, text, result",
            "usage": ":id, agent, at - :age, input, cached, output, cost",
        }
        with contextlib.closing(sqlite3.connect(self.store_file)) as db:
            db.execute("PRAGMA journal_mode = OFF")
            for number in range(1, count):
                values = {"original": original, "id": new_id(), "age": number * 3600}
                for table, columns in copies.items():
                    key = "id" if table == "threads" else "thread_id"
                    row = columns.format(data="replace(data, :original, :id)")
                    query = f"INSERT INTO {table} SELECT {row} FROM {table} WHERE {key} = :original"
                    db.execute(query, values)
            db.commit()
