"""The real peon at both ends of a real ssh, with Claude Code at the far one."""

import asyncio
import json
import os
import subprocess
from unittest import mock
from urllib.parse import urlsplit

import psutil
import pytest

from peon_tui.config import HostTable
from peon_tui.domain.basics import PeonError
from peon_tui.hosts.connection import open_connection
from peon_tui.hosts.forwarding import Forwards
from peon_tui.hosts.program import start_program
from peon_tui.hosts.ssh import serve_command
from tests.agents.sandbox import Sandbox
from tests.agents.sshd import PASSPHRASE, put_on_path, running_sshd
from tests.agents.stub import Say, Write
from tests.cli.terminal import Terminal
from tests.hosts.relay import until


@pytest.fixture
def near(sandbox, model, tmp_path):
    """This machine. `sandbox` is the host, where only a noisy login puts peon on PATH."""
    near = Sandbox(tmp_path / "near", model.url)
    near.configure(".config/peon/config.toml", '[hosts.box]\nssh = "box"\n')
    sandbox.configure(".profile", f"echo Welcome; echo Mind the gap >&2; cat; PATH={sandbox.bin}\n")
    with running_sshd(tmp_path / "sshd", sandbox.env | {"PATH": "/usr/bin:/bin"}) as ssh:
        put_on_path(ssh, near.bin)
        with mock.patch.dict(os.environ, near.env, clear=True):
            yield near


def peon(near, *arguments):
    streams = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    return subprocess.run(["peon", *map(str, arguments)], cwd=near.project, **streams)


def servers(sandbox):
    """Whatever runs with the host's HOME."""
    processes = psutil.process_iter(["environ"])
    return [p for p in processes if (p.info["environ"] or {}).get("HOME") == str(sandbox.home)]


def test_a_window_runs_claude_on_the_host_through_a_cut_link(near, sandbox, model):
    near.configure(".config/peon/config.toml", '[hosts.box]\nssh = "locked"\n')
    model.script(Write("made.txt", "there\n"), Say("It is written."))
    command = ["peon", "--host", "box", "--agent", "claude", str(sandbox.project)]
    with Terminal(command, near.project, size=(120, 30)) as terminal:
        terminal.until("continue connecting")
        terminal.type("yes\r")
        terminal.until("Enter passphrase")
        terminal.type(f"{PASSPHRASE}\r")
        terminal.until("project@box")
        on_host(sandbox, "trust")
        terminal.type("Write it\r")
        terminal.until("made.txt")
        terminal.until("allow")

        children = psutil.Process(terminal.process.pid).children(recursive=True)
        [ssh] = [child for child in children if child.name() == "ssh"]
        ssh.kill()
        terminal.until("Permission denied")
        [thread] = json.loads(on_host(sandbox, "threads", "--json"))
        on_host(sandbox, "approve", thread["id"])
        on_host(sandbox, "wait", thread["id"])
        terminal.type("/connect\r")
        terminal.until(lambda: terminal.output.count(b"Enter passphrase") == 2)
        terminal.type(f"{PASSPHRASE}\r")
        terminal.until("It is written.")
        terminal.type("/quit\r")
        assert terminal.exit_status() == 0
        terminal.until(lambda: not servers(sandbox))

    assert (sandbox.project / "made.txt").read_text() == "there\n"
    assert json.loads(peon(near, "threads", "--json").stdout) == []


def on_host(sandbox, *arguments):
    command = [sandbox.bin / "peon", *arguments]
    return subprocess.check_output(command, cwd=sandbox.project, env=sandbox.env)


def test_doctor_says_how_to_install_peon_where_it_is_missing(near, sandbox):
    (sandbox.bin / "peon").unlink()

    done = peon(near, "doctor", "--host", "box")

    assert done.returncode == 1
    assert "peon was not found there" in done.stdout
    assert "ssh box" in done.stdout
    assert "uv tool install" in done.stdout


async def test_a_servers_port_is_forwarded_until_the_window_closes(near):
    def greet(reader, writer):
        writer.write(b"Hello")
        writer.close()

    forwards, box = Forwards(), HostTable("box", ssh="box")
    async with await asyncio.start_server(greet, "127.0.0.1", 0) as server:
        there = f"http://localhost:{server.sockets[0].getsockname()[1]}/shop"
        here = urlsplit(await forwards.forward(box, there))
        reader, writer = await asyncio.open_connection(here.hostname, here.port)
        assert (await reader.read(), here.path) == (b"Hello", "/shop")
        writer.close()
        assert await forwards.forward(box, there) == here.geturl()
        with pytest.raises(PeonError, match="not a web address"):
            await forwards.forward(box, "file://localhost:1/etc/passwd")
        await forwards.close()

    with pytest.raises(ConnectionRefusedError):
        await asyncio.open_connection(here.hostname, here.port)


async def test_no_port_from_the_users_ssh_settings_is_opened(near, tmp_path):
    with (tmp_path / "sshd" / "ssh_config").open("a") as settings:
        settings.write(f"LocalForward {tmp_path}/l 127.0.0.1:4000\n")
        settings.write(f"RemoteForward {tmp_path}/r 127.0.0.1:4000\n")
        settings.write("ControlMaster auto\nControlPersist 5\n")
    forwards = Forwards()
    try:
        here = urlsplit(
            await forwards.forward(HostTable("box", ssh="box"), "http://localhost:4000")
        )

        assert here.port in {each.laddr.port for each in psutil.net_connections("tcp4")}
        assert not (tmp_path / "l").exists()
        assert not (tmp_path / "r").exists()
    finally:
        await forwards.close()


async def test_a_link_is_no_master_for_the_users_other_sessions_to_die_with(near, tmp_path):
    with (tmp_path / "sshd" / "ssh_config").open("a") as settings:
        settings.write(f"ControlMaster auto\nControlPath {tmp_path}/c\n")

    async with open_connection(HostTable("box", ssh="box"), may_ask=False):
        assert not (tmp_path / "c").exists()


async def test_a_jump_that_hangs_ends_with_its_attempt(near, tmp_path):
    with (tmp_path / "sshd" / "ssh_config").open("a") as settings:
        settings.write(f"ProxyCommand {near.bin}/sleep 987\n")
    command = serve_command(HostTable("box", ssh="box"), may_ask=False)

    async with start_program(command, may_ask=False) as program:
        await until(children := psutil.Process(program.process.pid).children)
        [jump] = children()

    await until(lambda: not any(p.pid == jump.pid for p in servers(near)))


def test_a_shell_and_an_editor_open_in_the_threads_folder_there(near, sandbox):
    sandbox.configure(".profile", f"PATH={sandbox.bin}; export EDITOR='tee edited </dev/null'\n")
    command = ["peon", "--host", "box", "--agent", "claude", str(sandbox.project)]
    with Terminal(command, near.project) as terminal:
        terminal.until("Ask claude")
        terminal.type("/shell echo $HOME > home\r")
        terminal.until("Press Enter to return")
        terminal.type("\r")
        terminal.until("Ask claude")
        terminal.type("/open notes.txt\r")
        terminal.until((sandbox.project / "edited").exists)

    assert (sandbox.project / "home").read_text() == f"{sandbox.home}\n"
