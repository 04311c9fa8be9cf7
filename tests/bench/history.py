"""A store that has grown: many threads, many messages, and one very long thread."""

from tests.bench.app import (
    BACKSPACE,
    CTRL_END,
    CTRL_HOME,
    ENTER,
    LOADED,
    PAGE_UP,
    PROBES,
    SIZE,
    ctrl,
)
from tests.bench.figures import Figure, typical

ROUNDS = 5
ABSENT = "zqxj"


def threads(trial):
    count = 20 * trial.scale
    trial.run(f"spend 0.25 && title Earlier && {trial.replay(trial.inputs.conversation(330, 80))}")
    trial.multiply_thread(count)
    size = f"{count:,} threads of {trial.query('SELECT count(*) FROM events') // count} events"

    empty = {"XDG_DATA_HOME": str(trial.project.with_name("empty"))}
    starts = [(*_start(trial, "Earlier"), _start(trial, "", **empty)[2]) for _ in range(ROUNDS)]
    first_key, listed, loaded, loaded_empty = map(typical, zip(*starts, strict=True))
    yield first_key.figure("Launch to the first key", size)
    yield listed.figure("Launch to the threads listed", size)
    ratio = listed.milliseconds / first_key.milliseconds
    yield Figure("Launch to the threads listed, beside the first key", size, ratio, "times", 1.5)
    yield loaded.figure("Launch to the first thread open", size)
    ratio = loaded.milliseconds / loaded_empty.milliseconds
    yield Figure(
        "Launch to the first thread open, beside an empty store", size, ratio, "times", 1.2
    )

    yield trial.time("--help", rounds=ROUNDS).figure("`peon --help`", size, 60)
    yield trial.time("threads", rounds=ROUNDS).figure("`peon threads`", size, 250)
    yield trial.time("usage").figure("`peon usage`", size)
    with trial.app() as app:
        yield app.time(ctrl("t"), "Switch thread").figure("Open the switcher", size)
        yield app.time(ABSENT, "No other thread").figure("Filter the switcher", size)
        app.press(BACKSPACE * len(ABSENT))
        yield app.time(ENTER, trial.last_word).figure("Switch to a thread", size)
        yield app.enter("/usage", "By agent").figure("Show the usage", size)
        app.dismiss()
        yield app.time(ctrl("r"), "spend").figure("Search earlier prompts", size)
        app.dismiss()
        yield app.time(ctrl("n"), "New thread").figure("Open a new thread", size)
    yield trial.time("delete", trial.newest_thread()).figure("`peon delete`", size)


def _start(trial, title, **env):
    with trial.launch(**env) as app:
        app.until(lambda: b"\x1b[?2004h" in app.output)
        app.press(PROBES[0], until=PROBES[0])
        first_key = app.since_launch()
        app.sees(title)
        listed = app.since_launch()
        app.sees(LOADED)
        return first_key, listed, app.since_launch()


def search(trial):
    size = f"{1000 * trial.scale:,} messages"
    trial.run(trial.replay(trial.inputs.conversation(250)))
    trial.multiply_thread(4 * trial.scale)
    with trial.app() as app:
        app.press(ctrl("f"))
        for work, text, answer in [
            ("Search, for a common word", "return", "…"),
            ("Search, in vain", ABSENT, "Not found"),
            ("Search, in vain for three words", f"return the {ABSENT}", "Not found"),
            ("Search, in vain and beyond ASCII", f"é{ABSENT}", "Not found"),
        ]:
            timings = []
            for _ in range(ROUNDS):
                timings.append(app.time(f"\x1b[200~{text}\x1b[201~", answer))
                app.press(ctrl("u"))
            yield typical(timings).figure(work, size, 50)
    yield trial.time("search", ABSENT).figure("`peon search`, in vain", size)


def long_thread(trial):
    steps = trial.inputs.conversation(200 * trial.scale)
    size = f"{len(steps):,} messages"
    yield trial.run(trial.replay(steps)).figure("`peon run`, flat out", size)
    ratio = trial.store_file.stat().st_size / sum(len("".join(step).encode()) for step in steps)
    # The smallest store is mostly the first page of each table.
    target = 4 if trial.scale > 1 else None
    yield Figure("Store size at rest, beside its text", size, ratio, "times", target)

    thread_id = trial.newest_thread()
    for form in "md", "json", "events":
        timing = trial.time("export", thread_id, "--format", form)
        yield timing.figure(f"`peon export --format {form}`", size)
    with trial.app() as app:
        app.time(ctrl("t"), "Switch thread")
        yield app.time(ENTER, trial.last_word).figure("Open a long thread", size, 33)
        resizes = [_resize(app, SIZE[0] - less, trial.last_word) for less in (9, 6, 3, 0)]
        yield typical(resizes).figure("Resize it", size, 33)
        yield typical(app.time(PAGE_UP) for _ in range(10)).figure("Page up in it", size, 33)
        yield app.time(CTRL_HOME, r"Reply 0\.").figure("Jump to its top", size, 33)
        app.press(CTRL_END)
        yield app.enter(f"/find {ABSENT}", ABSENT).figure("Highlight text in it, in vain", size)
        yield app.command("/unfold").figure("Unfold all of it", size)
        app.enter("/fork", "Fork after turn")
        yield app.time(ENTER, "Forked from").figure("Fork it", size)
        app.enter("/hand-over second", "gets a hand-over")
        yield app.enter("clock", r"at \d+\.\d+ s").figure("Hand it to another agent", size)


def _resize(app, columns, until):
    with app.timed() as timing:
        app.resize(columns, SIZE[1])
        app.sees(until)
    return timing
