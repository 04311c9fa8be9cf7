"""The keys of every turn: writing a prompt, sending it, answering a request, and stopping."""

import time

from tests.bench.app import ENTER, ESC, PROBES, TAB, ctrl
from tests.bench.figures import Timing, typical

ROUNDS = 5


def turns(trial):
    size = f"{3 * trial.scale} files"
    trial.commit(trial.inputs.files(3 * trial.scale, lines=100))
    with trial.app() as app:
        yield app.time(f"say Ready{ENTER}", "Done in").figure("A turn of a cold agent", size)
        sendings = typical(_send(app, f"Round{number}") for number in range(ROUNDS))
        yield sendings.figure("Enter to the prompt reaching a warm agent", size, 25)
        stops = typical(_stop(app) for _ in range(ROUNDS))
        yield stops.figure("Esc to the turn shown as stopped", size, 100)
        yield app.time(ctrl("p"), "Commands").figure("Open the palette", size)
        app.dismiss()
        yield app.time("?", "Help").figure("Open the help", size)
        app.dismiss()
        yield app.command("/theme textual-light").figure("Change theme", size)
        yield app.enter("!git ls-files", r"file\d+\.py").figure("Run a `!command`", size)
    yield trial.run("say Ready").figure("`peon run`, one short turn", size)


def _send(app, word):
    app.press(f"say {word} && clock")
    with app.timed() as timing:
        pressed = time.monotonic()
        reached = float(app.press(ENTER, until=rf"{word}at (\d+\.\d+) s")[1])
    return Timing(1000 * (reached - pressed), timing.stall)


def _stop(app):
    app.press(f"{ctrl('n')}stream 100000 100{ENTER}", until="w20")
    return app.time(ESC, "Interrupted")


def approval(trial):
    lines = 200 * trial.scale
    size = f"{lines:,} lines"
    trial.commit({"module.py": trial.inputs.code(lines)})
    with trial.app() as app:
        app.enter("say Ready", "Done in")
        yield app.enter("edit module.py pass", "deny and tell").figure("Ask about a diff", size)
        app.press(TAB)
        # A card that has only just appeared ignores keys.
        app.rest(1.5)
        yield app.time("y", "review").figure("Allow it, to the turn's end", size)
        yield app.command("/unfold").figure("Unfold it in the transcript", size)


def paste(trial):
    size, text = f"{10 * trial.scale:,} KB", trial.inputs.markdown(10_000 * trial.scale)
    with trial.app() as app:
        yield app.time(f"\x1b[200~{text}\n\x1b[201~", "Pasted").figure("Paste", size)
        yield app.time(PROBES[0], PROBES[0]).figure("Type after it", size)
        yield app.enter("\nsay Ready", "Done in").figure("Send it, to the turn's end", size)


def mentions(trial):
    count = 1000 * trial.scale
    size = f"{count:,} paths"
    trial.commit(trial.inputs.files(count, lines=0))
    with trial.app() as app:
        yield app.time("@", "part0/").figure("`@` completion, first screen", size, 100)
        last = count - 1
        timing = app.time(f"fl{last}", rf"file{last}\.py")
        yield timing.figure("`@` completion, scattered letters", size, 100)
