import os
import shutil
import subprocess
import sys
import tempfile

import pytest

from peon_tui.ui.desktop import clipboard
from tests.ui.transcript.window import TranscriptApp

TEXT = "naïve\n日本語"


async def copy():
    app = TranscriptApp()
    await clipboard.copy(app, TEXT)
    assert app.clipboard == TEXT, "the terminal is always asked"
    return app.toasts


@pytest.fixture
def tmux(home, monkeypatch):
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    # A socket's path must be short.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:

        def tmux(*arguments):
            return subprocess.check_output(["tmux", "-S", f"{folder}/s", *arguments]).decode()

        tmux("-f", os.devnull, "new", "-d", "sleep 120")
        monkeypatch.setenv("TMUX", f"{folder}/s,0,0")
        yield tmux
        tmux("kill-server")


async def test_in_tmux_with_default_settings_the_text_reaches_its_buffer(tmux):
    assert await copy() == ["Copied 2 lines to tmux's buffer."]
    assert tmux("show-buffer") == TEXT


async def test_copied_is_not_claimed_when_nothing_confirms_it(home, tmp_path, monkeypatch):
    monkeypatch.setenv("TMUX", f"{tmp_path}/gone,0,0")
    monkeypatch.setenv("DISPLAY", ":none")
    (toast,) = await copy()
    assert toast.startswith("Asked the terminal to copy 2 lines.")


async def test_the_desktop_clipboard_is_used_unless_over_ssh(home, tmp_path, monkeypatch):
    program = tmp_path / ("pbcopy" if sys.platform == "darwin" else "xclip")
    program.write_text(f"#!/bin/sh\ncat > {tmp_path}/copied\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("DISPLAY", ":none")
    monkeypatch.setenv("SSH_CONNECTION", "remote")
    await copy()
    assert not (tmp_path / "copied").exists()
    monkeypatch.delenv("SSH_CONNECTION")
    assert await copy() == ["Copied 2 lines."]
    assert (tmp_path / "copied").read_text() == TEXT
