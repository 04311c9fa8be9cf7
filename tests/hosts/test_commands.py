"""The real command with --host, and the programs that carry a link."""

import asyncio
import json
import os
import shutil
import subprocess
from argparse import Namespace
from contextvars import copy_context
from dataclasses import replace
from unittest.mock import AsyncMock

import pytest

from peon_tui import __version__
from peon_tui.cli import backlog, progress, unattended
from peon_tui.cli.commands import run
from peon_tui.cli.hints import choose_host, with_host
from peon_tui.config import ConfigError, HostTable, Paths, load_config
from peon_tui.domain.basics import Disconnected, PeonError
from peon_tui.domain.events import MessageChunkReceived
from peon_tui.domain.messages import Prompt
from peon_tui.hosts import install, ssh
from peon_tui.hosts.connection import open_connection
from peon_tui.hosts.program import start_program
from peon_tui.wiring.hosts import open_host
from tests.cli.conftest import PEON, Peon
from tests.driving import start_thread
from tests.hosts.conftest import HOSTS
from tests.hosts.relay import until


def configure(text):
    with Paths.of_user().config_file.open("a") as file:
        file.write(text)


def test_a_turn_runs_in_the_hosts_store_and_status_names_the_host(project, tmp_path):
    command = json.dumps(["env", f"XDG_DATA_HOME={tmp_path / 'far'}", *PEON, "serve"])
    configure(f'[hosts.box]\ncommand = {command}\n[hosts.gone]\ncommand = ["false"]\n')
    peon = Peon(project)
    assert f"peon trust --host box {project}" in peon("run", "--host", "box", "say Hi").stderr
    assert peon("trust", "--host", "box").stdout == f"Trusted {project}\n"

    assert peon("run", "--host", "box", "say Hello").stdout == "Hello\n"

    done = peon("status", "--json")
    assert [(row["host"], row["project"]) for row in json.loads(done.stdout)] == [
        ("box", str(project))
    ]
    assert "The threads on gone are left out" in done.stderr


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo Banner; echo 'No route\033[2J' >&2; exit 255", "^No route"),
        ("""echo '{"peon":"0.0.1"}'; cat""", f"It has peon 0.0.1, not {__version__}. `peon doctor"),
        ("echo 'peon: serve is not a folder.' >&2; exit 2", "It has peon 0.1.0, not"),
        ("echo 'No such container: dev'; exit 1", "^No such container: dev$"),
        ("no-such-peon serve", "peon was not found there"),
        ("yes 2>/dev/null", "more than a message may hold"),
    ],
)
async def test_a_link_that_cannot_be_made_says_why_in_one_line(home, script, cause):
    with pytest.raises(Disconnected, match=cause) as failure:
        async with open_connection(HostTable("box", command=("sh", "-c", script)), may_ask=False):
            pass

    assert str(failure.value).isprintable()


async def test_an_agent_cannot_pass_for_the_user_on_a_host(home, monkeypatch):
    configure('[hosts.box]\ncommand = ["false"]\n')
    monkeypatch.setenv("PEON_THREAD", "abc")
    with pytest.raises(ConfigError, match="An agent cannot"):
        async with open_host(load_config(Paths.of_user()), "box"):
            pass


@pytest.mark.parametrize("login", list(filter(None, map(shutil.which, ["sh", "zsh", "fish"]))))
def test_a_folders_name_is_only_a_name_to_the_hosts_shell(home, tmp_path, monkeypatch, login):
    (folder := tmp_path / "it's $(touch run) `touch run` \\").mkdir()
    (shell := tmp_path / "shell").write_text(f'#!/bin/sh\nshift 2; exec {login} "$@"\n')
    shell.chmod(0o755)
    monkeypatch.setenv("SHELL", str(shell))
    *_, line = ssh.terminal_command(
        HostTable("box", ssh="box"), str(folder), 'echo "a\'b" $P > out', {"P": "1"}
    )

    subprocess.run([login, "-c", line], cwd=tmp_path, check=True)

    assert (folder / "out").read_text() == "a'b 1\n"
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ("[hosts.box]", "needs either"),
        ('[hosts.box]\nssh = "a"\ncommand = ["b"]', "not both"),
        ('[hosts.box]\nssh = "-oProxyCommand=x"', "Put options in"),
        ('[hosts.box]\nssh = ""', "must be like"),
        ('[hosts.box]\nssh = "me@box:2222"', "ssh://me@box:2222"),
        ("[hosts.box]\ncommand = []", "list of words"),
        ('[hosts.box]\nsh = "a"', "Did you mean ssh"),
        ('[hosts."a:b"]\nssh = "a"', "is not a name"),
        ('[hosts]\nbox = "a"', "must be a table"),
    ],
)
def test_a_mistake_in_a_hosts_table_is_named(home, table, complaint):
    configure(table)
    with pytest.raises(ConfigError, match=complaint):
        load_config(Paths.of_user())


async def test_a_program_that_floods_its_errors_is_heard_only_at_the_end(home):
    script = "printf %01000000d 0 >&2; echo Last >&2; exit 1"
    async with start_program(["sh", "-c", script], may_ask=False) as program:
        await program.process.wait()

        await until(lambda: program.errors.endswith(b"Last\n"))

        assert len(program.errors) <= 2_000


