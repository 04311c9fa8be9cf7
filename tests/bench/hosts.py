"""Threads on other hosts, each a real `peon serve` behind a round trip of 100 ms."""

import json
import statistics
import sys
from pathlib import Path

from peon_tui.config import Paths
from tests.bench.app import ENTER, ctrl
from tests.bench.figures import Figure
from tests.bench.inputs import deltas
from tests.bench.streaming import DELTAS_A_SECOND
from tests.bench.trial import PEON

TRIP = 0.1


def hosts(trial):
    count, folder = {1: 1, 10: 3}.get(trial.scale, 10), trial.project.parent
    for number in range(count):
        relay = [sys.executable, Path(__file__).with_name("delay.py"), TRIP / 2, folder / "sent"]
        command = [*relay, "env", f"XDG_DATA_HOME={folder}/host{number}", PEON, "serve"]
        with Paths.of_user().config_file.open("a") as config:
            config.write(f"[hosts.h{number}]\ncommand = {json.dumps([*map(str, command)])}\n")
        trial.peon("trust", "--host", f"h{number}")
    size, text = f"{count} hosts", trial.inputs.markdown(4_000)

    with trial.app("--host", "h0") as app:
        app.enter("say Ready", "Done in")
        yield app.enter("say Again", "Done in").figure("A short turn on a host", size)

        before = (folder / "sent").stat().st_size
        app.enter(trial.replay(deltas(text), DELTAS_A_SECOND), trial.last_word)
        ratio = ((folder / "sent").stat().st_size - before) / len(text)
        yield Figure("A reply from a host: bytes sent for each of text", size, ratio, "B", 5)

        app.enter("say Marker$", "Done in")
        app.press(ctrl("n"), until="New thread")
        app.press(f"{ctrl('t')}Ready")
        yield app.time(ENTER, r"Marker\$").figure("Open a host's thread", size, 3000 * TRIP)

        prompt = trial.replay(deltas(trial.inputs.markdown(200_000)), DELTAS_A_SECOND)
        try:
            for number in range(2 * count):
                app.enter(f"/project h{number // 2}:{trial.project}", "what to do in")
                app.press(f"clock && {prompt}{ENTER}", until=r"at \d+\.\d+ s")
            delays = app.echoes(pause=0.15)
        finally:
            # A host's turns outlive the window.
            for thread in json.loads(trial.peon("status", "--json")):
                trial.peon("stop", thread["id"], "--host", thread["host"])
        slow = statistics.quantiles(delays, n=20, method="inclusive")[-1]
        yield Figure("Two streaming threads on each host: key echo, p95", size, slow, target=10)
