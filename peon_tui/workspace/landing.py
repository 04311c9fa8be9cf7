"""Commits a thread's work, then merges it or opens a pull request.

A merge is tried apart from every folder and made in the worktree. The base branch then only
fast-forwards. So a conflict changes nothing, no branch is switched, and git itself refuses to
overwrite the user's uncommitted work. With `attached`, hooks and keys can ask on the terminal.
"""

import asyncio
import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from peon_tui.domain.state import Worktree
from peon_tui.workspace.diff import Change, parse_changes
from peon_tui.workspace.errors import WorkspaceError, some_of
from peon_tui.workspace.git import PEON_IDENTITY, Git, split_names
from peon_tui.workspace.programs import run_program
from peon_tui.workspace.repository import Checkout

_CONFLICT_MARKER = re.compile(rb"^(<{7}|>{7}) ", re.MULTILINE)


@dataclass(frozen=True)
class MergePreview:
    branch: str
    base: str
    method: Literal["fast-forward", "merge commit", "already merged"]
    folder: Path | None  # where the base is checked out; the files there will change
    uncommitted: Sequence[str]  # in the worktree; committed first
    commits: Sequence[str]
    changes: Sequence[Change]  # what the base will gain
    conflicts: Sequence[str]
    in_the_way: Sequence[str]  # the user's uncommitted or ignored files, which would be overwritten

    @property
    def refusal(self) -> str | None:
        if self.conflicts:
            return (
                f"Nothing was merged: {self.branch} conflicts with {self.base} in "
                f"{some_of(self.conflicts)}."
            )
        if self.in_the_way:
            return _would_overwrite(self.in_the_way, self.folder)
        return None


async def commit_all(checkout: Checkout, message: str, *, attached: bool = False) -> None:
    """Commit all uncommitted work, if there is any, with the user's hooks and signing."""
    _require_no_rebase(checkout)
    if not await _has_work(checkout):
        return
    if not message.strip():
        raise WorkspaceError("The commit message is empty.")
    if unresolved := await _unresolved(checkout):
        raise WorkspaceError(
            f"{some_of(unresolved)} still has conflict markers. Resolve them first."
        )
    git = Git.as_user(checkout.root, attached=attached)
    await git.run("add", "--all")
    await git.run("commit", "--quiet", "--cleanup=whitespace", f"--message={message}")


async def preview_merge(project: Checkout, worktree: Worktree) -> MergePreview:
    checkout = await Checkout.containing(Path(worktree.path))
    _require_no_rebase(checkout)
    base, tip = await _base_of(project, worktree)
    work = await _as_if_committed(checkout) if await _has_work(checkout) else "HEAD"
    method: Literal["fast-forward", "merge commit", "already merged"] = "merge commit"
    if await _is_ancestor(checkout, work, tip):
        method = "already merged"
    elif await _is_ancestor(checkout, tip, work):
        method = "fast-forward"
    tree, conflicts = await _merged_tree(checkout, tip, work)
    changes = await _changes(checkout, tip, tree)
    folder = await project.folder_with(base)
    return MergePreview(
        branch=worktree.branch,
        base=base,
        method=method,
        folder=folder,
        uncommitted=await checkout.uncommitted(),
        commits=await checkout.commits(f"{tip}..HEAD"),
        changes=changes,
        conflicts=sorted({*conflicts, *await _unresolved(checkout)}),
        in_the_way=await _in_the_way(folder, changes) if folder else (),
    )


