"""Commits a worktree's uncommitted work, and refuses work that must not leave the worktree."""

import asyncio
import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path

from peon_tui.domain.safe_text import some_of
from peon_tui.git.command import PEON_IDENTITY, Git, join_names, split_names
from peon_tui.git.confined_hooks import is_confined
from peon_tui.git.errors import FolderError
from peon_tui.git.landing.conflicts import unresolved
from peon_tui.git.repository import GITLINK, Checkout
from peon_tui.git.worktrees.copied_files import copied_into
from peon_tui.git.worktrees.hooks import git_with_hooks


async def commit_all(checkout: Checkout, message: str, *, attached: bool = False) -> None:
    """Commit all uncommitted work, if there is any, with the user's hooks and signing."""
    require_no_rebase(checkout)
    if not await has_work(checkout):
        await _unstage_copies(checkout.git, checkout)
        return
    if not message.strip():
        raise FolderError("The commit message is empty.")
    if files := await unresolved(checkout):
        raise FolderError(f"{some_of(files)} still has conflict markers. Resolve them first.")
    git = git_with_hooks(checkout, attached=attached)
    await _stage(git, checkout)
    await git.run("commit", "--quiet", "--cleanup=whitespace", f"--message={message}")


async def as_if_committed(checkout: Checkout) -> str:
    """The commit that `commit_all` would make. No ref or index knows of it."""
    return (await commit_and_tree(checkout))[0]


async def commit_and_tree(checkout: Checkout) -> tuple[str, str]:
    """The commit of `as_if_committed`, and its tree."""
    with tempfile.TemporaryDirectory() as scratch:
        index = Path(scratch, "index")
        await asyncio.to_thread(shutil.copy2, checkout.git_dir / "index", index)
        git = checkout.git.with_env(GIT_INDEX_FILE=index, **PEON_IDENTITY)
        await _stage(git, checkout)
        tree = await git.text("write-tree")
    merging = ("-p", "MERGE_HEAD") if await checkout.merge_head() else ()
    options = ("--no-gpg-sign", "-p", "HEAD", *merging, "-m", "-")
    return await git.text("commit-tree", *options, tree), tree


def require_no_rebase(checkout: Checkout) -> None:
    """Refuse during a rebase, when HEAD holds only some of the branch's work."""
    if any((checkout.git_dir / state).exists() for state in ("rebase-merge", "rebase-apply")):
        raise FolderError(f"A rebase is under way in {checkout.root}. Finish or abort it first.")


async def has_work(checkout: Checkout) -> bool:
    return bool(await uncommitted_work(checkout) or await checkout.merge_head())


async def uncommitted_work(checkout: Checkout) -> list[str]:
    """The paths that `commit_all` would commit."""
    paths = await checkout.uncommitted()
    if copies := copied_into(checkout).intersection(paths):
        copies -= await _committed(checkout)
    return [path for path in paths if path not in copies]


async def require_fit_to_land(checkout: Checkout, work: str, *landed: str) -> None:
    """Refuse what the agent's own commits hold, up to `work`, that peon would not have committed.

    Commits that the `landed` revisions have are not judged.
    """
    added = await files_in_commits(checkout, work, "--not", *landed, kinds="AT")
    if copies := copied_into(checkout) & added.keys():
        raise FolderError(
            f"A commit in the worktree holds {some_of(sorted(copies))}, which peon copied in from "
            "your ignored files. Have the agent take that out of the branch's history, as deleting "
            "it is not enough. If you do mean to share it, merge or push with git."
        )
    if links := {path for path, mode in added.items() if mode == GITLINK}:
        remaining = _gitlinks(await checkout.git.names("ls-tree", "-r", work))
        await _require_submodules(checkout, links & remaining)


async def files_in_commits(checkout: Checkout, *revisions: str, kinds: str) -> dict[str, str]:
    """The latest mode of each file that any commit of a range changes in one of git's `kinds`."""
    commits = await checkout.git.run("rev-list", "--reverse", "--topo-order", *revisions, "--")
    options = ["-r", "-c", "-z", "--raw", "--root", "--no-commit-id", "--no-renames"]
    options += ["--ignore-submodules=none", f"--diff-filter={kinds}"]
    fields = split_names(await checkout.git.run("diff-tree", "--stdin", *options, stdin=commits))
    # A record has a colon and a mode for each parent, and then the commit's own mode.
    records = zip(fields[::2], fields[1::2], strict=True)
    return {path: record.split()[record.count(":")] for record, path in records}


async def _stage(git: Git, checkout: Checkout) -> None:
    untracked, staged = await asyncio.gather(
        git.names("ls-files", "--others", "--exclude-standard"), git.names("ls-files", "--stage")
    )
    # Git lists a repository as one name, with a slash.
    nested = {path[:-1] for path in untracked if path.endswith("/")} | _gitlinks(staged)
    if nested and is_confined(checkout) and (new := sorted(nested - await _committed(checkout))):
        raise FolderError(
            f"The sandboxed thread made a git repository in {some_of(new)}, whose settings git "
            "would obey outside the sandbox. Ignore that folder, or delete its .git."
        )
    if nested:
        await _require_submodules(checkout, nested - await _committed(checkout))
    # Without --sparse, git refuses new files outside a sparse checkout's folders.
    await git.run("add", "--all", "--sparse")
    await _unstage_copies(git, checkout)


async def _unstage_copies(git: Git, checkout: Checkout) -> None:
    if (copies := copied_into(checkout)) and (staged := copies & set(await git.names("ls-files"))):
        names = join_names(staged - await _committed(checkout))
        await git.run("update-index", "--force-remove", "-z", "--stdin", stdin=names)


async def _committed(checkout: Checkout) -> set[str]:
    """The paths that the next commit's parents have."""
    paths: set[str] = set()
    for parent in filter(None, ["HEAD", await checkout.merge_head()]):
        paths.update(await checkout.git.names("ls-tree", "-r", "--name-only", parent))
    return paths


def _gitlinks(records: Collection[str]) -> set[str]:
    return {record.split("\t", 1)[1] for record in records if record.startswith(GITLINK)}


async def _require_submodules(checkout: Checkout, repositories: set[str]) -> None:
    """Refuse nested repositories that are not submodules: git would commit only a pointer."""
    if not repositories:
        return
    query = ("config", "-z", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    entries = split_names(await checkout.git.run(*query, ok=(0, 1)))
    if strays := sorted(repositories - {entry.partition("\n")[2] for entry in entries}):
        raise FolderError(
            f"The worktree holds another git repository, in {some_of(strays)}. Git would commit "
            "an empty folder in place of its files. Make it a submodule, ignore it, move it out, "
            "or delete its .git. If git already tracks it, also run `git rm --cached` on it."
        )
