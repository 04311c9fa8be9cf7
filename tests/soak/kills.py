"""Kills peon with SIGKILL at random moments, and checks what is left after each kill.

    python -m tests.soak.kills [KILLS] [SEED]

Each round, a window and two `peon run`s stream into threads of one store, and die one by one.
"""

import contextlib
import os
import random
import re
import signal
import sqlite3
import sys
import time
from collections import Counter

import psutil

from peon_tui.store.database import FILE_NAME
from tests.cli.conftest import PATIENCE, PEON, Peon, eventually, is_gone
from tests.cli.terminal import Terminal
from tests.world import scratch_project

MARK = "SOAK_CLIENT"


class Client:
    """A peon that streams in a terminal. It and all its descendants carry its name."""

    def __init__(self, name, project, window, thread_id):
        self.name = name
        self._keys = f"daemon && stream 1000000 300 {name}"
        arguments = ["--thread", thread_id] if thread_id else []
        if not window:
            arguments, self._keys = ["run", *arguments, self._keys], ""
        self.terminal = Terminal([*PEON, *arguments], project, **{MARK: name})

    def attend(self):
        self.terminal.read(0.01)
        if self._keys and b"\x1b[?2004h" in self.terminal.output:
            self.terminal.type(f"{self._keys}\r")
            self._keys = ""

    @property
    def streaming(self):
        return bool(self.words_shown())

    def words_shown(self):
        """The numbers of the words of this client's own reply that are on its screen."""
        return [int(n) for n in re.findall(rf"\b{self.name}(\d+)\b", self.terminal.text)]

    def kill(self, whom):
        parent = self.terminal.process.pid
        [app] = eventually(psutil.Process(parent).children)
        for pid in {"parent": [parent], "app": [app.pid], "both": [parent, app.pid]}[whom]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def survivors(self):
        marked = psutil.process_iter(["environ"])
        pids = [p.pid for p in marked if (p.info["environ"] or {}).get(MARK) == self.name]
        return [pid for pid in pids if not is_gone(pid)]


def check_after_kill(peon, client):
    """Returns the client's thread, if it got that far, and how long its last process lived on."""
    began = time.monotonic()
    while survivors := client.survivors():
        assert time.monotonic() < began + PATIENCE, [psutil.Process(p).cmdline() for p in survivors]
        client.terminal.read(0.02)
    lingered = time.monotonic() - began
    client.terminal.exit_status()

    with contextlib.closing(sqlite3.connect(peon.data / FILE_NAME)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        query = "SELECT thread_id, idx FROM entries WHERE kind = 'UserText' AND text LIKE ?"
        found = db.execute(query, [f"% {client.name}"]).fetchone()
    if found is None:
        return None, lingered

    thread_id, prompt_index = found
    exported = peon.json("export", thread_id, "--format", "json")
    assert exported["status"] == "error", f"{client.name} is {exported['status']}"
    turn = [message for message in exported["messages"] if message["index"] > prompt_index]
    assert "cut short" in turn[-1]["text"], turn[-1]
    reply = "".join(message["text"] for message in turn if message["kind"] == "assistant")
    stored = re.findall(rf"{client.name}(\d+) ", reply)
    assert stored == list(map(str, range(len(stored))))
    assert max(client.words_shown(), default=-1) < len(stored), "Text that was drawn is lost"
    return thread_id, lingered


def soak(project, kills=200, seed=1):
    rng, peon, tally, slowest = random.Random(seed), Peon(project), Counter(), 0.0
    assert peon("trust").returncode == 0
    threads = [None] * 3
    while tally["kills"] < kills:
        with contextlib.ExitStack() as stack:
            clients = [
                Client(f"c{tally['kills'] + n}w", project, window=n == 0, thread_id=thread_id)
                for n, thread_id in enumerate(threads)
            ]
            for client in clients:
                stack.enter_context(client.terminal)
            alive = rng.sample(clients, len(clients))
            while alive and tally["kills"] < kills:
                victim, deadline = alive[-1], time.monotonic() + 60
                # Most die mid-stream. The others die wherever start-up has got to.
                delay, early = rng.random(), rng.random() < 0.3
                while time.monotonic() < deadline:
                    for client in alive:
                        client.attend()
                    if early or victim.streaming:
                        deadline = min(deadline, time.monotonic() + delay * 1.5)
                victim.kill(whom := rng.choice(["parent", "app", "both"]))
                thread_id, lingered = check_after_kill(peon, alive.pop())
                threads[clients.index(victim)] = thread_id if rng.random() < 0.7 else None
                slowest = max(slowest, lingered)
                tally.update(["kills", whom, "mid-stream" if victim.streaming else "starting"])
    return {**tally, "slowest clean-up, s": round(slowest, 2)}


if __name__ == "__main__":
    with scratch_project() as project:
        print(soak(project, *map(int, sys.argv[1:])))
