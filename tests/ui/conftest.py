import asyncio
import contextvars
from dataclasses import replace

import pytest

from peon_tui.ui import error_reporting
from peon_tui.ui.actions import cooldown, runner
from peon_tui.ui.app import PeonApp
from peon_tui.ui.launch import Launch
from peon_tui.ui.pane import view
from tests.ui.headless import run_app
from tests.ui.threads import Threads
from tests.ui.user import User

NEVER = 3600
"""Seconds that no test lasts."""


class Clock:
    """Stands in for the `time` module, so that a pause between keys is the test's to make."""

    now = 0.0

    def monotonic(self):
        return self.now


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """No wait of the app's runs out by itself, so a slow machine sees what a quick one does."""
    monkeypatch.setattr(cooldown, "time", clock := Clock())
    monkeypatch.setattr(runner, "LONGEST_HOLD_SECONDS", NEVER)
    monkeypatch.setattr(view, "MODE_PAUSE_SECONDS", NEVER)
    monkeypatch.setattr(PeonApp, "NOTIFICATION_TIMEOUT", NEVER)
    return clock


@pytest.fixture
async def open_app(core, config, project, caplog):
    """`user = await open_app(...)`, with fields of `Launch`. The app ends with the test."""
    runs, finished = [], asyncio.Event()

    async def run(app, size, running):
        # An app is entered and left in one task, since it sets context variables.
        async with run_app(app, size) as pilot:
            running.set_result((pilot, contextvars.copy_context()))
            await finished.wait()

    async def connect_at_once():
        return core

    async def open_app(size=(120, 36), settings=None, connect=None, load_rest=list, **launch):
        launch = Launch(**{"folder": str(project), "agent": "scripted", **launch})
        settings = replace(config, **settings or {})
        app = PeonApp(settings, launch, connect or connect_at_once, load_rest=load_rest)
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
    faults = [each for each in caplog.get_records("call") if each.name == error_reporting.log.name]
    assert not faults, "The app outlived a fault. Its traceback is in the captured log."


@pytest.fixture
def threads(core, adapter, project):
    return Threads(core, adapter, project)