async def merge(
    project: Checkout, worktree: Worktree, message: str, *, attached: bool = False
) -> MergePreview:
    """Commit the worktree's work and bring it into the base branch. Returns what was done."""
    planned = await preview_merge(project, worktree)
    if planned.refusal:
        raise WorkspaceError(planned.refusal)
    if planned.method == "already merged":
        return planned
    checkout = await Checkout.containing(Path(worktree.path))
    await commit_all(checkout, message, attached=attached)

    base, tip = await _base_of(project, worktree)
    if not await _is_ancestor(checkout, tip, "HEAD"):
        await _commit_merge(checkout, tip, f"Merge branch '{worktree.branch}'", attached=attached)
    result = await checkout.git.text("rev-parse", "HEAD")
    if folder := await project.folder_with(base):
        careful = ("--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore")
        await Git.as_user(folder, attached=attached).run("merge", "--quiet", *careful, result)
    else:
        # Unlike update-ref, fetch only fast-forwards, and refuses a branch that is being rebased.
        alone = ("--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
        await project.git.run("fetch", "--quiet", *alone, ".", f"{result}:refs/heads/{base}")
    return planned


async def start_resolving(
    project: Checkout, worktree: Worktree, message: str, *, attached: bool = False
) -> list[str]:
    """Merge the base into the worktree, and return the files left in conflict there.

    peon does this, and the commit that ends it, because an agent's sandbox may forbid git's writes.
    """
    checkout = await Checkout.containing(Path(worktree.path))
    if unresolved := await _unresolved(checkout):
        return unresolved
    await commit_all(checkout, message, attached=attached)
    base, tip = await _base_of(project, worktree)
    await _require_room_for(checkout, tip)
    order = ("merge", "--no-commit", "--no-ff", "--no-squash", f"refs/heads/{base}")
    await checkout.git.run(*order, ok=(0, 1))
    return await _unmerged(checkout)


async def open_pull_request(worktree: Worktree, message: str, *, attached: bool = False) -> str:
    """Commit, push the branch and open a pull request with the user's `gh`. Returns its address."""
    if not shutil.which("gh"):
        raise WorkspaceError(
            "A pull request needs GitHub's `gh`. Install it, then run `gh auth login`."
        )
    checkout = await Checkout.containing(Path(worktree.path))
    remote = await _remote_for(checkout, worktree.base)
    await commit_all(checkout, message, attached=attached)
    git = Git.as_user(checkout.root, attached=attached)
    await git.run("push", "--set-upstream", remote, "HEAD")

    view = ("gh", "pr", "view", "--json=url,state", '--jq=select(.state == "OPEN").url')
    finished = await run_program(view, checkout.root, git.env)
    if finished.status or not finished.stdout.strip():
        title, _, body = message.strip().partition("\n")
        create = ["gh", "pr", "create", f"--title={title}", f"--body={body.strip()}"]
        create += [f"--base={worktree.base}"] if worktree.base else []
        finished = await run_program(create, checkout.root, git.env, attached=attached)
    if finished.status:
        raise WorkspaceError(f"The branch was pushed, but gh failed: {finished.complaint}")
    return finished.stdout.decode(errors="replace").strip().rpartition("\n")[2]


async def _commit_merge(checkout: Checkout, tip: str, message: str, *, attached: bool) -> None:
    """Merge in the worktree, where the user's hooks can judge the merged files."""
    await _require_room_for(checkout, tip)
    git = Git.as_user(checkout.root, attached=attached)
    plain = ("--no-ff", "--no-squash", "--commit", "--no-edit", "--no-log", "--no-gpg-sign")
    merged = await git.attempt("merge", "--quiet", *plain, f"--message={message}", tip)
    if merged.status:
        await git.attempt("merge", "--abort")
        raise WorkspaceError(f"Nothing was merged: {merged.complaint}")
    # The same commit with its parents swapped, so that the base's history stays the main line.
    signs = await git.lookup("config", "--type=bool", "commit.gpgSign") == "true"
    message = await git.text("log", "-1", "--no-show-signature", "--format=%B")
    swapped = await git.attempt(
        "commit-tree",
        "--gpg-sign" if signs else "--no-gpg-sign",
        *("-p", "HEAD^2", "-p", "HEAD^1", "-m", message, "HEAD^{tree}"),
    )
    if swapped.status:  # or the next attempt would land the unsigned one
        await git.run("reset", "--keep", "HEAD^1")
        raise WorkspaceError(f"Nothing was merged: {swapped.complaint}")
    await git.run("reset", "--soft", swapped.stdout.decode().strip())


async def _require_room_for(checkout: Checkout, tip: str) -> None:
    """Unless it fast-forwards, `git merge` overwrites ignored files without a word."""
    tree, _ = await _merged_tree(checkout, "HEAD", tip)
    if files := await _in_the_way(checkout.root, await _changes(checkout, "HEAD", tree)):
        raise WorkspaceError(_would_overwrite(files, checkout.root))


def _would_overwrite(files: Sequence[str], folder: Path | None) -> str:
    return (
        f"Nothing was merged: it would overwrite your work on {some_of(files)} "
        f"in {folder}. Commit, stash or move it first."
    )


async def _changes(checkout: Checkout, old: str, new: str) -> list[Change]:
    return parse_changes(
        await checkout.git.run("diff-tree", "-r", "-z", "-M", "--raw", "--numstat", old, new)
    )


async def _remote_for(checkout: Checkout, base: str) -> str:
    remotes = (await checkout.git.text("remote")).split()
    keys = (f"branch.{base}.pushRemote", "remote.pushDefault", f"branch.{base}.remote")
    preferred = [await checkout.git.lookup("config", key) for key in keys]
    for remote in (*preferred, "origin", *remotes):
        if remote and remote in remotes:
            return remote
    raise WorkspaceError("This repository has no remote to push to. Add one with `git remote add`.")


async def _base_of(project: Checkout, worktree: Worktree) -> tuple[str, str]:
    """The branch to merge into, and its tip."""
    base = worktree.base or await project.branch()
    if not base:
        raise WorkspaceError(f"There is no branch to merge into. Check one out in {project.root}.")
    if tip := await project.tip_of(base):
        return base, tip
    raise WorkspaceError(
        f"The base branch {base} no longer exists. "
        f"Create it again, or merge {worktree.branch} with git."
    )


def _require_no_rebase(checkout: Checkout) -> None:
    """Halfway through one, HEAD holds only some of the branch's work."""
    if any((checkout.git_dir / state).exists() for state in ("rebase-merge", "rebase-apply")):
        raise WorkspaceError(f"A rebase is under way in {checkout.root}. Finish or abort it first.")


async def _has_work(checkout: Checkout) -> bool:
    return bool(await checkout.uncommitted() or await checkout.commit_of("MERGE_HEAD"))


async def _is_ancestor(checkout: Checkout, older: str, newer: str) -> bool:
    return await checkout.git.succeeds("merge-base", "--is-ancestor", older, newer)


async def _as_if_committed(checkout: Checkout) -> str:
    """The commit that `commit_all` would make. No ref or index knows of it."""
    with tempfile.TemporaryDirectory() as scratch:
        index = Path(scratch, "index")
        await asyncio.to_thread(shutil.copy2, checkout.git_dir / "index", index)
        git = checkout.git.with_env(GIT_INDEX_FILE=index, **PEON_IDENTITY)
        await git.run("add", "--all")
        tree = await git.text("write-tree")
    merging = ("-p", "MERGE_HEAD") if await checkout.commit_of("MERGE_HEAD") else ()
    return await git.text("commit-tree", "--no-gpg-sign", "-p", "HEAD", *merging, "-m", "-", tree)


async def _merged_tree(checkout: Checkout, ours: str, theirs: str) -> tuple[str, list[str]]:
    options = ("--write-tree", "--name-only", "--no-messages", "-z")
    finished = await checkout.git.attempt("merge-tree", *options, ours, theirs)
    if finished.status not in (0, 1) or not finished.stdout:
        raise WorkspaceError(
            f"Merging needs git 2.38 or later. git merge-tree failed: {finished.complaint}"
        )
    tree, *conflicts = split_names(finished.stdout)
    return tree, conflicts


async def _unmerged(checkout: Checkout) -> list[str]:
    return await checkout.git.names("diff-files", "--name-only", "--diff-filter=U")


async def _unresolved(checkout: Checkout) -> list[str]:
    """The files in conflict that still hold markers. Those of a merge count even once staged."""
    if await checkout.commit_of("MERGE_HEAD"):
        _, conflicts = await _merged_tree(checkout, "HEAD", "MERGE_HEAD")
    else:
        conflicts = await _unmerged(checkout)

    def has_markers(path: str) -> bool:
        with suppress(OSError):
            return bool(_CONFLICT_MARKER.search((checkout.root / path).read_bytes()))
        return False

    return await asyncio.to_thread(lambda: list(filter(has_markers, conflicts)))


async def _in_the_way(folder: Path, changes: Sequence[Change]) -> list[str]:
    dirty = set(await (await Checkout.containing(folder)).uncommitted())
    touched = {path for change in changes for path in change.paths}
    added = (change.path for change in changes if change.kind in ("added", "renamed"))
    return sorted(touched & dirty | {path for path in added if os.path.isfile(folder / path)})
