"""Makes a thread's worktree, and removes it when nothing would be lost."""

import asyncio
import itertools
import os
import re
import shutil
import tempfile
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from peon_tui.domain.state import Worktree
from peon_tui.domain.worktree_losses import WorktreeLosses
from peon_tui.git.checkpoints.objects import folder_key
from peon_tui.git.command import Git
from peon_tui.git.confined_hooks import without_hooks
from peon_tui.git.errors import FolderError, file_errors
from peon_tui.git.repository import Checkout
from peon_tui.git.worktrees.copied_files import forget_excludes
from peon_tui.git.worktrees.starting_point import StartingPoint
from peon_tui.git.worktrees.worktree_setup import (
    edited_ignored_files,
    protect_copies,
    submodules_of,
)

_NAME_LENGTH = 32
_FILLER = frozenset({"a", "an", "the", "please", "can", "could", "you"})


def readable_name(title: str) -> str:
    """Make a name from a title's words, in any script. Latin letters lose their accents."""
    plain = re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", title).lower())
    plain = unicodedata.normalize("NFC", re.sub(r"[\ufe00-\ufe0f]", "", plain))
    spaced = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in plain)
    words = [word for word in spaced.split() if word not in _FILLER]
    name = "-".join(words)
    if len(name) > _NAME_LENGTH:
        name = name[: _NAME_LENGTH + 1].rsplit("-", 1)[0][:_NAME_LENGTH]
    return name or "thread"


async def plan_worktree(
    source: Checkout, home: Path, title: str, start: StartingPoint | None = None
) -> tuple[Worktree, str]:
    """Choose a free folder under `home`, a branch that no remote has either, and its commit."""
    start = start or StartingPoint()
    commit = await source.commit_of(start.commit or "HEAD")
    if commit is None:
        raise FolderError(
            f"{source.root} has no commit for a worktree to start from. Commit something first."
        )
    refs = await source.git.text("for-each-ref", "--format=%(refname:strip=2)", "refs/heads")
    remote = await source.git.text("for-each-ref", "--format=%(refname:strip=3)", "refs/remotes")
    branches = f"{refs} {remote}".lower().split()
    base = start.base or await source.branch() or ""
    if not base and not start.commit and (source.root / ".jj").is_dir():
        base = await _nearest_bookmark(source, refs.split())
    # A branch named "peon" rules out every "peon/...".
    prefix = "peon-" if "peon" in branches else "peon/"
    parent = (
        home.resolve() / f"{readable_name(source.root.name)}-{folder_key(source.common_dir)[:6]}"
    )
    name = readable_name(start.branch or start.title or title)
    name = next(
        each
        for each in itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
        if not os.path.lexists(parent / each)
        if not any(f"{branch}/".startswith(f"{prefix}{each}/") for branch in branches)
    )
    path, origin = str(parent / name), str(source.root)
    worktree = Worktree(path=path, branch=start.branch or prefix + name, base=base, origin=origin)
    return worktree.but(upstream=start.upstream, pr=start.pr), commit


async def _nearest_bookmark(source: Checkout, branches: Sequence[str]) -> str:
    """Find the Jujutsu bookmark nearest to HEAD. Git sees bookmarks as branches."""

    async def distance(name: str) -> tuple[int, bool, str]:
        apart = await source.git.text("rev-list", "--count", f"HEAD...refs/heads/{name}", "--")
        return int(apart), name not in ("main", "master", "trunk"), name

    bookmarks = [name for name in branches if not name.startswith(("peon/", "peon-"))]
    if not bookmarks:
        raise FolderError(
            f"{source.root} has no bookmark for a worktree to be merged into. "
            "Make one with `jj bookmark create main -r @-`."
        )
    return min([await distance(name) for name in bookmarks])[-1]


async def add_worktree(
    source: Checkout, worktree: Worktree, commit: str, *, hooks: bool = True
) -> None:
    git = source.git if hooks else await without_hooks(source.git)
    with file_errors():
        Path(worktree.path).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    await git.run("branch", "--no-track", worktree.branch, commit)
    # --force reuses the name of a worktree whose folder someone deleted by hand.
    add = ("worktree", "add", "--quiet", "--force", worktree.path, worktree.branch)
    if not (keys := source.git_dir / "git-crypt").is_dir():
        await git.run(*add)
        return
    # git-crypt looks for its keys in each checkout's own git directory. They are copied, since
    # `git-crypt lock` in the worktree would delete the user's through a link.
    await git.run(*add, "--no-checkout")
    git = Git(Path(worktree.path), git.env)
    git_dir = Path(await git.text("rev-parse", "--absolute-git-dir"))
    with file_errors():
        await asyncio.to_thread(shutil.copytree, keys, git_dir / keys.name)
    await git.run("reset", "--quiet", "--hard", "--no-recurse-submodules")
    hook = ("post-checkout", "--", "0" * len(commit), commit, "1")
    await git.run("hook", "run", "--ignore-missing", *hook)


