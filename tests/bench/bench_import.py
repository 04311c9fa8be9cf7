"""`peon import` on generated Claude Code conversations, beside a process that writes and follows.

    python -m tests.bench.bench_import [CONVERSATIONS [MEGABYTES]]

The defaults are 1,000 and 1,000, which take about 3 GB of disk while it runs.
"""

import asyncio
import os
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path

from peon_tui.config import Paths, load_config
from peon_tui.domain.commands import UpdateThread
from peon_tui.domain.state import Settings
from peon_tui.wiring import open_core
from tests.driving import start_thread
from tests.past import LONG_AGO, PastConversation
from tests.world import scratch_project

TEXT = "".join(file.read_text() for file in sorted(Path(asyncio.__file__).parent.glob("*.py")))
MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


def generate(project, count, megabytes):
    """Sizes have a long tail, as real ones do: of conversations, and of what commands print."""
    noise = random.Random(0)

    def text(median):
        length = min(30_000, int(median * noise.lognormvariate(0, 1.2)) + 1)
        start = noise.randrange(len(TEXT) - length)
        return f"Now {TEXT[start : start + length]}"

    shares = [noise.lognormvariate(0, 1.5) for _ in range(count)]
    scale, files = megabytes * 1e6 / sum(shares), []
    for number, share in enumerate(shares):
        past = PastConversation(Path.home(), project, LONG_AGO + 3600 * number)
        while not past.file.exists() or past.file.stat().st_size < share * scale:
            past.prompt(text(100))
            for _ in range(noise.randrange(16)):
                past.command(text(50), text(1500))
            past.reply(text(500))
        files.append(past.file)
    sizes = [file.stat().st_size for file in files]
    records = sum(file.read_bytes().count(b"\n") for file in files)
    print(
        f"{count:,} conversations, {sum(sizes) / 1e6:,.0f} MB, {records:,} records; "
        f"the largest is {max(sizes) / 1e6:.0f} MB"
    )


def run_import():
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "peon_tui", "import"])
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0
    return (
        f"{time.perf_counter() - began:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s CPU, "
        f"{usage.ru_maxrss * MAXRSS_BYTES / 1e6:.0f} MB at most"
    )


async def measure(project):
    async with open_core(load_config(Paths.of_user())) as core:
        thread_id = await start_thread(core, project, None)
        importing, waits = asyncio.create_task(asyncio.to_thread(run_import)), []
        cpu = time.process_time()
        while not importing.done():
            began, settings = time.perf_counter(), Settings(title=str(len(waits)))
            await core.engine.dispatch(UpdateThread(thread_id=thread_id, settings=settings))
            waits.append(1000 * (time.perf_counter() - began))
            await asyncio.sleep(0.1)
        print(f"import          {importing.result()}")
        print(
            f"another process {time.process_time() - cpu:.1f} s CPU; its commits took "
            f"{statistics.median(waits):.0f} ms (median), {max(waits):.0f} ms at most"
        )
        print(f"once more       {await asyncio.to_thread(run_import)}")
        print(f"store           {(core.store.folder / 'peon.db').stat().st_size / 1e6:,.0f} MB")


def main(count=1000, megabytes=1000):
    with scratch_project() as project:
        generate(project, count, megabytes)
        asyncio.run(measure(project))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
