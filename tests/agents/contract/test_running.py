"""What Claude Code and Codex have running beside a reply: commands, subagents and MCP servers."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.agents.stub import Call, Delegate, Gate, Read, Say

pytestmark = pytest.mark.parametrize("agent", ["claude", "codex"])


def in_background(agent, command):
    if agent == "claude":
        return Call("Bash", {"command": command, "run_in_background": True})
    return Call("exec_command", {"cmd": command, "yield_time_ms": 250})


async def test_one_background_command_is_stopped_and_the_other_goes_on(peon, model, sandbox):
    model.script(*(in_background(peon.agent, f"sleep {n}") for n in (301, 302)), Say("Started."))
    await peon.turn("Start both", mode="full")
    tasks = peon.core.tasks
    first, second = await tasks.running(peon.thread.id)
    assert (first.text, first.kind) == ("sleep 301", "command")
    await peon.until(lambda: sandbox.is_running("sleep 301") and sandbox.is_running("sleep 302"))

    await tasks.stop(peon.thread.id, first.id)

    assert await tasks.running(peon.thread.id) == [second]
    await peon.until(lambda: not sandbox.is_running("sleep 301"))
    assert sandbox.is_running("sleep 302")
    await tasks.stop(peon.thread.id, second.id)
    await peon.finish()


async def test_a_subagents_progress_shows_and_it_can_be_stopped_alone(peon, model):
    gate = Gate()
    model.script(Delegate("Study the notes"), Say("It is on its way."))
    model.script(Read("notes.txt"), Say("Thinking ", gate), when="Study the notes")
    await peon.send("Get help", mode="full")
    await peon.during_turn(
        lambda: gate.reached and any(s.tokens for s in peon.thread.turn.subagents)
    )
    [task] = await peon.core.tasks.running(peon.thread.id)
    assert (task.kind, task.progress.steps) == ("subagent", 1)
    assert "notes.txt" in task.progress.doing

    await peon.core.tasks.stop(peon.thread.id, task.id)

    await peon.finish("completed")
    gate.open()


class _WantsLogin(BaseHTTPRequestHandler):
    """An MCP server that refuses all who have not signed in, and says where to do that."""

    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path == "/register":
            return self._send(201, {"client_id": "stub", "redirect_uris": [f"{self._origin}/back"]})
        return self._send(401, {})

    def do_GET(self):
        origin = self._origin
        if "oauth-protected-resource" in self.path:
            return self._send(200, {"resource": f"{origin}/mcp", "authorization_servers": [origin]})
        if "oauth-authorization-server" not in self.path:
            return self._send(401, {})
        ends = {"authorization": "authorize", "token": "token", "registration": "register"}
        about = {f"{name}_endpoint": f"{origin}/{path}" for name, path in ends.items()}
        about |= {
            "response_types_supported": ["code"],
            "code_challenge_methods_supported": ["S256"],
        }
        return self._send(200, {"issuer": origin, **about})

    @property
    def _origin(self):
        return f"http://127.0.0.1:{self.server.server_port}"

    def _send(self, status, value):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        metadata = f"{self._origin}/.well-known/oauth-protected-resource"
        self.send_header("WWW-Authenticate", f'Bearer resource_metadata="{metadata}"')
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, format, *arguments):
        pass


@pytest.fixture
def servers(sandbox):
    oracle = str(Path(__file__).with_name("mcp_server.py"))
    with ThreadingHTTPServer(("127.0.0.1", 0), _WantsLogin) as locked:
        threading.Thread(target=locked.serve_forever, args=[0.05], daemon=True).start()
        url = f"http://127.0.0.1:{locked.server_port}/mcp"
        counted = [
            "-c",
            'echo >> "$0"; sleep 1; exec "$@"',
            str(sandbox.root / "starts"),
            sys.executable,
        ]
        listed = {"oracle": {"command": "sh", "args": [*counted, oracle]}}
        listed |= {"broken": {"command": "false"}, "locked": {"type": "http", "url": url}}
        (sandbox.home / ".claude.json").write_text(json.dumps({"mcpServers": listed}))
        tables = "".join(
            f"\n[mcp_servers.{name}]\n"
            + "".join(f"{key} = {json.dumps(row[key])}\n" for key in row if key != "type")
            for name, row in listed.items()
        )
        sandbox.configure(".codex/config.toml", sandbox.settings[".codex/config.toml"] + tables)
        yield
        locked.shutdown()


async def test_each_mcp_servers_state_is_listed_with_the_way_to_sign_in(servers, peon, sandbox):
    profile = await peon.profile(
        lambda p: p.mcp_servers and all(server.state != "starting" for server in p.mcp_servers)
    )

    assert {s.name: (s.state, s.tools or 0, s.sign_in) for s in profile.mcp_servers} == {
        "oracle": ("connected", 1, ""),
        "broken": ("failed", 0, ""),
        "locked": ("needs_login", 0, f"{peon.agent} mcp login locked"),
    }
    assert (sandbox.root / "starts").read_text() == "\n", "Listing started the server again"
    before = peon.agent_process()
    await peon.core.agents.restart(peon.thread.id, peon.thread)
    assert not before.is_running()
    await peon.turn("say Hello")
