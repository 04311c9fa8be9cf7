"""Makes a thread's worktree, and removes it when nothing would be lost."""

import asyncio
import itertools
import re
import tempfile
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from peon_tui.domain.state import Worktree
from peon_tui.workspace.errors import WorkspaceError, file_errors, some_of
from peon_tui.workspace.furnishing import edited_ignored_files, submodules_of
from peon_tui.workspace.git import split_names
from peon_tui.workspace.objects import folder_key
from peon_tui.workspace.repository import Checkout

_NAME_LENGTH = 32
_FILLER = frozenset({"a", "an", "the", "please", "can", "could", "you"})


def readable_name(title: str) -> str:
    plain = "".join(c for c in unicodedata.normalize("NFKD", title) if not unicodedata.combining(c))
    words = [word for word in re.findall(r"[a-z0-9]+", plain.lower()) if word not in _FILLER]
    name = "-".join(words)
    if len(name) > _NAME_LENGTH:
        name = name[: _NAME_LENGTH + 1].rsplit("-", 1)[0][:_NAME_LENGTH]
    return name or "thread"


async def create_worktree(
    source: Checkout, home: Path, title: str, start: str | None = None
) -> Worktree:
    """A worktree under `home` on a new branch, at the commit `start` or the source's HEAD."""
    commit = await source.commit_of(start or "HEAD")
    if commit is None:
        raise WorkspaceError(
            f"{source.root} has no commit for a worktree to start from. Commit something first."
        )
    refs = await source.git.text("for-each-ref", "--format=%(refname:strip=2)", "refs/heads")
    branches, base = refs.lower().split(), await source.branch() or ""
    # A branch named "peon" rules out every "peon/...".
    prefix = "peon-" if "peon" in branches else "peon/"
    parent = (
        home.resolve() / f"{readable_name(source.root.name)}-{folder_key(source.common_dir)[:6]}"
    )
    with file_errors():
        path = _claim_folder(parent, readable_name(title), prefix, branches)
    worktree = Worktree(
        path=str(path), branch=prefix + path.name, base=base, origin=str(source.root)
    )
    try:
        await source.git.run("branch", "--no-track", worktree.branch, commit)
    except BaseException:
        path.rmdir()
        raise
    try:
        # --force reuses the name of a worktree whose folder someone deleted by hand.
        await source.git.run("worktree", "add", "--quiet", "--force", path, worktree.branch)
    except BaseException:
        await asyncio.shield(remove_worktree(source, worktree))
        raise
    return worktree


def _claim_folder(parent: Path, name: str, prefix: str, branches: Sequence[str]) -> Path:
    """Making the folder reserves the name, even against another process."""
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    while True:
        path = parent / next(names)
        if not any(f"{branch}/".startswith(f"{prefix}{path.name}/") for branch in branches):
            with suppress(FileExistsError):
                path.mkdir()
                return path


@dataclass(frozen=True)
class Losses:
    """What exists only in a worktree, and would go with it. False if there is nothing."""

    uncommitted: Sequence[str] = ()
    commits: Sequence[str] = ()  # on no other branch, tag or remote
    ignored: Sequence[str] = ()  # ignored files that were edited or made after the set-up
    unknown: str = ""  # why git cannot tell

    def __bool__(self) -> bool:
        return bool(self.uncommitted or self.commits or self.ignored or self.unknown)

    def __str__(self) -> str:
        kinds = {
            "uncommitted work": self.uncommitted,
            "unmerged commits": self.commits,
            "edited ignored files": self.ignored,
        }
        return " and ".join(f"{kind} ({some_of(names)})" for kind, names in kinds.items() if names)


class WouldLoseWork(WorkspaceError):
    """Ask the user, and try again with `discard` if they agree."""

    def __init__(self, worktree: Worktree, losses: Losses) -> None:
        text = f"The worktree {worktree.path} has {losses}, which would be lost."
        if losses.unknown:
            text = (
                f"{losses.unknown} The worktree {worktree.path} may have unmerged work, which "
                "would be lost. To keep it, point the thread at the project with /folder."
            )
        super().__init__(text)
        self.losses = losses


async def losses_in(project: Checkout, worktree: Worktree) -> Losses:
    own = ("--ignore-missing", f"refs/heads/{worktree.branch}")
    elsewhere = ("--not", f"--exclude={worktree.branch}", "--branches", "--remotes", "--tags")
    if not Path(worktree.path).exists():
        return Losses(commits=await project.commits(*own, *elsewhere))
    checkout = await Checkout.containing(Path(worktree.path))
    uncommitted, overlooked, commits, in_submodules, ignored = await asyncio.gather(
        checkout.uncommitted(),
        _overlooked_edits(checkout),
        checkout.commits(*own, "HEAD", *elsewhere),
        _submodule_commits(project.root, checkout.root),
        edited_ignored_files(project, checkout),
    )
    return Losses(uncommitted + overlooked, commits + in_submodules, ignored)


async def _overlooked_edits(checkout: Checkout) -> list[str]:
    """`git status` says nothing of files that are marked assume-unchanged or skip-worktree."""
    entries = await checkout.git.names("ls-files", "-v")
    marked = [entry[2:] for entry in entries if entry[0] in "hsS"]
    present = await asyncio.to_thread(lambda: [p for p in marked if (checkout.root / p).is_file()])
    if not present:
        return []
    with tempfile.TemporaryDirectory() as scratch:
        unmarked = checkout.git.with_env(GIT_INDEX_FILE=Path(scratch, "index"))
        await unmarked.run("read-tree", "HEAD")
        return sorted(set(present) & set(await unmarked.names("ls-files", "--modified")))


async def _submodule_commits(project: Path, worktree: Path) -> list[str]:
    """A worktree has its own clones of submodules, so their commits are not merged with it."""
    commits = []
    for path in await submodules_of(worktree):
        if (worktree / path / ".git").exists():
            clone = await Checkout.containing(worktree / path)
            original = (
                await Checkout.containing(project / path) if (project / path).is_dir() else None
            )
            for commit in await clone.commits("--all", "--not", "--remotes"):
                if not (original and await original.commit_of(commit.split()[0])):
                    commits.append(f"{path}: {commit}")
            commits += await _submodule_commits(project / path, worktree / path)
    return commits


async def remove_worktree(project: Checkout, worktree: Worktree) -> None:
    """Remove the folder and its branch, whatever they hold. Ask `losses_in` first."""
    git = project.git
    listed = split_names(await git.run("worktree", "list", "--porcelain", "-z"))
    if f"worktree {worktree.path}" in listed:
        await git.run("worktree", "remove", "--force", worktree.path)
    else:
        with suppress(OSError):
            Path(worktree.path).rmdir()
    if await project.tip_of(worktree.branch) and not await project.folder_with(worktree.branch):
        await git.run("branch", "--delete", "--force", worktree.branch)
