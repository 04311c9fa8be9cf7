"""Copies text, and tells the user only what is known to have happened.

The terminal is always asked (OSC 52), which is all that works over SSH. But it never answers, and
may refuse, so only a program's success counts as "Copied".
"""

import asyncio
import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from textual.app import App

from peon_tui.domain.safe_text import pluralise

TIMEOUT_SECONDS = 2
TMUX = ("tmux", "load-buffer", "-w", "-")


async def copy(app: App[Any], text: str) -> None:
    data = text.encode(errors="replace")
    app.copy_to_clipboard(data.decode())
    lines = text.strip("\n").count("\n") + 1
    what = pluralise(lines, "line") if lines > 1 else pluralise(len(text), "character")
    app.notify(await asyncio.to_thread(_copy_by_program, data, what), markup=False, timeout=2)


def has_desktop() -> bool:
    """Say whether programs started here appear before the user."""
    if "SSH_CONNECTION" in os.environ:
        return False
    return sys.platform == "darwin" or any(
        map(os.environ.get, ["WAYLAND_DISPLAY", "DISPLAY", "WSL_DISTRO_NAME"])
    )


def _copy_by_program(data: bytes, what: str) -> str:
    # By default tmux ignores OSC 52 from its programs.
    in_tmux = "TMUX" in os.environ and _feed(TMUX, data)
    if has_desktop() and any(_feed(*copier) for copier in _copiers(data)):
        return f"Copied {what}."
    if in_tmux:
        return f"Copied {what} to tmux's buffer."
    return f"Asked the terminal to copy {what}. If it does not, allow OSC 52 in its settings."


def _copiers(data: bytes) -> Iterator[tuple[Sequence[str], bytes]]:
    if sys.platform == "darwin":
        yield ["env", "LC_CTYPE=UTF-8", "pbcopy"], data
    if os.environ.get("WSL_DISTRO_NAME"):
        yield ["clip.exe"], data.decode().encode("utf-16-le")
    if os.environ.get("WAYLAND_DISPLAY"):
        yield ["wl-copy"], data
    if os.environ.get("DISPLAY"):
        yield ["xclip", "-selection", "clipboard"], data
        yield ["xsel", "--clipboard", "--input"], data


def _feed(command: Sequence[str], data: bytes) -> bool:
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        # No pipes for its output: some of these stay behind to serve the clipboard.
        quiet = subprocess.DEVNULL
        subprocess.run(
            command, input=data, stdout=quiet, stderr=quiet, timeout=TIMEOUT_SECONDS, check=True
        )
        return True
    return False
