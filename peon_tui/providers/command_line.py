"""A command, as an approval shows it and as "always" remembers it."""

import os
import shlex


def command_line(script: str, folder: str | None, cwd: str) -> str:
    """Where a command runs is part of what it does, so any other folder is spelt out."""
    if not folder or os.path.realpath(os.path.join(cwd, folder)) == os.path.realpath(cwd):
        return script
    return f"cd {shlex.quote(folder)}; {script}"
