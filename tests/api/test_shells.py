"""The user's commands and servers in a thread, with their ports and the project's teardown."""

import asyncio
import contextlib
import socket
import sys
from pathlib import Path

import pytest

from peon_tui.domain.basics import PeonError, Untrusted
from peon_tui.domain.commands import RecordShellRun
from peon_tui.domain.messages import Prompt
from peon_tui.domain.shell_runs import ShellRun
from peon_tui.domain.state import Setup
from peon_tui.orchestration.ports import free_ports
from tests.cli.conftest import is_gone


@pytest.fixture
def setup(project):
    return Setup(project=str(project), cwd=str(project), agent="scripted")


async def configure(api, project, **commands):
    (project / ".peon.toml").write_text("".join(f"{k} = '{v}'\n" for k, v in commands.items()))
    await api.projects.trust(str(project))


async def drain(stream):
    return [item async for item in stream]


async def test_a_command_streams_and_ends_with_its_status(api, setup):
    run, *output, status = await drain(api.shells.run("new", setup, "seq 99999; exit 3"))

    assert ("".join(output).split(), status) == (list(map(str, range(1, 100_000))), 3)
    assert (run.folder, run.server) == (setup.cwd, False)
    with pytest.raises(PeonError, match="moved or deleted"):
        await anext(api.shells.run("new", setup.but(cwd=f"{setup.cwd}/gone"), "true"))


async def test_a_command_joins_its_new_thread_and_ends_with_its_stream(api, core, setup):
    async with contextlib.aclosing(api.shells.run("new", setup, "echo $$; sleep 600")) as stream:
        run, pid = await anext(stream), int(await anext(stream))
        await api.turns.start("new", setup, Prompt(text="Go"))
        await core.engine.wait_until("new", lambda thread: thread.shell_runs == (run,))

    await core.engine.wait_until("new", lambda thread: not thread.shell_runs)
    assert is_gone(pid)


async def test_all_that_runs_for_a_worktree_gets_its_ports(api, adapter, project, finished, setup):
    log = project.parent / "ports"
    note = f"echo {{}} $PEON_PORT >> {log}".format
    await configure(api, project, **{n: note(n) for n in ("setup", "check", "run", "teardown")})
    thread = await api.threads.get(await finished(wants_worktree=True))
    await api.checks.run(thread.id)
    await drain(api.shells.run(thread.id, setup))
    place = await api.shells.workplace(thread.id, setup)
    await api.worktrees.remove(thread.id)

    port = thread.port
    assert log.read_text() == f"setup {port}\ncheck {port}\nrun {port}\nteardown {port}\n"
    assert tuple(place) == (thread.cwd, {"PEON_PORT": str(port)})
    assert adapter.made("start_session")[0][0].port == port
    assert (await api.threads.get(thread.id)).port is None


async def test_worktrees_made_at_once_get_different_ports(core, setup):
    for name in "abc":
        await core.turns.start(name, setup.but(wants_worktree=True), Prompt(text=name))
    threads = [await core.engine.wait_until(name, lambda t: t.port) for name in "abc"]

    ports = {port for thread in threads for port in range(thread.port, thread.port + 10)}
    assert len(ports - set(range(4000, 4010))) == 30


def test_ports_that_a_program_holds_are_skipped():
    taken = range(4000, 21_000)
    with socket.socket() as held:
        held.bind(("127.0.0.1", (first := free_ports(taken)) + 7))
        assert free_ports(taken) > first


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere, closed connections count as use.")
def test_a_server_that_is_restarted_gets_the_same_port():
    taken = range(4000, 23_000)
    address = ("127.0.0.1", first := free_ports(taken))
    with socket.create_server(address) as server, socket.create_connection(address):
        assert free_ports(taken) > first
        server.accept()[0].close()
    assert free_ports(taken) == first


async def test_a_server_is_listed_once_and_stopped_before_the_teardown(
    api, project, finished, setup
):
    serve = "echo $$ > ../pid; echo at http://127.0.0.1:5173/app; sleep 600"
    await configure(api, project, run=serve, teardown="kill -0 $(cat ../pid) || exit 7")
    thread_id = await finished(wants_worktree=True)
    stream = api.shells.run(thread_id, setup)
    await anext(stream)
    assert (await anext(stream)).url == "http://localhost:5173/app"
    rest = asyncio.ensure_future(drain(stream))

    [task] = await api.tasks.running(thread_id)
    assert (task.kind, task.url) == ("server", "http://localhost:5173/app")
    with pytest.raises(PeonError, match="running already"):
        await anext(api.shells.run(thread_id, setup))
    folder = Path((await api.threads.get(thread_id)).cwd)
    await api.worktrees.remove(thread_id)

    assert await rest == ["at http://127.0.0.1:5173/app\n"]
    said = [entry.message.text for entry in await api.transcripts.entries(thread_id)]
    assert any(text.startswith("The teardown failed with status 7") for text in said)
    assert (folder.exists(), await api.tasks.running(thread_id)) == (False, [])


async def test_commands_that_are_not_trusted_do_not_run(core, project, setup):
    await core.turns.start("t", setup.but(wants_worktree=True), Prompt(text="Go"))
    await core.engine.wait_until("t", lambda thread: thread.port)
    await core.turns.stop("t")
    ran = project / "ran"
    (project / ".peon.toml").write_text(f"run = 'touch {ran}'\nteardown = 'touch {ran}'")

    with pytest.raises(Untrusted):
        await anext(core.shells.run("t", setup))
    await core.worktrees.remove("t")

    said = [entry.message.text for entry in await core.transcripts.entries("t")]
    assert any("teardown was not run" in text for text in said)
    assert not ran.exists()


async def test_a_command_whose_peon_has_died_leaves_the_list(core, setup):
    await core.turns.start("t", setup, Prompt(text="Go"))
    async with contextlib.aclosing(core.shells.run("t", setup, "sleep 600")) as stream:
        alive = await anext(stream)
        dead = ShellRun(id="dead", command="serve", folder=setup.cwd, started_at=0)
        await core.engine.dispatch(RecordShellRun(thread_id="t", run=dead))

        thread = await core.engine.wait_until("t", lambda thread: dead not in thread.shell_runs)
        assert (thread.shell_runs, bool(thread.turn)) == ((alive,), True)


async def test_run_does_not_take_a_sandboxed_threads_code_outside(core, project, setup):
    await configure(core, project, run="./serve")
    with pytest.raises(PeonError, match=r"outside the sandbox, type: !\./serve"):
        await anext(core.shells.run("new", setup.but(mode="sandbox")))
