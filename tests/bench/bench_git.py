"""Checkpoints beside `git status`, and the cost of a large diff.

    python -m tests.bench.bench_git [SOURCE_TREE]

Without a tree to copy, it generates one of 30,000 files.
"""

import asyncio
import random
import resource
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.workspace.repos import Repo, Worker

ROUNDS = 15


def cpu_seconds():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


async def timed(work):
    """Milliseconds on the clock, and of CPU."""
    clock, cpu = time.perf_counter(), cpu_seconds()
    await work
    return 1000 * (time.perf_counter() - clock), 1000 * (cpu_seconds() - cpu)


def report(name, samples, beside=None):
    clock, cpu = map(statistics.median, zip(*samples, strict=True))
    ratio = (
        f"  {clock / beside[0]:.2f} and {cpu / beside[1]:.2f} times git status" if beside else ""
    )
    print(f"{name:<34}{clock:7.0f} ms {cpu:7.0f} ms CPU{ratio}")
    return clock, cpu


def large_repository(root, source):
    if source:
        shutil.copytree(source, root, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    repo = Repo.create(root)
    if not source:
        noise = random.Random(0)
        for n in range(30_000):
            repo.write({f"p{n // 600}/m{n // 20}/f{n}.txt": noise.randbytes(2500).hex("\n", 40)})
    repo.git("config", "gc.auto", "0")
    repo.git("-c", "core.bigFileThreshold=1", "-c", "core.compression=1", "add", "--all")
    repo.git("commit", "--quiet", "--message", "Start")
    return repo


async def checkpoints(folder, source):
    repo = large_repository(folder / "large", source)
    names = repo.git("ls-files", "-z").split("\0")[:-1]
    files = [repo.root / name for name in names if not (repo.root / name).is_symlink()]
    print(f"{len(files):,} files")
    store = Worker(repo, folder / "checkpoints").checkpoints
    report("First checkpoint", [await timed(store.take(repo.root))])

    statuses, befores, afters = [], [], []
    noise = random.Random(0)

    def change_ten_files():
        for file in noise.sample(files, 10):
            with file.open("ab") as output:
                output.write(b"one more line\n")

    for turn in range(ROUNDS):
        change_ten_files()
        statuses.append(await timed(asyncio.to_thread(repo.git, "status")))
        befores.append(await timed(store.begin_turn(repo.root, "thread", turn)))
        change_ten_files()
        afters.append(await timed(store.end_turn(repo.root, "thread", turn, ())))
    status = report("git status", statuses)
    report("Checkpoint, 10 files changed", befores, status)
    report("The same, with line counts", afters, status)


async def small_repository(folder):
    repo = Repo.create(folder / "small", {f"f{n}.txt": "line\n" * 200 for n in range(100)})
    worker = Worker(repo, folder / "checkpoints")
    async with worker.turn():
        repo.write({f"f{n}.txt": "".join(f"{n} {i}\n" for i in range(200)) for n in range(50)})

    async def parse_every_line():
        diff = await worker.diff()
        assert sum(len(hunk.lines) for file in diff.files for hunk in file.hunks) == 20_000

    report("Diff of 20,000 lines, all parsed", [await timed(parse_every_line()) for _ in range(5)])
    begin = worker.checkpoints.begin_turn
    turns = [await timed(begin(repo.root, "thread", turn)) for turn in range(ROUNDS)]
    report("Checkpoint of 100 files", turns)


async def main():
    with tempfile.TemporaryDirectory() as folder:
        await small_repository(Path(folder))
        await checkpoints(Path(folder), sys.argv[1] if sys.argv[1:] else None)


if __name__ == "__main__":
    asyncio.run(main())
