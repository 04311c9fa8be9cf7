"""Times the diff screen: `python -m tests.bench.bench_review`.

The whole app runs headless at 120x40, on a real repository and a scripted agent's turn. "CPU" is
that of all the app's threads and of git, "stall" the most that the event loop spent without a
pause, and "wall" includes whatever else the machine was doing. All are in milliseconds.
"""

import asyncio
import contextlib
import gc
import resource
import time

from peon_tui.config import Paths, load_config
from peon_tui.ui.app import PeonApp
from peon_tui.ui.launch import Launch
from peon_tui.wiring import open_core
from tests.bench.bench_transcript import SIZE, code
from tests.driving import at_rest, start_thread
from tests.ui.user import User
from tests.workspace.repos import Repo
from tests.world import scratch_project

EDIT = "run sed -i -e 's/call(/invoke(/' *.py"
INPUTS = {
    "To load the screen's code": lambda: {"a.py": code(10)},
    "20,000 lines in one hunk": lambda: {"a.py": code(10_000)},
    "20,000 lines in 500 files": lambda: {f"m{number}.py": code(20) for number in range(500)},
    "One line of 2 MB": lambda: {"a.py": code(40_000).replace("\n", "; ")[:2_000_000]},
}
STEPS = {"page down": "pagedown", "go to the end": "G", "side by side": "v", "unified": "v"}


def cpu():
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


@contextlib.asynccontextmanager
async def timed(name):
    longest = 0.0

    async def watch():
        nonlocal longest
        while True:
            before = time.thread_time()
            await asyncio.sleep(0.001)
            longest = max(longest, time.thread_time() - before)

    watcher, began = asyncio.create_task(watch()), (cpu(), time.perf_counter())
    yield
    figures = cpu() - began[0], time.perf_counter() - began[1]
    await asyncio.sleep(1)  # Work goes on after the first frame, and can stall too.
    watcher.cancel()
    print(f"{name:44}" + "".join(f"{figure * 1000:8.0f}" for figure in (*figures, longest)))


async def press(user, key):
    """Returns when the diff has drawn a frame that the key brought about."""
    drawn, display = asyncio.Event(), user.app._display

    def state(screen):
        view = getattr(screen, "view", None)
        return view and view.sheet.blocks and view.size and (view.sheet, view.cursor)

    def watching(screen, update):
        display(screen, update)
        if update is not None and (now := state(screen)) and now != before:
            drawn.set()

    before, user.app._display = state(user.app.screen), watching
    user.press(key)
    await drawn.wait()
    user.app._display = display


async def measure(core, user, folder, name, files):
    Repo.create(folder, files)
    await core.projects.trust(str(folder))
    thread_id = await start_thread(core, folder, EDIT)
    await at_rest(core, thread_id)
    await user.app.workbench.open(thread_id)
    await user.catches_up()
    async with timed(f"{name}: first screen"):
        await press(user, "ctrl+l")
    await user.catches_up()
    for step, key in STEPS.items() if len(user.app.screen.view.sheet.blocks) > SIZE[1] else ():
        async with timed(f"    {step}"):
            await press(user, key)
    user.press("escape")
    await user.until(lambda: user.app.window.is_active)


async def main():
    with scratch_project() as project:
        config = load_config(Paths.of_user())
        async with open_core(config) as core:
            app = PeonApp(config, Launch(str(project), "scripted"), lambda: asyncio.sleep(0, core))
            async with app.run_test(size=SIZE) as pilot:
                await app.ready.wait()
                gc.freeze()  # As the app does once it has started.
                print(f"{'':44}{'CPU':>8}{'wall':>8}{'stall':>8}")
                for number, (name, files) in enumerate(INPUTS.items()):
                    await measure(core, User(pilot), project.with_name(str(number)), name, files())


if __name__ == "__main__":
    asyncio.run(main())
