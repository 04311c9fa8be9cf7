"""Works out what a request would do, in the terms that the user's rules and modes judge."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from peon_tui.domain.messages import ToolCall
from peon_tui.domain.patterns import DOMAIN, MCP, Part
from peon_tui.domain.requests import Approval
from peon_tui.providers.shell_syntax import simple_commands

_SETTINGS = (".", "opencode.json", "kilo.json")
# Parsers of URLs disagree about a user name, a backslash or an escape, so these have no host.
_HOST = re.compile(r"https?://([a-z0-9_.-]+)(:\d+)?([/?#]\S*)?", re.IGNORECASE | re.ASCII)
# zsh turns `=ls` into that program's path, even after an empty pair of quotes.
_EXPANDS = re.compile(r"[*?\[~^]|^=")
# An agent may read these as a home folder, a variable or a URL, and not as a relative path.
_MAY_BE_ELSEWHERE = re.compile(r"[~$@]|\w+:/")
_FILE_COMMANDS = {
    "mkdir": ("-p",),
    "touch": (),
    "rmdir": (),
    "cp": (),
    "mv": (),
}
"""The commands that only make, copy or move the files they name, with their options.

`rm` is not among them, since undo cannot bring back a file that git ignores.
"""


def command_parts(script: str, cwd: str) -> tuple[Part, ...]:
    """Split a command line for the rules. Returns nothing if it may leave the thread's folder."""
    parts, home = simple_commands(script), Path(os.path.realpath(cwd))
    folders, kept = {home}, []
    for part in parts:
        match part:
            case ("cd", target) if not _EXPANDS.search(target) and target[:1] not in "-+":
                # A `cd` may fail or be skipped, so the shell may be in any folder so far.
                reached = {Path(os.path.realpath(folder / target)) for folder in folders}
                folders |= reached
                is_inside = all(folder.is_relative_to(home) for folder in reached)
                if not is_inside or ".." in Path(target).parts or len(folders) > 16:
                    return ()
                # The shell looks for a missing folder elsewhere: along CDPATH, or as zoxide does.
                if not any(map(os.path.isdir, reached)):
                    return ()
                if folders == {home}:
                    continue
            case ("cd" | "chdir" | "pushd" | "popd", *_):
                return ()
            case (program, *_) if program.startswith((MCP, DOMAIN)):
                return ()
        kept.append(part)
    return tuple(kept)


def fetch_parts(url: str) -> tuple[Part, ...]:
    """Name the host that is fetched from, or return nothing if there is any doubt about it."""
    found = _HOST.fullmatch(url)
    return ((DOMAIN + found[1].lower(),),) if found else ()


def mcp_parts(server: str, tool: str) -> tuple[Part, ...]:
    """Name an MCP tool. A dot in the server's name becomes `_`, as Claude Code spells it."""
    return ((f"{MCP}{server.replace('.', '_')}.{tool}",),)


def is_routine_edit(call: ToolCall, cwd: str) -> bool:
    """Whether it edits only files in `cwd`, and no hidden or settings file, which can run code."""
    paths = [*call.paths, *(diff.path for diff in call.diffs)]
    # An ACP agent can delete or move a folder, which may hold hidden or ignored files.
    if call.kind != "edit" or any(os.path.isdir(Path(cwd, path)) for path in paths):
        return False
    return bool(paths) and all(_is_ordinary(path, cwd) for path in paths)


def only_edits_files(parts: Sequence[Part], cwd: str) -> bool:
    """Whether the commands do no more than routine edits could, as `mkdir src/new` does."""
    return bool(parts) and all(_edits_files(part, cwd) for part in parts)


def files_at_stake(approval: Approval) -> list[str]:
    """List the paths whose contents a routine edit may change, replace or move away."""
    paths = [*approval.call.paths, *(diff.path for diff in approval.call.diffs)]
    for program, *arguments in approval.parts:
        if program in ("cp", "mv") and arguments:
            *sources, target = arguments
            paths += [target, *(os.path.join(target, os.path.basename(s)) for s in sources)]
            paths += sources * (program == "mv")
    return paths


def _edits_files(part: Part, cwd: str) -> bool:
    program, *arguments = part
    if program not in _FILE_COMMANDS:
        return False
    paths = [word for word in arguments if word not in _FILE_COMMANDS[program]]
    if any(p.startswith("-") or _EXPANDS.search(p) or ".." in Path(p).parts for p in paths):
        return False
    # A link that is moved is itself the file, wherever it points.
    if not paths or any(os.path.islink(Path(cwd, path)) for path in paths):
        return False
    if program in ("cp", "mv"):
        *sources, target = paths
        # A folder may hold hidden files.
        if not all(os.path.isfile(Path(cwd, source)) for source in sources):
            return False
        paths += [os.path.join(target, os.path.basename(source)) for source in sources]
    return all(_is_ordinary(path, cwd) for path in paths)


def _is_ordinary(path: str, cwd: str) -> bool:
    """Whether a path ends in the folder, and meets no hidden or settings name on its way."""
    folder = Path(os.path.realpath(cwd))
    # After a link, the system and an agent that tidies the path first disagree about `..`.
    ways = {folder / path, Path(os.path.normpath(folder / path))}
    ends = {Path(os.path.realpath(way)) for way in ways}
    if _MAY_BE_ELSEWHERE.match(path) or not all(end.is_relative_to(folder) for end in ends):
        return False
    # A hidden name may be a link to an ordinary one, as `.git/hooks` often is.
    steps = {Path(os.path.realpath(s.parent), s.name) for way in ways for s in (way, *way.parents)}
    return not any(
        part != ".." and part.lower().startswith(_SETTINGS)
        for place in ends | steps
        if place.is_relative_to(folder)
        for part in place.relative_to(folder).parts
    )
