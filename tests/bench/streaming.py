"""Output as it arrives: huge, oddly shaped, or from many agents at once."""

import statistics
import time

from tests.bench.app import CTRL_END, ENTER, PAGE_UP, ctrl
from tests.bench.figures import STALL_TARGET, Figure
from tests.bench.inputs import deltas

DELTAS_A_SECOND = 100


def replies(trial):
    inputs, kilobytes, lines = trial.inputs, 5 * trial.scale, 50 * trial.scale
    phrases = [" ".join(line.replace("|", "").split()) for line in inputs.code(lines).splitlines()]
    items = "".join(f"- {phrase}\n" for phrase in phrases)
    rows = "".join(f"| **{n}** | {phrase} |\n" for n, phrase in enumerate(phrases))
    paragraph = " ".join(inputs.markdown(2000 * kilobytes).split())[: 1000 * kilobytes]
    shapes = {
        "Markdown": (f"{kilobytes} KB", deltas(inputs.markdown(1000 * kilobytes))),
        "one paragraph": (f"{kilobytes} KB", deltas(f"So: {paragraph}")),
        "a code block": (f"{lines:,} lines", deltas(f"````python\n{inputs.code(lines)}````")),
        "a list": (f"{lines:,} items", deltas(items)),
        "a table": (f"{lines:,} rows", deltas(f"| a | b |\n| --- | --- |\n{rows}")),
        "one line of output": (f"{trial.scale / 5:g} MB", [["dump", paragraph * 40]]),
    }
    with trial.app() as app:
        app.enter("say Ready", "Done in")
        app.press(f"/unfold{ENTER}")
        for shape, (size, steps) in shapes.items():
            prompt = trial.replay(steps)
            yield app.enter(prompt, trial.last_word).figure(f"Draw {shape}, sent flat out", size)
            yield app.time(PAGE_UP).figure(f"Page up in {shape}", size, 50)
            app.press(CTRL_END)


def results(trial):
    """One tool's result on one line of the wire. The smallest is the most that is stored whole."""
    code = trial.inputs.code(20_000)
    for megabytes in (1.8, 20, 100) if trial.scale == 100 else (trial.scale / 5,):
        length, size = int(megabytes * 1e6), f"{megabytes:g} MB"
        text = ("😀" + code * (length // len(code) + 1))[:length]
        prompt = trial.replay([["dump", text]])
        with trial.app() as app:
            app.enter("say Ready", "Done in")
            before = app.peak_megabytes()
            timing = app.enter(prompt, trial.last_word)
            growth = app.peak_megabytes() - before
        yield timing.figure("A tool's result on one line", size)
        yield Figure("The same: longest stall", size, timing.stall, target=STALL_TARGET)
        target = 3 if megabytes == 100 else None
        yield Figure("The same: memory, beside its size", size, growth / megabytes, "times", target)


def crowd(trial):
    count = max(1, trial.scale // 5)
    size = f"{count} threads"
    prompt = trial.replay(deltas(trial.inputs.markdown(200_000)), DELTAS_A_SECOND)
    with trial.app() as app:
        for _ in range(count):
            app.press(f"{ctrl('n')}clock && {prompt}{ENTER}", until=r"at \d+\.\d+ s")
        app.rest(1)
        began, cpu = time.monotonic(), app.cpu_seconds()
        with app.timed() as timing:
            delays = app.echoes(pause=0.15)
            share = 100 * (app.cpu_seconds() - cpu) / (time.monotonic() - began)
        work = f"At {DELTAS_A_SECOND} deltas a second each"
        yield Figure(f"{work}: CPU", size, share, "%", 25, timing.stall)
        yield Figure(f"{work}: key echo, median", size, statistics.median(delays))
        slow = statistics.quantiles(delays, n=20, method="inclusive")[-1]
        yield Figure(f"{work}: key echo, p95", size, slow, target=10)
        yield Figure(f"{work}: memory", size, app.megabytes(), "MB", 100)
