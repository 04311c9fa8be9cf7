"""Runs the manual's commands as a reader does: in bash, on a terminal."""

import re
import shlex

from tests.cli.terminal import Terminal

_QUESTION = b"[y/N] "
_THREAD_ID = re.compile(r"\b(ID|3f2a)\b")


def start(commands, folder, **env):
    """The first command that fails ends them. An `ID` becomes the id in ~/thread."""
    script = _THREAD_ID.sub('"$(cat ~/thread)"', commands)
    return Terminal(["bash", "-eu", "-o", "pipefail", "-c", script], folder, GIT_PAGER="cat", **env)


def run(commands, folder, **env):
    """Answer yes to each question, require success, and return what was printed."""
    with start(commands, folder, **env) as terminal:
        answered = 0
        while True:
            terminal.until(
                lambda seen=answered: (
                    terminal.output.count(_QUESTION) > seen or terminal.process.poll() is not None
                )
            )
            if terminal.process.poll() is not None:
                break
            terminal.type("y\r")
            answered += 1
        status = terminal.exit_status()
    printed = terminal.output.decode().replace("\r\n", "\n")
    assert status == 0, printed
    return printed


def write_program(path, *command):
    """Make `path` a program that runs this command, with its own arguments after it."""
    path.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    path.chmod(0o755)
