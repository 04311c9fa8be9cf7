"""Finds the files through which a checkout can make git run a program."""

import contextlib
import os
import re
import shlex
from pathlib import Path

from peon_tui.git.command import Git, split_names
from peon_tui.git.repository import GITLINK, Checkout

_NAMES_A_PROGRAM = re.compile(
    r"(filter|credential|gpg|hook)\..*|merge\..*\.driver|diff\.(external|.*\.(command|textconv))"
    r"|core\.(fsmonitor|sshcommand|askpass|editor|pager)"
)
_DRIVER = r"^(filter\..*\.(clean|smudge|process)|merge\..*\.driver)$"
_PLAIN_COMMAND = re.compile(r"""[\w \t%/.,:=+@"'-]*""")
_FLAG = re.compile(r"--?|--?[A-Za-z][\w-]*|%[A-Za-z]")
_KNOWN_SAFE = re.compile(
    r"(git[- ]lfs (clean|smudge|filter-process|merge-driver)|git-crypt (clean|smudge)"
    rf"|cat|true|false)( ({_FLAG.pattern}))*"
)
_SAFE_PYTHON = re.compile(rf"(-[IP] -m ?[\w.]+|(-[IP] )?/\S+)( ({_FLAG.pattern}))*")
# Even with only flags, these run the file, their input, or settings that they find in the folder.
_RUNS_CODE = re.compile(
    r"(\w{0,2}sh|fish|env|xargs|[gm]?awk|sed|perl|php|lua|ruby|node|nodejs|java|R|Rscript|pypy"
    r"|npx|npm|pnpm|yarn|bunx?|deno|uvx?|poetry|pipenv|pdm|hatch|bundle|cargo|go|g?make|just|rake"
    r"|mix|dotnet|gradle|mvn|prettier|eslint|stylelint|rubocop|standardrb|rustfmt)[\d.]*"
)


async def drivers_that_load_code(checkout: Checkout) -> list[str]:
    """Name the filters and merge drivers that may load code from the folder they run in.

    Any `.gitattributes` can call for one, and then `git status` or `git add` runs it.
    """
    query = ("config", "-z", "--get-regexp", _DRIVER)
    found = split_names(await Git.as_user(checkout.root).run(*query, ok=(0, 1)))
    commands = dict(entry.partition("\n")[::2] for entry in found)  # the last one counts
    return [key for key, command in commands.items() if not _is_safe(command, checkout.root)]


def _is_safe(command: str, root: Path) -> bool:
    """Whether it is a known driver, or an installed program that is given only flags."""
    try:
        words = shlex.split(command)
    except ValueError:
        return False
    if not words:
        return True
    paths = [Path(word) for word in words if "/" in word]
    if not (_PLAIN_COMMAND.fullmatch(command) and all(_is_outside(p, root) for p in paths)):
        return False
    program, arguments = Path(words[0]), words[1:]
    if _KNOWN_SAFE.fullmatch(" ".join([program.name, *arguments])):
        return True
    if not program.is_absolute():
        return False
    if re.fullmatch(r"python[\d.]*", program.name):
        return bool(_SAFE_PYTHON.fullmatch(" ".join(arguments)))
    return not _RUNS_CODE.fullmatch(program.name) and all(map(_FLAG.fullmatch, arguments))


def _is_outside(path: Path, root: Path) -> bool:
    steps = (Path(os.path.realpath(step)) for step in (path, *path.parents))
    return path.is_absolute() and not any(step.is_relative_to(root) for step in steps)


async def control_files(checkout: Checkout) -> dict[Path, str | None]:
    """List git's directories, its settings and hooks, and the scripts that its settings name.

    Each comes with what may stand in for it if it is missing: a file's text, or None for a folder.
    """
    root, git = checkout.root, Git.inert(checkout.root)
    hooks = await git.text("rev-parse", "--path-format=absolute", "--git-path", "hooks")
    found = [root / ".git", checkout.git_dir, checkout.common_dir, Path(hooks)]
    found += [hook.resolve() for hook in Path(hooks).glob("*") if hook.is_symlink()]
    included: dict[Path, str | None] = {}
    fields = await Git.as_user(root).names("config", "--list", "--show-origin")
    for origin, setting in zip(fields[::2], fields[1::2], strict=True):
        key, _, value = setting.partition("\n")
        file = root / origin.removeprefix("file:")
        if origin.startswith("file:"):
            found.append(file)
        if re.fullmatch(r"include(if\..*)?\.path", key):
            included[file.parent / os.path.expanduser(value)] = ""
        elif _NAMES_A_PROGRAM.fullmatch(key):
            with contextlib.suppress(ValueError, OSError):
                found += [root / word for word in shlex.split(value) if (root / word).is_file()]
    for record in await git.names("ls-files", "--stage"):
        if record.startswith(GITLINK):
            # `git status` enters a submodule, even one that has only now been given a .git.
            folder = root / record.split("\t", 1)[1]
            inner = (folder / ".git").exists() and await Checkout.containing(folder)
            included |= (
                await control_files(inner) if inner and inner.root != root else {folder: None}
            )
    return dict.fromkeys(found) | included
