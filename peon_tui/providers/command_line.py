"""The text of a tool call, as an approval shows it and as "always" remembers it."""

import json
import os
import shlex


def arguments_text(arguments: object) -> str:
    if isinstance(arguments, str):
        return arguments
    return json.dumps(arguments, ensure_ascii=False) if arguments else ""


def command_line(script: str, folder: str | None, cwd: str) -> str:
    """Return the script, with a `cd` before it if it runs outside the thread's folder."""
    if not folder or os.path.realpath(os.path.join(cwd, folder)) == os.path.realpath(cwd):
        return script
    return f"cd {shlex.quote(folder)}; {script}"
