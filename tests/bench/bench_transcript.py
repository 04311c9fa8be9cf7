"""Times the transcript: `python -m tests.bench.bench_transcript`.

A headless 120x40 app holds only the transcript, on a real core and store. Figures are the CPU time
of the event loop's thread, in milliseconds, so other work on the machine hardly moves them.
"""

import asyncio
import contextlib
import gc
import os
import random
import tempfile
import time
from functools import partial
from pathlib import Path

from peon_tui.config import Paths, load_config
from peon_tui.domain.messages import FileDiff
from peon_tui.wiring import open_core
from tests.fakes import FakeAdapter
from tests.ui.transcript.window import call, open_window

SIZE = (120, 40)
END = "\n\nTHE END"
rng = random.Random(1)


def words(count):
    return " ".join(
        rng.choices(["the", "cache", "returns", "a", "value", "when", "asked"], k=count)
    )


def code(lines):
    return "".join(f'x{n} = call("{words(2)}", limit={n})  # {words(3)}\n' for n in range(lines))


def prose(size):
    text = ""
    while len(text) < size:
        text += f"## {words(4)}\n\n{words(30)} **{words(2)}** `f()` {words(30)}.\n\n"
        text += f"- {words(9)}\n- {words(12)}\n\n```python\n{code(8)}```\n\n"
    return text


def inputs():
    rows = "".join(f"| `{words(1)}` | {words(6)} | **{n}** |\n" for n in range(300))
    patch = "@@ -0,0 +1,20000 @@\n" + "".join(f"+{line}" for line in code(20_000).splitlines(True))
    return {
        "50 KB reply": [prose(50_000)],
        "500-line code block": [f"```python\n{code(500)}```"],
        "3,000-line code block": [f"```python\n{code(3000)}```"],
        "500-item list": ["".join(f"- **{words(2)}** {words(12)}\n" for _ in range(500))],
        "300-row table": [f"| a | b | c |\n|---|---|---|\n{rows}"],
        "1 MB paragraph": [words(190_000)],
        "1 MB reply": [prose(1_000_000)],
        "20 MB on one line of output": call("Run", "execute", "dump", "x" * 20_000_000),
        "20,000-line diff": call("Edit", "edit", "a", diffs=[FileDiff(path="a.py", patch=patch)]),
    }


@contextlib.asynccontextmanager
async def timed(name):
    """Prints the time taken, and the longest that the loop went without a turn for others."""
    longest = 0.0

    async def watch():
        nonlocal longest
        while True:
            before = time.thread_time()
            await asyncio.sleep(0.001)
            longest = max(longest, time.thread_time() - before)

    watcher, began = asyncio.create_task(watch()), time.thread_time()
    await asyncio.sleep(0)
    yield
    took = time.thread_time() - began
    await asyncio.sleep(0.002)
    watcher.cancel()
    print(f"{name:52}{took * 1000:8.0f}{longest * 1000:10.0f}")


async def drawn(window, text):
    while text not in window.text:
        await asyncio.sleep(0.005)


async def narrow(window, width):
    window.view.styles.width = width
    while window.strips[0].cell_length != width:
        await asyncio.sleep(0.005)


async def large_inputs(opened):
    for name, events in inputs().items():
        async with opened() as window:
            await window.do("unfold_all")
            async with timed(f"{name}: to its end, unfolded"):
                window.feed(*events, END)
                await drawn(window, END.strip())
            async with timed("    page up twice, then go to the top"):
                for action in "page_up", "page_up", "scroll_top":
                    await window.do(action)
            await window.finish()


async def long_thread(opened):
    async with opened() as window:
        window.view.show(window.core, None)
        for _ in range(10_000):
            window.feed(f"{words(30)} `f()`.", *call("Run", "execute", "make", code(10)))
        await window.finish()
        steps = {
            "open": window.reopen,
            "page up": partial(window.do, "page_up"),
            "go to the top": partial(window.do, "scroll_top"),
            "resize": partial(narrow, window, 100),
            "search in vain": partial(window.do, "find", argument="absent"),
        }
        for name, step in steps.items():
            async with timed(f"20,000 messages: {name}"):
                await step()


async def paced(opened, seconds=10):
    async with opened() as window:
        text, began = prose(seconds * 2000), time.process_time()
        first = time.monotonic()
        for number in range(seconds * 100):
            window.feed(text[number * 20 : (number + 1) * 20])
            await asyncio.sleep(first + number / 100 - time.monotonic())
        share = (time.process_time() - began) / seconds
        print(f"100 deltas a second, store included: {share:.1%} of a core")
        await window.finish()


async def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ.clear()
        os.environ["HOME"] = home
        (project := Path(home, "project")).mkdir()
        (settings := Path(home, ".config/peon/config.toml")).parent.mkdir(parents=True)
        settings.write_text('[agents.scripted]\ncommand = ["/bin/sh"]\n')
        adapter = FakeAdapter()
        async with open_core(load_config(Paths.of_user()), adapter.build) as core:
            await core.projects.trust(str(project))
            # As the app does once it has started.
            gc.freeze()
            print(f"{'':52}{'CPU ms':>8}{'stall ms':>10}")
            for scenario in large_inputs, long_thread, paced:
                await scenario(partial(open_window, core, adapter, project, size=SIZE))


if __name__ == "__main__":
    asyncio.run(main())
