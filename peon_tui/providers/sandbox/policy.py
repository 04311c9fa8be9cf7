"""What a confined program may touch, and the command that holds it to that."""

import json
import os
import shutil
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

from peon_tui.domain.basics import PeonError

_LAUNCHER = Path(__file__).with_name("launcher.mjs")
_LINUX_PACKAGES = {"bwrap": "bubblewrap", "socat": "socat", "rg": "ripgrep"}
_WILDCARDS = frozenset("*?[]")


class SandboxUnavailable(PeonError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"The sandbox cannot start, so nothing ran. {cause}")
        self.cause = cause


@dataclass(frozen=True)
class Policy:
    """A program may read all that is not hidden, and write and reach only what is listed."""

    records: str
    """The folder in which sandboxes note the placeholders that they share."""
    write: tuple[str, ...] = ()
    state: tuple[str, ...] = ()
    """Those of `write` that are made if they are missing."""
    protected: tuple[str, ...] = ()
    """The exceptions to `write`."""
    placeholders: tuple[tuple[str, str | None], ...] = ()
    """What stands in for a missing path meanwhile: a file's text, or None for an empty folder."""
    missing: tuple[str, ...] = ()
    """The paths that are renamed if they appear."""
    thread: str = ""
    """The id of the thread that is told of that."""
    root: str = ""
    """The checkout that holds them. What its git has put there, as by a merge, is left alone."""
    hidden: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    """The exceptions to `hidden`."""
    domains: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    """Regular expressions for the variables that it gets, though they are named like secrets."""

    def command(self) -> tuple[str, ...]:
        """Return the words to put before a program. Raises `SandboxUnavailable`."""
        node, library = installed()
        for path in (*self.write, *self.protected, *self.hidden, *self.read):
            # srt would read it as a pattern, and on Linux drop the rule.
            if _WILDCARDS.intersection(path):
                raise SandboxUnavailable(f"It cannot guard a path with * ? [ or ] in it: {path}")
        return node, str(_LAUNCHER), json.dumps(asdict(self) | {"library": str(library)})


def installed() -> tuple[str, Path]:
    """Find Node.js and srt's library, or say all that must be installed."""
    node, srt, steps = shutil.which("node"), shutil.which("srt"), []
    library = Path(os.path.realpath(srt or "/srt")).with_name("index.js")
    if not node:
        steps.append("Node.js 20 or later")
    if not (srt and library.exists()):
        steps.append("srt (`npm install -g @anthropic-ai/sandbox-runtime`)")
    needed = _LINUX_PACKAGES if sys.platform == "linux" else {}
    if packages := [package for program, package in needed.items() if not shutil.which(program)]:
        steps.append(f"{', '.join(packages)} (`sudo apt install {' '.join(packages)}`)")
    if steps or not node:
        raise SandboxUnavailable(f"Install {' and '.join(steps)}.")
    return node, library
