"""Merges a worktree's branch into its base.

A merge is tried apart from every folder and made in the worktree. The base branch then only
fast-forwards. So a conflict changes nothing, no branch is switched, and git itself refuses to
overwrite the user's uncommitted work. With `attached`, hooks and keys can ask on the terminal.
"""

import asyncio
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Literal, Self

from peon_tui.domain.diff import Change
from peon_tui.domain.previews import MergePreview, overwrite_message
from peon_tui.domain.state import Worktree
from peon_tui.git.checkpoints.snapshots import inspector
from peon_tui.git.command import Git
from peon_tui.git.confined_hooks import without_hooks
from peon_tui.git.errors import FolderError, file_errors
from peon_tui.git.landing.committing import require_fit_to_land
from peon_tui.git.landing.conflicts import merged_tree, unresolved
from peon_tui.git.landing.landing_tree import changes_between, landing_tree
from peon_tui.git.landing.rollback import roll_back_files
from peon_tui.git.repository import GITLINK, Checkout, uncommitted_in
from peon_tui.git.worktrees.hooks import git_with_hooks


async def preview_merge(
    checkout: Checkout, branch: str, base: str, tip: str, folder: Path | None
) -> MergePreview:
    """Try a worktree's merge into `base`, which is at `tip` and checked out in `folder`."""
    landing = await landing_tree(checkout, tip)
    work = landing.work
    _, changes, commits, marked = await asyncio.gather(
        require_fit_to_land(checkout, work, tip),
        changes_between(checkout, tip, landing.tree),
        checkout.commits(f"{tip}..HEAD"),
        unresolved(checkout),
    )
    method: Literal["fast-forward", "merge commit", "already merged"] = "merge commit"
    if landing.fork_point == work:
        method = "already merged"
    elif landing.fork_point == tip:
        method = "fast-forward"
    return MergePreview(
        branch=branch,
        base=base,
        method=method,
        folder=folder,
        uncommitted=landing.uncommitted,
        commits=commits,
        changes=changes,
        conflicts=sorted({*landing.conflicts, *marked}),
        in_the_way=await _in_the_way(folder, changes) if folder else (),
        tree=landing.fingerprint,
    )


@dataclass(frozen=True)
class BaseMerge:
    """A merge of the base into a worktree, where the user's hooks can judge the merged files."""

    folder: Path
    head: str
    base: str
    tip: str
    message: str | None
    """The commit's message, or None to commit nothing and leave any conflicts in the files.

    peon does that for an agent too, and the commit that ends it, because the agent's sandbox may
    forbid git's writes.
    """

    @classmethod
    async def plan(cls, checkout: Checkout, base: str, tip: str, message: str | None) -> Self:
        # Unless it fast-forwards, `git merge` overwrites ignored files without a word.
        tree, _ = await merged_tree(checkout, "HEAD", tip)
        await _require_no_overwrite(checkout.root, await changes_between(checkout, "HEAD", tree))
        return cls(checkout.root, await checkout.git.text("rev-parse", "HEAD"), base, tip, message)

    async def run(self, *, attached: bool) -> None:
        git = git_with_hooks(await Checkout.containing(self.folder), attached=attached)
        if self.message is None:
            name = await self._name(await Checkout.containing(self.folder))
            merge = ("merge", "--no-commit", "--no-ff", "--no-squash", name)
            await replace(git, attached=False).run(*merge, ok=(0, 1))
            return
        plain = ("--no-ff", "--no-squash", "--commit", "--no-edit", "--no-log", "--no-gpg-sign")
        merged = await git.attempt("merge", "--quiet", *plain, f"-m{self.message}", self.tip)
        if merged.status:
            raise FolderError(f"Nothing was merged: {merged.error_text}")
        # The same commit with its parents swapped, so that the base's history stays the main line.
        signs = await git.lookup("config", "--type=bool", "commit.gpgSign") == "true"
        message = await git.text("log", "-1", "--no-show-signature", "--format=%B")
        swapped = await git.attempt(
            "commit-tree",
            "--gpg-sign" if signs else "--no-gpg-sign",
            *("-p", "HEAD^2", "-p", "HEAD^1", "-m", message, "HEAD^{tree}"),
        )
        if swapped.status:
            raise FolderError(f"Nothing was merged: {swapped.error_text}")
        await git.run("reset", "--soft", swapped.stdout.decode().strip())

    async def roll_back(self, began: float) -> bool:
        """Take back an unfinished merge, or return False if it got to its end."""
        if not self.folder.is_dir():
            return True
        checkout = await Checkout.containing(self.folder)
        head, *parents = (await checkout.git.text("rev-list", "--parents", "-1", "HEAD")).split()
        if self.message is None and await checkout.merge_head():
            return False
        if head != self.head and parents != [self.head, self.tip]:
            return parents != [self.tip, self.head]
        await checkout.git.run("merge", "--quit")
        await checkout.git.run("update-ref", "HEAD", self.head, head)
        tree, _ = await merged_tree(checkout, "HEAD", await self._name(checkout))
        await roll_back_files(checkout, self.head, tree, began)
        return True

    async def _name(self, checkout: Checkout) -> str:
        """Name the commit to merge, by its branch if it can. Conflict markers spell that out."""
        is_tip = await checkout.tip_of(self.base) == self.tip
        return f"refs/heads/{self.base}" if is_tip else self.tip


