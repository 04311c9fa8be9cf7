"""The real `peon serve`, with the scripted agent."""

import asyncio
import signal
import socket
import subprocess

import pytest

from peon_tui.api.wire.client import connect
from peon_tui.domain.basics import PeonError, new_id
from peon_tui.domain.messages import Prompt
from tests.cli.conftest import PEON
from tests.driving import at_rest, said


async def start_server():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return await asyncio.create_subprocess_exec(*PEON, "serve", **pipes)


async def start_turn(api, project, text):
    setup = (await api.projects.new_setup(str(project))).but(mode="full")
    events = api.turns.run(thread_id := new_id(), Prompt(text=text), setup)
    async for event in events:
        if event.type == "MessageAppended":
            await events.aclose()
    return thread_id


async def test_turns_go_on_when_the_pipe_closes(core, project):
    server = await start_server()
    async with connect(server.stdout, server.stdin) as (api, _):
        script = "run until test -e go; do sleep 0.05; done; echo $PEON_THREAD > id && say Finished"
        thread_id = await start_turn(api, project, script)
        with pytest.raises(PeonError, match="needs a terminal"):
            await api.agent_apps.open(thread_id)

    try:
        assert await server.wait() == 0
    finally:
        (project / "go").touch()
    assert (await at_rest(core, thread_id)).outcome == "completed"
    assert await said(core, thread_id) == ["Finished"]
    assert (project / "id").read_text().strip() == thread_id


async def test_over_one_socket_it_serves_until_sigterm_stops_its_turns(core, project):
    near, far = socket.socketpair()
    with far:
        server = await asyncio.create_subprocess_exec(*PEON, "serve", stdin=far, stdout=far)
    async with connect(*await asyncio.open_connection(sock=near)) as (api, lost):
        thread_id = await start_turn(api, project, "run sleep 600")
        server.send_signal(signal.SIGTERM)

        assert "closed" in await lost
    assert await server.wait() == 0
    assert (await at_rest(core, thread_id)).outcome == "interrupted"


def test_without_pipes_it_says_what_it_is_for(config):
    done = subprocess.run([*PEON, "serve"], stdin=subprocess.DEVNULL, capture_output=True)

    assert (done.returncode, done.stdout) == (2, b"")
    assert b"for another peon to start" in done.stderr
