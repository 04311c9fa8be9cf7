"""Opens a shell, or runs a program that needs the terminal, in a thread's folder."""

import asyncio
import contextlib
import os
import re
import shlex
import signal
import sys
from collections.abc import Sequence
from subprocess import DEVNULL
from typing import Any

from textual.app import App

from peon_tui.api.shells import Workplace
from peon_tui.domain.basics import PeonError
from peon_tui.domain.safe_text import one_line
from peon_tui.ui.terminal.driver import release_terminal

_FULL_SCREEN = """vi vim nvim view vimdiff nano pico emacs hx helix micro kak less more most man
    top htop btop watch tig lazygit lazydocker gitui k9s fzf ranger yazi nnn mc ncdu"""
_PROMPTS_WHEN_BARE = "sh bash zsh fish python python3 ipython node irb psql mysql sqlite3"
_INTERACTIVE = re.compile(
    rf"""(\w+=\S*\s+)*(\S*/)?(
        ({"|".join(_FULL_SCREEN.split())})(\s[^|>]*)?
      | ({"|".join(_PROMPTS_WHEN_BARE.split())})
      | git\s+(add|checkout|restore|reset|stash|rebase|commit)
        \s+(-p|--patch|-i|--interactive)(\s.*)?
      | git\s+(commit(\s+(-a|-v|--amend))*|mergetool(\s.*)?)
    )""",
    re.VERBOSE,
)
_SPLIT_WIDTH, _SPLIT_HEIGHT = 90, 49
"""Twice the smallest screen that peon is made for, and a line between the halves."""
_TMUX_SIDES = {"right": "-h", "down": "-v", "over": "-Z"}
_EDITOR_TERMINALS = ("vscode", "zed")
_THEN_WAIT = 'sh -c "$1"; printf "\\n[exit status %s. Press Enter to return to peon] " "$?"; read _'


def needs_terminal(command: str) -> bool:
    """Say whether a command is known to draw on the terminal, or to wait for keys."""
    return bool(_INTERACTIVE.fullmatch(command.strip()))


def split_command(place: Workplace, shell: str, size: tuple[int, int]) -> list[str]:
    """Return the command that opens a pane beside peon's. Outside tmux and zellij there is none.

    The pane covers peon's if half of that `size` would be too small to use.
    """
    side = "right" if size[0] >= _SPLIT_WIDTH else "down" if size[1] >= _SPLIT_HEIGHT else "over"
    program = ["env", *(f"{name}={value}" for name, value in place.variables.items()), shell]
    # An editor's terminal inherits TMUX if the editor was started there, and a split is unseen.
    if os.environ.get("TMUX") and os.environ.get("TERM_PROGRAM") not in _EDITOR_TERMINALS:
        beside = ["-t", pane] if (pane := os.environ.get("TMUX_PANE")) else []
        # tmux expands formats in the folder, and takes a final ; for the end of its command.
        folder = place.folder.replace("#", "##") + "/" * place.folder.endswith(";")
        return ["tmux", "split-window", _TMUX_SIDES[side], *beside, "-c", folder, *program]
    if "ZELLIJ" in os.environ:
        where = "--floating" if side == "over" else f"--direction={side}"
        return ["zellij", "run", where, "--close-on-exit", "--cwd", place.folder, "--", *program]
    return []


async def open_shell(app: App[Any], place: Workplace) -> None:
    """Open the user's shell in a split, or else in place of peon until it exits."""
    shell = os.environ.get("SHELL") or "/bin/sh"
    if split := split_command(place, shell, app.size):
        with contextlib.suppress(OSError):
            streams: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), DEVNULL)
            process = await asyncio.create_subprocess_exec(*split, **streams)
            if not await process.wait():  # it fails in a window that is too small
                return
    greeting = f"A shell in {one_line(place.folder)}. Type exit to return to peon."
    await _run_attached(app, place, [shell], greeting)


def script_for(command: str) -> str:
    """Give the script that `run_in_terminal` runs, for a shell on another host."""
    return shlex.join(["sh", *_words_for(command)])


def _words_for(command: str) -> list[str]:
    return ["-c", command] if needs_terminal(command) else ["-c", _THEN_WAIT, "sh", command]


async def run_in_terminal(app: App[Any], place: Workplace, command: str) -> None:
    """Give a command the terminal. Unless it is known to wait for keys, peon waits after it."""
    status = await _run_attached(app, place, ["/bin/sh", *_words_for(command)])
    if status > 0:
        raise PeonError(f"`{one_line(command)}` exited with status {status}.")


async def _run_attached(
    app: App[Any], place: Workplace, command: Sequence[str], greeting: str = ""
) -> int:
    variables = {**os.environ, **place.variables, "PWD": place.folder}
    async with release_terminal(app):
        if greeting:
            print(greeting, file=sys.__stdout__, flush=True)
        try:
            process = await asyncio.create_subprocess_exec(
                *command, cwd=place.folder, env=variables
            )
        except OSError as error:
            raise PeonError(f"Could not run {command[0]}: {error.strerror}.") from error
        status = await process.wait()
        _take_foreground()
        return status


def _take_foreground() -> None:
    """Take the terminal back, which a shell that was killed leaves to its own process group."""
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTOU])
    with contextlib.suppress(OSError):
        os.tcsetpgrp(0, os.getpgrp())
    signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
