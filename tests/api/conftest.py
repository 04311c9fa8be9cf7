"""One suite for the API. Each test runs on the local one, and again across a pair of pipes."""

import asyncio
import contextlib
import os

import pytest

from peon_tui.api.wire.client import connect
from peon_tui.api.wire.frames import open_pipes
from peon_tui.api.wire.server import serve
from peon_tui.domain.basics import new_id
from peon_tui.domain.messages import Prompt, ToolCall, ToolResult
from peon_tui.domain.provider_events import TurnComplete


async def pipe_ends():
    """The two ends of a link, each a reader and a writer."""
    (a_in, b_out), (b_in, a_out) = os.pipe(), os.pipe()
    return await open_pipes(a_in, a_out), await open_pipes(b_in, b_out)


@contextlib.asynccontextmanager
async def across_pipes(api):
    near, far = await pipe_ends()
    serving = asyncio.create_task(serve(api, *far))
    async with connect(*near) as connection:
        yield connection.api
    await serving


@pytest.fixture(params=["local", "pipe"])
async def api(request, core):
    if request.param == "local":
        yield core
    else:
        async with across_pipes(core) as remote:
            yield remote


@pytest.fixture
def start(api, project):
    """`await start()` begins a thread's first turn, and gives its id."""

    async def start(text="Fix it", **choices):
        setup = (await api.projects.new_setup(str(project), "scripted")).but(**choices)
        await api.turns.start(thread_id := new_id(), setup, Prompt(text=text))
        return thread_id

    return start


@pytest.fixture
def finished(api, adapter, start):
    """`await finished(...)` gives a thread whose turn had those events, and wrote those files."""

    async def finished(*events, files=(), **choices):
        turns = len(adapter.made("start_session"))
        thread_id = await start(**choices)
        [config] = await adapter.called("start_session", turns + 1)
        for name, content in dict(files).items():
            with open(path := os.path.join(config.cwd, name), "wb") as file:
                file.write(content)
            adapter.feed(thread_id, *edit_of(path))
        adapter.feed(thread_id, *events or [TurnComplete()])
        await api.turns.wait(thread_id)
        return thread_id

    return finished


def edit_of(path):
    shown = path.encode(errors="replace").decode()
    call = ToolCall(call_id=new_id(), name="Write", kind="edit", paths=(shown,))
    return call, ToolResult(call_id=call.call_id)
