"""Opens a file at a line in the user's editor."""

import os
import shlex
from typing import Any

from textual.app import App

from peon_tui.api import Api
from peon_tui.domain.basics import PeonError
from peon_tui.domain.host_paths import on_host, split_host
from peon_tui.ui.desktop.external_editor import (
    JETBRAINS,
    VS_CODE,
    editor_command,
    programs_in,
    run_editor,
)
from peon_tui.ui.desktop.host_terminal import run_on_host

_LINE_FLAG = JETBRAINS | {"kate", "mate"}
_COLON = {"subl", "zed", "hx", "helix"}


def arguments_for(editor: str, path: str, line: int | None) -> list[str]:
    """Give a file and a line in the form that this editor takes, or else as `+LINE`."""
    if line is None:
        return [path]
    programs = programs_in(editor)
    if programs & _LINE_FLAG:
        return ["--line", str(line), path]
    if programs & VS_CODE:
        return ["--goto", f"{path}:{line}"]
    return [f"{path}:{line}"] if programs & _COLON else [f"+{line}", path]


async def open_file(app: App[Any], api: Api, path: str, line: int | None) -> None:
    """Open the file. Its path must be absolute, so that no name can pass for an option."""
    host, there = split_host(path)
    if host is None:
        await run_editor(app, *arguments_for(editor_command(), path, line))
        return
    # The editor is that of the user's login there. Most of those in a terminal take +LINE.
    script = f"${{VISUAL:-${{EDITOR:-vi}}}} {shlex.join(arguments_for('vi', there, line))}"
    if status := await run_on_host(app, api, on_host(host, os.path.dirname(there)), script):
        raise PeonError(f"The editor on {host} exited with status {status}. Set $EDITOR there.")