async def losses_in(project: Checkout, worktree: Worktree) -> WorktreeLosses:
    own = ("--ignore-missing", f"refs/heads/{worktree.branch}")
    elsewhere = ("--not", f"--exclude={worktree.branch}", "--branches", "--remotes", "--tags")
    if not Path(worktree.path).exists():
        return WorktreeLosses(commits=await project.commits(*own, *elsewhere))
    checkout = await Checkout.containing(Path(worktree.path))
    await protect_copies(project, checkout)
    uncommitted, overlooked, commits, in_submodules, ignored = await asyncio.gather(
        checkout.uncommitted(),
        _overlooked_edits(checkout),
        checkout.commits(*own, "HEAD", *elsewhere),
        _submodule_commits(project.root, checkout.root),
        edited_ignored_files(project, checkout),
    )
    # The sandbox keeps such a placeholder there while OpenCode runs, and OpenCode writes its own.
    ignored = [path for path in ignored if not f"/{path}".endswith("/.opencode/.gitignore")]
    files = uncommitted + overlooked
    written = await asyncio.to_thread(_write_times, checkout.root, files)
    return WorktreeLosses(files, commits + in_submodules, ignored, written=written)


def _write_times(root: Path, paths: Sequence[str]) -> list[str]:
    """Note when each file was written, so that consent to lose it does not cover later edits."""
    times = []
    for path in paths:
        with suppress(OSError):
            found = os.lstat(root / path)
            times.append(f"{found.st_mtime_ns} {found.st_size} {path}")
    return times


async def _overlooked_edits(checkout: Checkout) -> list[str]:
    """List edits that `git status` hides: to files marked assume-unchanged or skip-worktree."""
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
    """List the commits that only the worktree's own clones of submodules have."""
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


def record_of(project: Checkout, path: Path) -> Path | None:
    """The folder in which git keeps a worktree's HEAD and index.

    Once the repository has moved, a relative link is right only in its last parts.
    """
    own = path / ".git"
    for link in (project.common_dir / "worktrees").glob("*/gitdir"):
        with file_errors(), suppress(FileNotFoundError):
            target = Path(os.fsdecode(link.read_bytes()).removesuffix("\n"))
            if (link.parent / target).resolve() == own.resolve() or (
                not target.is_absolute() and target.parts[-3:] == own.parts[-3:]
            ):
                return link.parent
    return None


def require_unlocked(project: Checkout, worktree: Worktree) -> None:
    if (record := record_of(project, Path(worktree.path))) and (record / "locked").exists():
        raise FolderError(
            f"The worktree {worktree.path} is locked. Unlock it with `git worktree unlock` first."
        )


def drop_unlinked_record(project: Checkout, worktree: Worktree) -> None:
    """Remove the record that `git worktree add` leaves if it is stopped before linking it."""
    record = project.common_dir / "worktrees" / Path(worktree.path).name
    link = record / "gitdir"
    with file_errors():
        if not record.is_dir() or (link.exists() and link.stat().st_size):
            return
        if {child.name for child in record.iterdir()} <= {"locked", "gitdir"}:
            shutil.rmtree(record)


async def unregister_worktree(project: Checkout, worktree: Worktree) -> None:
    """Drop git's record of a worktree whose folder has gone, and its branch. Repeatable."""
    if record := record_of(project, Path(worktree.path)):
        await forget_excludes(project, record)
        # `git worktree remove` cannot finish what it began. Until this link goes, a repeat can.
        with file_errors():
            await asyncio.to_thread(shutil.rmtree, record / "modules", ignore_errors=True)
            for child in sorted(record.iterdir(), key=lambda child: child.name == "gitdir"):
                (shutil.rmtree if child.is_dir() else os.unlink)(child)
            record.rmdir()
        with suppress(OSError):
            record.parent.rmdir()
    ref = f"refs/heads/{worktree.branch}"
    found = await project.git.text("for-each-ref", "--format=%(refname) %(worktreepath)", ref)
    if found == f"{ref} ":  # it exists, and is checked out nowhere
        await project.git.run("branch", "--delete", "--force", worktree.branch)
