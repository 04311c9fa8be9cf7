"""Keeps git from running a sandboxed thread's code outside its sandbox.

The thread cannot change a hook, but hooks run the project's scripts, which it can. So a hook that
judges its work runs inside the sandbox, and one that only follows a checkout or a merge is skipped.
"""

import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from peon_tui.domain.basics import new_id
from peon_tui.git.command import Git, split_names
from peon_tui.git.errors import file_errors
from peon_tui.git.repository import Checkout

_STAND_INS = "peon-confined-hooks"


async def confine_hooks(git: Git, worktree: Checkout, sandbox: Sequence[str]) -> dict[str, str]:
    """Write a stand-in for each of the hooks that `git` finds, and give the settings for them."""
    folder, hooks = worktree.git_dir / _STAND_INS, await _hook_files(git)
    with file_errors():
        folder.mkdir(exist_ok=True)
        for outdated in set(os.listdir(folder)) - {hook.name for hook in hooks}:
            (folder / outdated).unlink(missing_ok=True)
        for hook in hooks:
            script = f'#!/bin/sh\nexec {shlex.join([*sandbox, str(hook)])} "$@"\n'
            (draft := worktree.git_dir / f"peon-hook.{new_id()}").write_bytes(os.fsencode(script))
            draft.chmod(0o700)
            draft.replace(folder / hook.name)
    return {"core.hooksPath": str(folder)} | {
        key: shlex.join([*sandbox, "/bin/sh", "-c", f'{command} "$@"', "hook"])
        for key, command in (await _configured_hooks(git)).items()
    }


def forget_stand_ins(worktree: Checkout) -> None:
    shutil.rmtree(worktree.git_dir / _STAND_INS, ignore_errors=True)


def is_confined(worktree: Checkout) -> bool:
    return (worktree.git_dir / _STAND_INS).exists()


async def without_hooks(git: Git) -> Git:
    for key in await _configured_hooks(git):
        git = git.with_setting(key, "true")
    return git.with_setting("core.hooksPath", os.devnull)


async def has_hooks(git: Git) -> bool:
    return bool(await _hook_files(git) or await _configured_hooks(git))


async def _hook_files(git: Git) -> list[Path]:
    folder = Path(await git.text("rev-parse", "--path-format=absolute", "--git-path", "hooks"))
    return [f for f in folder.glob("*") if not f.suffix and f.is_file() and os.access(f, os.X_OK)]


async def _configured_hooks(git: Git) -> dict[str, str]:
    """Read the hooks that are settings and not files, as newer versions of git allow."""
    found = await git.run("config", "-z", "--get-regexp", r"^hook\..*\.command$", ok=(0, 1))
    return {key: command for key, _, command in (e.partition("\n") for e in split_names(found))}
