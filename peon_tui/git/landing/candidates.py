"""The result of a merge: as a commit for the check to judge, and as the commit that lands."""

import tempfile
from pathlib import Path

from peon_tui.domain.checks import MergeCandidate
from peon_tui.git.command import PEON_IDENTITY
from peon_tui.git.errors import FolderError
from peon_tui.git.landing.conflicts import merged_tree
from peon_tui.git.repository import Checkout
from peon_tui.git.worktrees.hooks import git_with_hooks

_MERGE_HOOKS = ("pre-merge-commit", "prepare-commit-msg", "commit-msg", "post-merge")


async def merge_candidate(checkout: Checkout, base: str, tip: str, work: str) -> MergeCandidate:
    """Make a commit of the merged files, on no branch."""
    tree, _ = await merged_tree(checkout, tip, work)
    git, parents = checkout.git.with_env(**PEON_IDENTITY), ("-p", tip, "-p", work)
    commit = await git.text("commit-tree", "--no-gpg-sign", *parents, "-m", "Merge", tree)
    return MergeCandidate(base=base, commit=commit, tree=tree)


async def as_one_commit(checkout: Checkout, tip: str, message: str, *, attached: bool) -> str:
    """Return a commit with HEAD's files that moves the base by one step along its first parents.

    That is HEAD, or else a new merge commit, so that no unchecked commit joins the main line.
    """
    git = git_with_hooks(checkout, attached=attached)
    if await checkout.commit_of("HEAD^1") == tip:
        return await checkout.git.text("rev-parse", "HEAD")
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch, "MERGE_MSG")).write_text(f"{message}\n", errors="surrogateescape")
        made = await git.attempt("hook", "run", "--ignore-missing", "commit-msg", "--", file)
        if not made.status:
            signing = "--gpg-sign" if await _signs(checkout) else "--no-gpg-sign"
            parents = ("-p", tip, "-p", "HEAD")
            made = await git.attempt("commit-tree", signing, *parents, "-F", file, "HEAD^{tree}")
    if made.status:
        raise FolderError(f"Nothing was merged: {made.error_text}")
    return made.stdout.decode().strip()


async def merge_may_ask(checkout: Checkout) -> bool:
    """Say whether a merge would run a hook or a signing key, either of which may ask the user."""
    git = git_with_hooks(checkout, attached=False)
    hooks = Path(await git.text("rev-parse", "--path-format=absolute", "--git-path", "hooks"))
    if any((hooks / name).exists() for name in _MERGE_HOOKS):
        return True
    events = f"^({'|'.join(_MERGE_HOOKS)})$"  # newer versions of git take hooks as settings too
    in_settings = await git.succeeds("config", "--get-regexp", r"^hook\..*\.event$", events)
    return in_settings or await _signs(checkout)


async def _signs(checkout: Checkout) -> bool:
    return await checkout.git.lookup("config", "--type=bool", "commit.gpgSign") == "true"
