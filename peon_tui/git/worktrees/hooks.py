"""Makes the user's git hooks run in a worktree.

A relative `core.hooksPath` names another folder in each checkout. A worktree's lacks the hooks that
are not committed, and git then runs none without a word.
"""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path

from peon_tui.domain.basics import new_id
from peon_tui.git.command import Git
from peon_tui.git.confined_hooks import confine_hooks, forget_stand_ins
from peon_tui.git.errors import file_errors
from peon_tui.git.repository import Checkout
from peon_tui.git.worktrees.copied_files import literal_pattern

_SETTINGS = "peon-hooks.config"


async def ignored_hook_files(source: Checkout) -> list[str]:
    """List the hooks folder's ignored files. With copies, the agent's commits run the hooks."""
    if not (folder := await _relative_folder(source)):
        return []
    if source.root not in (source.root / folder).resolve().parents:
        return []
    ignored = ("--others", "--ignored", "--exclude-standard")
    return await source.git.names("ls-files", *ignored, "--", f":(literal){folder}")


async def choose_hooks(source: Checkout, worktree: Checkout, sandbox: Sequence[str] = ()) -> None:
    """Have `git_with_hooks` use the source's hooks folder, if the worktree's lacks any of it.

    With the words of a `sandbox`, the hooks run inside that.
    """
    folder, file = await _relative_folder(source), worktree.git_dir / _SETTINGS
    git, settings = worktree.git, {}
    with file_errors():
        if folder:
            hooks = source.root / folder
            if await asyncio.to_thread(_lacks, worktree.root / folder, hooks):
                settings["core.hooksPath"] = str(hooks)
                git = git.with_setting("core.hooksPath", str(hooks))
        if sandbox:
            settings |= await confine_hooks(git, worktree, sandbox)
        else:
            forget_stand_ins(worktree)
        if not settings:
            file.unlink(missing_ok=True)
            return
        # It is replaced in one step, since a commit may be under way.
        draft = file.with_suffix(f".{new_id()}")
        for key, value in settings.items():
            await source.git.run("config", "--file", draft, key, value)
        draft.replace(file)


def git_with_hooks(worktree: Checkout, *, attached: bool) -> Git:
    """Git for the commands that the user's hooks judge."""
    git, settings = Git.as_user(worktree.root, attached=attached), worktree.git_dir / _SETTINGS
    if not settings.exists():
        return git
    # A hook's programs inherit the setting, and must not apply it to other repositories.
    only_here = f"includeIf.gitdir:{literal_pattern(str(worktree.git_dir))}.path"
    return git.with_setting(only_here, str(settings))


async def _relative_folder(source: Checkout) -> str | None:
    folder = await source.git.lookup("config", "--type=path", "core.hooksPath")
    return None if not folder or os.path.isabs(folder) else folder


def _lacks(copy: Path, original: Path) -> bool:
    files = (file for file in original.rglob("*") if file.is_file())
    return any(not (copy / file.relative_to(original)).exists() for file in files)
