"""A worktree's way to its base: the review, the check, an update, and the merge queue."""

import json

from tests.bench.app import ENTER, ctrl

F2 = "\x1bOQ"


def set_check(trial, check, **more):
    """Commit and trust a .peon.toml."""
    lines = (f"{name} = {json.dumps(text)}\n" for name, text in {"check": check, **more}.items())
    trial.repo.commit({".peon.toml": "".join(lines)})
    trial.peon("trust")


def branches(trial):
    """A tenth of the files are tests, and the thread has changed a tenth of those and the rest."""
    files = trial.inputs.files(30 * trial.scale, lines=60)
    files = {
        path if number % 10 else path.replace("/file", "/test_"): text
        for number, (path, text) in enumerate(files.items())
    }
    changed = trial.inputs.random.sample(sorted(files), len(files) // 10)
    size = f"{len(changed)} changed files"
    trial.commit(files)
    set_check(trial, "true")
    trial.run(f"run sed -i -e 's/^/ /' {' '.join(changed)}", "--worktree", "--title", "Indent")
    thread_id = trial.newest_thread()

    yield trial.time("check", thread_id).figure("`peon check`, of a check that does nothing", size)
    trial.repo.commit({"newer.py": "pass\n"})
    yield trial.time("update", thread_id, "--yes").figure("`peon update`", size)
    trial.repo.commit({"newest.py": "pass\n"})
    with trial.app("--thread", thread_id) as app:
        yield app.time(ctrl("l"), "next hunk").figure("Review a branch: first screen", size, 100)
        app.dismiss()
        yield app.enter("/check", "check passed").figure("`/check`, to its verdict", size)
        yield app.enter("/merge", "Merge into").figure("Preview a checked merge", size)
        app.dismiss()
        yield app.enter("/update", "Merged").figure("`/update`", size)


def check_output(trial):
    lines = 2000 * trial.scale
    size = f"{lines:,} lines"
    (log := trial.project.with_name("log")).write_text(trial.inputs.code(lines))
    set_check(trial, f"cat {log}; false")
    trial.run("write new.py pass")
    thread_id = trial.newest_thread()

    yield trial.time("check", thread_id, "--check", f"cat {log}").figure("`peon check`", size)
    with trial.app("--thread", thread_id) as app:
        yield app.enter("/check", "sends it to").figure("`/check` that fails", size)
        yield app.enter("/fix", "without weakening").figure("`/fix`, to its prompt", size)
        app.settle()
        app.enter("/check", "sends it to")
    yield trial.time("fix", thread_id).figure("`peon fix`", size)
    trial.peon("wait", thread_id)


def merge_queue(trial):
    count = {1: 2, 10: 5}.get(trial.scale, 15)
    size = f"{count} threads"
    trial.commit(trial.inputs.files(300, lines=60))
    set_check(trial, "true")

    def finished_threads(name):
        for number in range(count):
            trial.run(f"write {name}{number}.py pass", "--worktree")
            yield trial.newest_thread()

    timing = trial.time("merge", *finished_threads("first"), "--yes")
    timing.milliseconds /= count
    yield timing.figure("`peon merge` of several, for each", size)

    list(finished_threads("second"))
    with trial.app() as app:
        app.press(F2, until="Ready to land")
        app.press("A")
        yield app.time("m", "in this order").figure("Preview several merges on the board", size)
        with app.timed() as timing:
            app.type(ENTER)
            app.until(lambda: len([*trial.project.glob("second*.py")]) == count)
        timing.milliseconds /= count
        yield timing.figure("Merge several from the board, for each", size)
