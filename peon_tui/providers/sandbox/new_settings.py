"""Renames the agents' project settings that have appeared under a sandbox, so that none loads them.

These can have no placeholder: an agent fails on a folder in a file's place, and git sees a file.
Each launcher keeps a record of the ones that were missing, and does the same as it exits.
"""

import contextlib
import itertools
import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


class NewSettings(NamedTuple):
    thread_id: str
    path: str
    renamed: str
    """Its new path, or empty if it could not be renamed."""


def rename_new_settings(records: Path) -> Iterator[NewSettings]:
    """Go through the records of every sandbox, and forget those that have ended."""
    for file in records.glob("missing-*.json"):
        # Asked first, since a sandbox that is running may yet write.
        finished = not _is_running(int(file.stem.split("-")[1]))
        try:
            record = json.loads(file.read_bytes())
        except (FileNotFoundError, ValueError):
            continue
        for path in filter(os.path.lexists, record["missing"]):
            if _is_from_git(record["root"], path):
                continue
            try:
                yield NewSettings(record["thread"], path, _rename(path))
            except FileNotFoundError:
                pass  # another process was first
            except OSError:
                finished = False
                yield NewSettings(record["thread"], path, "")
        if finished:
            with contextlib.suppress(FileNotFoundError):
                file.unlink()
                yield from (NewSettings(record["thread"], *pair) for pair in record["renamed"])


def _is_from_git(root: str, path: str) -> bool:
    """Whether it is just as git's index has it, which no sandbox can write."""

    def git(*words: str) -> subprocess.CompletedProcess[bytes]:
        command = ["git", "-C", root, "--no-optional-locks", *words, "--", path]
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)

    if git("ls-files", "--error-unmatch").returncode:
        return False
    changes = git("status", "--porcelain", "--ignored", "--untracked-files=all")
    return not changes.returncode and all(line[1:2] == b" " for line in changes.stdout.splitlines())


def _rename(path: str) -> str:
    if os.path.islink(folder := os.path.dirname(path)):
        path = folder  # what it points at may be outside the sandbox
    names = (f"{path}.from-sandbox" + f"-{n}" * (n > 1) for n in itertools.count(1))
    os.rename(path, free := next(itertools.filterfalse(os.path.lexists, names)))
    return free


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True
