"""Streams and interrupts 20 threads in the app, and watches memory, descriptors and tasks.

    python -m tests.soak.endurance [MINUTES]

It fails if the last quarter of the run peaks well above the second, by when caches have filled.
"""

import asyncio
import random
import sys
import threading
import time

import psutil

from peon_tui.config import Paths, load_config
from peon_tui.ui.app import PeonApp
from peon_tui.ui.launch import Launch
from peon_tui.wiring.local_api import open_local_api
from tests.driving import send, start_thread
from tests.ui.headless import run_app
from tests.world import scratch_project

THREADS = 20
SAMPLES = 120
GROWTH_ALLOWED = {"MB": 1.1, "descriptors": 1.25, "tasks": 1.25, "threads": 1.25}


async def churn(core, thread_id, rng):
    while True:
        await send(core, thread_id, "think Hm && tools 3 && stream 100000 20")
        await asyncio.sleep(rng.uniform(5, 40))
        await core.turns.stop(thread_id)


def sample():
    process = psutil.Process()
    return {
        "MB": process.memory_info().rss // 10**6,
        "descriptors": process.num_fds(),
        "tasks": len(asyncio.all_tasks()),
        "threads": threading.active_count(),
    }


async def endure(project, minutes):
    config, rng, samples = load_config(Paths.of_user()), random.Random(1), []
    async with open_local_api(config) as core:
        await core.projects.trust(str(project))
        ids = [await start_thread(core, project, None) for _ in range(THREADS)]
        app = PeonApp(config, Launch(str(project), "scripted"), lambda: asyncio.sleep(0, core))
        async with run_app(app, (120, 40)), asyncio.TaskGroup() as group:
            await app.ready.wait()
            churning = [group.create_task(churn(core, id, rng)) for id in ids]
            began = time.monotonic()
            for number in range(1, SAMPLES + 1):
                await app.context.panes.open(rng.choice(ids))
                await asyncio.sleep(began + minutes * 60 * number / SAMPLES - time.monotonic())
                samples.append(sample())
                print(f"{(time.monotonic() - began) / 60:5.1f} min", samples[-1], flush=True)
            for task in churning:
                task.cancel()
        print(sum(thread.turns for thread in await core.store.threads()), "turns")
    return samples


def main(minutes=60.0):
    with scratch_project() as project:
        samples = asyncio.run(endure(project, minutes))
    quarter, grown = SAMPLES // 4, []
    for name, allowed in GROWTH_ALLOWED.items():
        peaks = [max(s[name] for s in samples[q * quarter :][:quarter]) for q in range(4)]
        print(f"{name}: peaks by quarter {peaks}")
        grown += [name] * (peaks[3] > peaks[1] * allowed)
    sys.exit(f"Still growing: {', '.join(grown)}" if grown else 0)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
