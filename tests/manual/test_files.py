"""The settings and programs that the manual has its reader write."""

import json
import subprocess
import sys
import threading
import tomllib
from dataclasses import fields
from http.server import BaseHTTPRequestHandler, HTTPServer

from peon_tui.config import Paths, ProjectConfig, load_config, load_project_config
from peon_tui.ui.actions.keymap import Keymap
from tests.manual import shell
from tests.manual.pages import example, examples, runs

NOTICE = {"event": "finished", "title": "-é $(id)", "project": "/p", "host": "box"}


@runs(*examples(language="toml"))
def test_settings_are_accepted(example, tmp_path):
    (file := tmp_path / ".peon.toml").write_text(example.text, encoding="utf-8")
    if {field.name for field in fields(ProjectConfig)} & set(tomllib.loads(example.text)):
        load_project_config(tmp_path)
    else:
        Keymap.of(load_config(Paths(file, tmp_path)))


@runs(example("folders", "$PEON_PORT"))
def test_a_server_gets_its_port_and_is_torn_down(newcomer, example):
    newcomer.repo.commit({".peon.toml": example.text})
    for name in ("npm", "docker"):
        shell.write_program(newcomer.programs / name, "sh", "-c", 'echo "$0 $*" >> ~/ran', name)

    newcomer.run("peon trust; peon run --worktree Fix; peon exec ID; peon merge ID")

    server, teardown = (newcomer.home / "ran").read_text().splitlines()
    assert int(server.removeprefix("npm run dev -- --port ")) > 4000
    assert teardown == "docker compose down"


@runs(example("serve", "import connect"))
def test_a_client_of_peon_serve(reader, example):
    reader.repo.write({"client.py": example.text})
    shell.write_program(reader.programs / "python", sys.executable)
    reader.run("peon run Fix")
    assert (reader.home / "thread").read_text() in reader.run("python client.py")


def notify(example, *arguments, **env):
    command = [sys.executable, "-c", example.text, *arguments]
    subprocess.run(command, input=json.dumps(NOTICE).encode(), check=True, env=env)


@runs(example("notify", "urllib"))
def test_the_recipe_for_ntfy(example):
    received = []

    class Ntfy(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            received.append((self.path, self.headers["Title"], body))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Ntfy) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        notify(example, f"http://127.0.0.1:{server.server_port}/topic")
    assert received == [("/topic", "peon: finished", "-é $(id)")]


@runs(example("notify", "notify-send"))
def test_the_recipe_for_the_desktop(example, tmp_path):
    for name in ("notify-send", "osascript"):
        (tmp_path / name).write_text(f"#!/bin/sh\nprintf '%s\\n' \"$@\" > {tmp_path}/arguments")
        (tmp_path / name).chmod(0o755)
    notify(example, PATH=str(tmp_path), PYTHONUTF8="1")
    arguments = (tmp_path / "arguments").read_text().splitlines()
    assert arguments[-3:] == ["--", "peon: finished", "-é $(id)"]
