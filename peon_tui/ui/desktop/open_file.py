"""Opens a file at a line in the user's editor."""

from pathlib import Path
from typing import Any

from textual.app import App

from peon_tui.ui.desktop.external_editor import editor_command, run_editor

_GOTO_FLAG = {"code", "code-insiders", "codium", "cursor", "windsurf"}
_COLON = {"subl", "zed", "hx", "helix"}


def arguments_for(editor: str, path: str, line: int | None) -> list[str]:
    """Give a file and a line in the form that this editor takes, or else as `+LINE`."""
    if line is None:
        return [path]
    programs = {Path(word.strip("'\"")).name for word in editor.split()}
    if programs & _GOTO_FLAG:
        return ["--goto", f"{path}:{line}"]
    return [f"{path}:{line}"] if programs & _COLON else [f"+{line}", path]


async def open_file(app: App[Any], path: str, line: int | None) -> None:
    """Open the file. Its path must be absolute, so that no name can pass for an option."""
    await run_editor(app, *arguments_for(editor_command(), path, line))
