"""Runs the user's own editor, on a draft or on a file."""

import asyncio
import os
import re
import tempfile
from pathlib import Path
from typing import Any

from textual.app import App

from peon_tui.domain.basics import PeonError
from peon_tui.ui.terminal.driver import release_terminal

VS_CODE = {"code", "code-insiders", "codium", "cursor", "windsurf"}
JETBRAINS = {"idea", "pycharm", "webstorm", "goland", "clion", "rubymine", "phpstorm", "rustrover"}
_WITH_WINDOW = VS_CODE | JETBRAINS | {"subl", "zed", "mate"}
"""These return at once, unless they are given `--wait`."""
_WAIT_OPTION = re.compile(r"\s+(--wait|-w)(?=\s|$)")


def editor_command() -> str:
    """Return the editor as shell words, the way git reads these variables: `code --wait`."""
    return os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"


def programs_in(editor: str) -> set[str]:
    """List the words of an editor's command that may name the program."""
    return {Path(word.strip("'\"")).name for word in editor.split()}


def with_waiting(editor: str, *, wait: bool) -> str:
    """Have an editor with a window of its own wait until the file is closed, or return at once."""
    if programs_in(editor).isdisjoint(_WITH_WINDOW):
        return editor
    return _WAIT_OPTION.sub("", editor) + " --wait" * wait


async def run_editor(
    app: App[Any], *arguments: str, folder: str | None = None, wait: bool = False
) -> None:
    """Run the editor. `wait` is for a file that peon reads afterwards."""
    editor = with_waiting(editor_command(), wait=wait)
    async with release_terminal(app):
        script = f'{editor} "$@"'
        process = await asyncio.create_subprocess_exec(
            "/bin/sh", "-c", script, "sh", *arguments, cwd=folder
        )
        status = await process.wait()
    if status == 127:
        raise PeonError(f"The editor `{editor}` was not found. Set $VISUAL or $EDITOR.")
    if status:
        raise PeonError(f"The editor `{editor}` exited with status {status}.")


async def edit_text(app: App[Any], text: str) -> str:
    try:
        with tempfile.TemporaryDirectory(prefix="peon-") as folder:
            file = Path(folder, "prompt.md")
            # Editors end a file with a line break, so the text gets one on the way in as well.
            file.write_text(f"{text}\n", encoding="utf-8")
            await run_editor(app, str(file), wait=True)
            return file.read_text(encoding="utf-8-sig", errors="replace").removesuffix("\n")
    except OSError as error:
        raise PeonError(f"The draft could not be edited outside peon: {error}") from error
