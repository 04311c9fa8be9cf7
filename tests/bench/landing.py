"""Conflict forecasts among many worktrees, and a merge with a check."""

import asyncio
import time

from peon_tui.config import Paths, load_config
from peon_tui.wiring.local_api import open_local_api
from tests.bench.figures import Figure, stopwatch, typical
from tests.driving import at_rest, start_thread
from tests.fakes import FakeAdapter
from tests.landing import take_turn, with_check, working_on

SHARING_A_FILE = 30
ROUNDS = 5


def forecasts(trial):
    trial.commit(trial.inputs.files(300, lines=60))
    yield from asyncio.run(_forecasts(trial, 3 * trial.scale))


async def _forecasts(trial, count):
    """Every worktree rewrites a file that up to 29 others do, so each such pair must be tried.

    At the end all of them add the same file, which is the worst case: every pair is tried.
    """
    adapter, project, size = FakeAdapter(), str(trial.project), f"{count} worktrees"
    async with open_local_api(load_config(Paths.of_user()), adapter.build) as core:
        await with_check(core, trial.repo, "true")
        threads = []
        for number in range(count):
            files = {f"shared-{number // SHARING_A_FILE}.py": trial.inputs.code(60)}
            threads.append(await working_on(core, trial.repo, f"task {number}", files))
        (first, tree), figures = threads[0], []

        async def timed(name, work):
            with stopwatch(trial.clock) as timing:
                await work
            figures.append(timing.figure(name, size))

        await core.merges.forecast(project)
        await timed("Forecast, with nothing changed", core.merges.forecast(project))
        tree.write({"shared-0.py": trial.inputs.code(60)})
        await timed("Forecast after one turn", core.forecaster.update(project, [first]))

        adapter.feed(bystander := await start_thread(core, project), adapter.END)
        await at_rest(core, bystander)
        figures.append((await _turn(core, adapter, bystander)).figure("A turn, at rest", size))
        for _, each in threads:
            each.write({"new.py": trial.inputs.code(5)})
        everything = asyncio.create_task(
            timed("Forecast, all changed", core.merges.forecast(project))
        )
        stall = asyncio.create_task(_longest_stall(everything))
        figures.append((await _turn(core, adapter, bystander)).figure("A turn during that", size))
        figures.append(Figure("Longest wait of a key during that", size, await stall, "ms", 50))
        await timed("Merge, with a check that does nothing", core.merges.merge(first, "Work"))
    return figures


async def _turn(core, adapter, thread_id):
    timings = []
    for _ in range(ROUNDS):
        with stopwatch(time.monotonic) as timing:
            await take_turn(core, adapter, thread_id)
        timings.append(timing)
    return typical(timings)


async def _longest_stall(work):
    """The most CPU time, in milliseconds, that the loop spent between two chances to read a key."""
    longest = 0.0
    while not work.done():
        before = time.thread_time()
        await asyncio.sleep(0.001)
        longest = max(longest, time.thread_time() - before)
    await work
    return longest * 1000
