"""Threads on other hosts, each a real `peon serve` behind a round trip of 100 ms.

The hosts leave one processor to the window, since real ones would have their own.
"""

import contextlib
import json
import shutil
import statistics
import sys
import time
from pathlib import Path

import psutil

from peon_tui.config import Paths
from tests.bench.app import ENTER, ctrl
from tests.bench.figures import Figure
from tests.bench.inputs import deltas
from tests.bench.streaming import DELTAS_A_SECOND
from tests.bench.trial import PEON

TRIP = 0.1
LAG_ROUNDS = 5


def hosts(trial):
    count, folder = {1: 1, 10: 3}.get(trial.scale, 10), trial.project.parent
    for number in range(count):
        shutil.copytree(Paths.of_user().data, folder / f"host{number}/peon")  # for its trust
        relay = [sys.executable, Path(__file__).with_name("delay.py"), TRIP / 2, folder / "sent"]
        server = ["env", f"XDG_DATA_HOME={folder}/host{number}", PEON, "serve"]
        command = [*map(str, [*relay, *server])]
        with Paths.of_user().config_file.open("a") as config:
            config.write(f"[hosts.h{number}]\ncommand = {json.dumps(command)}\n")

    with trial.app() as app:
        try:
            yield from _one_thread(trial, app, count)
            yield from _two_threads_on_each(trial, app, count)
        finally:
            _stop_turns(app)


def _open_project(trial, app, number):
    app.press(f"/project h{number}:{trial.project}{ENTER}", until=f"do in (project@)?h{number}")


def _one_thread(trial, app, count):
    size = f"{count} hosts"
    sent, text = trial.project.with_name("sent"), trial.inputs.markdown(4_000)
    for number in range(count):  # until all have connected
        _open_project(trial, app, number)
    app.enter("say Ready", "Done in")
    yield app.enter("say Again", "Done in").figure("A short turn on a host", size)

    before = sent.stat().st_size
    app.enter(trial.replay(deltas(text), DELTAS_A_SECOND), trial.last_word)
    ratio = (sent.stat().st_size - before) / len(text)
    yield Figure("A reply from a host: bytes sent for each of text", size, ratio, "B", 5)

    there = _lag(app)
    app.enter("say Marker$", "Done in")
    app.enter(f"/project {trial.project}", "what to do in")
    app.enter("say Here", "Done in")
    later = there - _lag(app)
    yield Figure("A host's text, later than local text by", size, later, target=1000 * TRIP)

    app.press(f"{ctrl('t')}Ready")
    yield app.time(ENTER, r"Marker\$").figure("Open a host's thread", size, 3000 * TRIP)


def _lag(app):
    """The milliseconds from an agent's words to the screen, in the midst of a reply."""
    lags = []
    for number in range(LAG_ROUNDS):
        # Lengths differ, so that the words fall at different moments of a frame.
        before, after = (f"stream {count} {DELTAS_A_SECOND}" for count in (20 + number, 5))
        app.press(f"{before} && say \\n\\nlag{number}  && clock && {after}")
        began = time.monotonic()
        with app.timed() as timing:
            said = app.press(ENTER, until=rf"lag{number} at (\d+\.\d{{6}}) s")[1]
        lags.append(timing.milliseconds - 1000 * (float(said) - began))
        app.rest(3 * TRIP)
    return statistics.median(lags)


def _two_threads_on_each(trial, app, count):
    go, size = trial.project.with_name("go"), f"{count} hosts"
    reply = trial.replay(deltas(trial.inputs.markdown(40_000)), DELTAS_A_SECOND)
    for number in range(count):
        _open_project(trial, app, number)
        for keys in ("", ctrl("n")):
            app.press(f"{keys}clock && wait {go} && {reply}{ENTER}", until=r"at \d+\.\d+ s")
    go.touch()
    app.rest(1)
    began, cpu = time.monotonic(), app.cpu_seconds()
    with app.timed() as timing:
        delays = app.echoes(pause=0.15)
        share = 100 * (app.cpu_seconds() - cpu) / (time.monotonic() - began)
    work = "Two streaming threads on each host"
    slow = statistics.quantiles(delays, n=20, method="inclusive")[-1]
    yield Figure(f"{work}: the window's CPU", size, share, "%", 25, timing.stall)
    yield Figure(f"{work}: key echo, median", size, statistics.median(delays))
    yield Figure(f"{work}: key echo, p95", size, slow, target=10)


def _stop_turns(app):
    """A host's turns outlive the window, but stop at SIGTERM."""
    for process in psutil.Process(app.process.pid).children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.cmdline()[1:] == [str(PEON), "serve"]:
                process.terminate()