@pytest.mark.parametrize(
    "way",
    [
        {"ssh": "box"},
        {"command": ("ssh", "box", "/opt/peon", "serve")},
        {"command": ("env", "A=1", "peon", "serve")},
    ],
)
def test_the_install_command_takes_this_peon_to_the_hosts_uv(home, tmp_path, monkeypatch, way):
    (wheel := tmp_path / "my peon.whl").write_text("The wheel")
    monkeypatch.setattr(install, "_source", wheel.as_uri)
    (folder := home / ".local/bin").mkdir(parents=True)
    for name, script in {"uv": 'echo "$1 $2"; cat "$4"', "ssh": 'shift; exec sh -c "$*"'}.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    env = os.environ | {"PATH": f"{folder}:{os.defpath}", "TMPDIR": str(tmp_path)}

    command = install.install_command(HostTable("box", **way))

    assert subprocess.check_output(command, shell=True, env=env) == b"tool install\nThe wheel"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Next: peon wait a && peon pr a", "Next: peon wait --host box a && peon pr --host box a"),
        ("`peon threads` lists them.", "`peon threads --host box` lists them."),
        ("`peon doctor --host box` says how.", None),
        ("Run `peon login claude` there.", None),
        ("Failed: peon needs git. See `peon --help` or `peon serve`.", None),
    ],
)
def test_a_suggested_command_names_the_chosen_host(text, expected):
    (context := copy_context()).run(
        choose_host, "box", ["wait", "pr", "threads", "doctor", "login"]
    )

    assert context.run(with_host, text) == (expected or text)
    assert with_host(text) == text


async def test_a_command_hears_its_hosts_commits_as_a_loop_needs(config, relay, far, site):
    async with open_host(replace(config, hosts=HOSTS), "box") as host:
        host.api.events.subscribe((heard := []).append)
        thread_id = await start_thread(far, site, "Go")
        await host.api.threads.rename(thread_id, "Renamed")

        assert heard[-1].thread.title == "Renamed"


async def follow_loop(host, thread_id, monkeypatch):
    """Begin to follow a thread's work. Give the task, and what a signal would call."""
    stops = []
    monkeypatch.setattr(unattended, "on_signals", stops.append)
    monkeypatch.setattr(asyncio.get_running_loop(), "add_signal_handler", lambda *_: None)
    args = Namespace(host="box", json=True, timeout=None)
    work = asyncio.create_task(unattended.follow_work(host.api, thread_id, AsyncMock(), args))
    await until(lambda: stops)
    return work, stops[0]


async def test_a_loop_that_is_stopped_does_not_wait_for_a_host_that_is_away(
    config, relay, far, site, monkeypatch
):
    thread_id = await start_thread(far, site, "Go")
    async with open_host(replace(config, hosts=HOSTS), "box") as host:
        work, stop = await follow_loop(host, thread_id, monkeypatch)
        await host.api.threads.rename(thread_id, "Renamed")
        relay.cut("No route to host")
        await until(lambda: host.state.link == "unreachable")

        stop()

        with pytest.raises(Disconnected, match="box is unreachable"):
            await work


async def test_a_loop_gives_up_on_a_host_that_outruns_its_output(
    config, relay, far, site, monkeypatch
):
    thread_id = await start_thread(far, site, "Go")
    monkeypatch.setattr(backlog, "MAX_BACKLOG_BYTES", 200)
    async with open_host(replace(config, hosts=HOSTS), "box") as host:
        work, _ = await follow_loop(host, thread_id, monkeypatch)

        await host.api.threads.rename(thread_id, "Renamed")

        with pytest.raises(PeonError, match="ahead of this output"):
            await work


async def test_a_run_exits_with_1_when_its_host_outruns_it_and_the_turn_goes_on(
    config, relay, far, site, monkeypatch, capsys
):
    monkeypatch.setattr(backlog, "MAX_BACKLOG_BYTES", 100)
    monkeypatch.setattr(run, "on_signals", lambda _: None)
    monkeypatch.setattr(asyncio.get_running_loop(), "add_signal_handler", lambda *_: None)
    async with open_host(replace(config, hosts=HOSTS), "box") as host:
        args = Namespace(host="box", json=True, timeout=None, detach=False)
        follower = run._TurnFollower(host.api, "abc", Prompt(text="Go"), args)

        assert await follower.follow(await far.projects.new_setup(str(site))) == 1

    assert "ahead of this output" in capsys.readouterr().err
    assert (await far.threads.get("abc")).busy


async def test_only_what_a_host_leaves_unprinted_is_limited(monkeypatch):
    monkeypatch.setattr(backlog, "MAX_BACKLOG_BYTES", 2_500)
    here, there, text = backlog.Backlog(None, len), backlog.Backlog("box", len), "x" * 1_000
    for _ in range(5):
        there.put(text)
        assert await there.get() == text

    for _ in range(5):
        here.put(text)
        there.put(text)

    assert [await here.get() for _ in range(5)] == [text] * 5
    assert [await there.get() for _ in range(2)] == [text] * 2
    with pytest.raises(PeonError, match="box is over"):
        await there.get()
    assert there.empty()


def test_a_printer_forgets_the_oldest_messages(monkeypatch, capsys):
    monkeypatch.setattr(progress, "MOST_REMEMBERED", 2)
    printer = progress.TurnPrinter()

    for index in (1, 2, 3, 3):
        printer.show(MessageChunkReceived.model_construct(index=index, offset=0, text=str(index)))

    assert capsys.readouterr().out.split() == ["1", "2", "3"]
    assert list(printer._printed) == [2, 3]
