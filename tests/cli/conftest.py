import json
import subprocess
import sys
import time

import psutil
import pytest

from peon_tui.config import Paths

PEON = [sys.executable, "-m", "peon_tui"]
PATIENCE = 60


def eventually(condition):
    """Wait for something that no event announces, such as another process's exit."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened"
        time.sleep(0.02)
    return result


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Peon:
    """The real command, without a terminal."""

    def __init__(self, folder):
        self.folder = folder
        self.data = Paths.of_user().data
        self.started = []

    def __call__(self, *arguments, stdin=b"", cwd=None):
        done = subprocess.run(
            [*PEON, *map(str, arguments)], cwd=cwd or self.folder, input=stdin, capture_output=True
        )
        return subprocess.CompletedProcess(
            done.args, done.returncode, done.stdout.decode(), done.stderr.decode()
        )

    def start(self, *arguments):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen([*PEON, *arguments], cwd=self.folder, text=True, **pipes)
        self.started.append(process)
        return process

    def json(self, *arguments):
        done = self(*arguments)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def detached(self, prompt, *flags):
        done = self("run", "--detach", *flags, prompt)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def thread(self):
        """The newest one."""
        return self.json("threads", "--json")[0]

    def messages(self, thread_id, kind):
        exported = self.json("export", thread_id, "--format", "json")
        return [message["text"] for message in exported["messages"] if message["kind"] == kind]


@pytest.fixture
def untrusting_peon(project):
    peon = Peon(project)
    yield peon
    for process in peon.started:
        process.kill()
        process.communicate()
    # A test that fails may leave a detached turn, which would run for ever.
    if any(peon.data.glob("listeners/*")):
        for thread in peon.json("threads", "--json"):
            peon("stop", thread["id"])


@pytest.fixture
def peon(untrusting_peon):
    assert untrusting_peon("trust").returncode == 0
    return untrusting_peon
