"""Git: checkpoints, diffs, undo, worktrees and races."""

import asyncio

from peon_tui.git.checkpoints.manager import Checkpoints
from tests.bench.app import ENTER, PAGE_DOWN, ctrl
from tests.bench.figures import Figure, stopwatch, typical

ROUNDS = 7
CHANGE_EVERY_LINE = "run sed -i.old -e 's/^/ /' {0} && run rm {0}.old"


def checkpoints(trial):
    files = trial.inputs.files(300 * trial.scale, lines=60)
    trial.commit(files)
    size = f"{len(files):,} files"
    first, checkpoint, status = asyncio.run(_checkpoint(trial, list(files)))
    yield first.figure("First checkpoint", size)
    yield checkpoint.figure("Checkpoint with 10 files changed", size)
    ratio = checkpoint.milliseconds / status.milliseconds
    # In a smaller repository, both are only the time that it takes to start git.
    target = 1.5 if len(files) >= 30_000 else None
    yield Figure("That checkpoint, beside `git status`", size, ratio, "times", target)


async def _checkpoint(trial, paths):
    store = Checkpoints(trial.project.with_name("checkpoints"))
    with stopwatch(trial.clock) as first:
        await store.take(trial.project)
    checkpoints, statuses = [], []
    for turn in range(ROUNDS):
        chosen = trial.inputs.random.sample(paths, 10)
        trial.repo.write({path: trial.inputs.code(60) for path in chosen})
        with stopwatch(trial.clock) as status:
            # Git's defaults. The tests' own settings keep it from looking for untracked files.
            trial.repo.git("-c", "core.untrackedCache=false", "status", "--untracked-files=normal")
        with stopwatch(trial.clock) as checkpoint:
            await store.begin_turn(trial.project, "thread", turn)
            await store.history(trial.project, "thread")
        checkpoints.append(checkpoint)
        statuses.append(status)
    return first, typical(checkpoints), typical(statuses)


def diffs(trial):
    lines, code = 100 * trial.scale, trial.inputs.code
    shapes = {
        "one file": (f"{2 * lines:,} lines", {"a/whole.py": code(lines)}),
        "many files": (f"{2 * lines:,} lines", {f"b/{n}.py": code(20) for n in range(lines // 20)}),
        "one line": (f"{lines // 5:,} KB", {"c/line.py": repr(code(6 * lines))[: 200 * lines]}),
    }
    trial.commit({path: text for _, files in shapes.values() for path, text in files.items()})
    with trial.app() as app:
        for folder, (shape, (size, _)) in zip("abc", shapes.items(), strict=True):
            app.press(ctrl("n"))
            app.enter(CHANGE_EVERY_LINE.format(f"{folder}/*.py"), "review")
            opening = app.time(ctrl("l"), "next hunk")
            yield opening.figure(f"Diff of {shape}: first screen", size, 100)
            moves = typical(app.time(key) for key in ("v", PAGE_DOWN, "G", "v"))
            yield moves.figure(f"Diff of {shape}: a move", size)
            app.dismiss()


def undo(trial):
    count = 5 * trial.scale
    size = f"{count} files"
    trial.commit({f"{number}.py": trial.inputs.code(20) for number in range(count)})
    trial.run(CHANGE_EVERY_LINE.format("*.py"))
    thread_id = trial.newest_thread()
    yield trial.time("diff", thread_id).figure("`peon diff`", size)
    yield trial.time("undo", thread_id, "--all", "--yes").figure("`peon undo`", size)
    yield trial.time("redo", thread_id, "--yes").figure("`peon redo`", size)
    with trial.app("--thread", thread_id) as app:
        yield app.enter("/rewind 1", "Rewind to before").figure("Preview a rewind", size)
        app.dismiss()
        yield app.enter("/undo all", "Undo turn").figure("Preview an undo", size)
        yield app.time(ENTER, "Undid").figure("Undo", size)
        app.enter("write new.py pass", r"new\.py \+1")
        yield app.enter("/second-opinion scripted", "sends this").figure("A second opinion", size)


def worktrees(trial):
    files = trial.inputs.files(30 * trial.scale, lines=60)
    size = f"{len(files):,} files"
    trial.commit(files)
    yield trial.run("write one.py pass", "--worktree").figure("`peon run --worktree`", size)
    yield trial.time("diff", trial.newest_thread()).figure("`peon diff`, in a worktree", size)
    yield trial.time("merge", trial.newest_thread(), "--yes").figure("`peon merge`", size)
    trial.run("write own.py pass")
    yield trial.time("commit", trial.newest_thread(), "--yes").figure("`peon commit`", size)
    race = trial.time("race", "--agents", "scripted,second", "--check", "true", "write two.py pass")
    yield race.figure("`peon race`, two racers", size)
    yield trial.time("keep", trial.newest_thread(), "--yes").figure("`peon keep`", size)
    with trial.app("--worktree") as app:
        yield app.enter("write three.py pass", "review").figure("A turn in a new worktree", size)
        yield app.enter("/merge", "Merge into").figure("Preview a merge", size)
        app.press(ENTER, until="Commit message")
        yield app.time(ENTER, "Merged into").figure("Commit and merge", size)
        app.enter("/race write four.py pass", "Start 2 racers")
        yield app.time(ENTER, r"four\.py \+1").figure("Race, to the first racer's end", size)
        yield app.enter("/scoreboard", "keep").figure("Show the scoreboard", size)