@dataclass(frozen=True)
class FastForward:
    """The base branch's move to a commit that contains it."""

    project: Path
    base: str
    old: str
    new: str
    folder: Path | None
    """Where the base is checked out."""
    hooks: bool = True

    @classmethod
    async def plan(
        cls,
        project: Checkout,
        base: str,
        old: str,
        new: str,
        folder: Path | None,
        hooks: bool = True,
    ) -> Self:
        """Plan the move, after the hooks have run. A rollback relies on clean files."""
        if folder:
            await _require_no_overwrite(folder, await changes_between(project, old, new))
        return cls(project.root, base, old, new, folder, hooks)

    async def run(self, *, attached: bool) -> None:
        git = Git.as_user(self.folder or self.project, attached=attached and bool(self.folder))
        git = git if self.hooks else await without_hooks(git)
        if self.folder:
            careful = ("--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore")
            await git.run("merge", "--quiet", *careful, self.new)
        else:
            # Unlike update-ref, fetch only fast-forwards, and refuses a branch in mid-rebase.
            alone = ("--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
            move = f"{self.new}:refs/heads/{self.base}"
            await git.run("fetch", "--quiet", *alone, ".", move)

    async def roll_back(self, began: float) -> bool:
        """Take back an unfinished move, or return False if the branch has moved."""
        if not self.project.is_dir():
            return True
        project = await Checkout.containing(self.project)
        if (tip := await project.tip_of(self.base)) and await is_ancestor(project, self.new, tip):
            return False
        if self.folder and self.folder.is_dir():
            checkout = await Checkout.containing(self.folder)
            if await checkout.commit_of("HEAD") == self.old:
                await roll_back_files(checkout, self.old, self.new, began)
        return True


async def _require_no_overwrite(folder: Path, changes: Sequence[Change]) -> None:
    if files := await _in_the_way(folder, changes):
        raise FolderError(overwrite_message(files, folder))


async def base_of(project: Checkout, worktree: Worktree) -> tuple[str, str]:
    """The branch to merge into, and its tip."""
    base = worktree.base or await project.branch()
    if not base:
        raise FolderError(f"There is no branch to merge into. Check one out in {project.root}.")
    if tip := await project.tip_of(base):
        return base, tip
    raise FolderError(
        f"The base branch {base} no longer exists. "
        f"Create it again, or merge {worktree.branch} with git."
    )


async def is_ancestor(checkout: Checkout, older: str, newer: str) -> bool:
    return await checkout.git.succeeds("merge-base", "--is-ancestor", older, newer)


async def _in_the_way(folder: Path, changes: Sequence[Change]) -> list[str]:
    dirty = set(await uncommitted_in(folder))
    touched = {path for change in changes for path in change.paths}
    with file_errors():
        displaced = await asyncio.to_thread(lambda: set(_displaced(folder, changes)))
    return sorted(touched & dirty | displaced)


def _displaced(folder: Path, changes: Sequence[Change]) -> Iterator[str]:
    """List the untracked files that git would delete to make room for new ones.

    That is a file or link at a new name or in place of one of its folders, or a folder there.
    """
    inspect = inspector(folder)
    tracked = {change.old_path for change in changes if change.old}
    for change in changes:
        if not (change.new and change.kind in ("added", "renamed")):
            continue
        for path in (change.path, *map(str, PurePosixPath(change.path).parents[:-1])):
            if path in tracked or not (found := inspect(path)):
                continue
            if not stat.S_ISDIR(found.st_mode):
                yield path
            elif path == change.path and change.new.mode != GITLINK:
                inside = (f for f in (folder / path).rglob("*") if f.is_symlink() or not f.is_dir())
                if any(str(file.relative_to(folder)) not in tracked for file in inside):
                    yield f"{path}/"
