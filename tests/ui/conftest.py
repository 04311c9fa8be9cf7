import asyncio
import contextvars
from dataclasses import replace

import pytest

from peon_tui.ui import mishaps
from peon_tui.ui.app import PeonApp
from peon_tui.ui.launch import Launch
from tests.ui.user import User


@pytest.fixture
async def open_app(core, config, project, caplog):
    """`user = await open_app(...)`, with fields of `Launch`. The app ends with the test."""
    runs, finished = [], asyncio.Event()

    async def run(app, size, running):
        # An app is entered and left in one task, since it sets context variables.
        async with app.run_test(size=size, notifications=True) as pilot:
            running.set_result((pilot, contextvars.copy_context()))
            await finished.wait()
            # A real exit ends the handlers before it closes the screens. `run_test` does not.
            app.workers.cancel_all()

    async def connect_at_once():
        return core

    async def open_app(size=(120, 36), settings=None, connect=None, **launch):
        launch = Launch(**{"folder": str(project), "agent": "scripted", **launch})
        app = PeonApp(replace(config, **settings or {}), launch, connect or connect_at_once)
        running = asyncio.get_running_loop().create_future()
        runs.append(asyncio.create_task(run(app, size, running)))
        await asyncio.wait([running, runs[-1]], return_when=asyncio.FIRST_COMPLETED)
        pilot, context = running.result() if running.done() else runs[-1].result()
        for variable, value in context.items():
            variable.set(value)
        user = User(pilot)
        if connect is None:
            await user.until(lambda: app.ready.is_set() or app.return_value)
        return user

    yield open_app
    finished.set()
    for task in runs:
        await task
    faults = [each for each in caplog.get_records("call") if each.name == mishaps.log.name]
    assert not faults, "The app outlived a fault. Its traceback is in the captured log."
