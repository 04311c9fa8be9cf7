"""Pushes a worktree's branch and opens a pull request, with the user's `gh`."""

import shutil
from pathlib import Path

from peon_tui.domain.previews import PushPreview
from peon_tui.domain.state import Worktree
from peon_tui.git.errors import FolderError
from peon_tui.git.landing.committing import (
    as_if_committed,
    commit_all,
    files_in_commits,
    has_work,
    require_fit_to_land,
    require_no_rebase,
    uncommitted_work,
)
from peon_tui.git.programs import run_program
from peon_tui.git.repository import Checkout
from peon_tui.git.worktrees.hooks import git_with_hooks


async def preview_push(worktree: Worktree) -> PushPreview:
    if not shutil.which("gh"):
        raise FolderError(
            "A pull request needs GitHub's `gh`. Install it, then run `gh auth login`."
        )
    checkout = await Checkout.containing(Path(worktree.path))
    require_no_rebase(checkout)
    remote, branch = await _remote_for(checkout, worktree.base), await checkout.branch()
    if not branch or branch == worktree.base:
        raise FolderError(
            f"The worktree is not on a branch of its own. Switch it to {worktree.branch} first."
        )
    head = await checkout.git.text("rev-parse", "HEAD")
    work = await as_if_committed(checkout) if await has_work(checkout) else head
    parents = [head, *filter(None, [await checkout.commit_of("MERGE_HEAD")])]
    pushed = f"--remotes={remote}"
    base = [tip] if worktree.base and (tip := await checkout.tip_of(worktree.base)) else []
    await require_fit_to_land(checkout, work, pushed, *base)
    leaving = await checkout.commits(*parents, "--not", pushed)
    own = await checkout.commits(*parents, "--not", pushed, *base)
    files = await files_in_commits(checkout, work, "--not", pushed, kinds="AMT")
    deleted = await files_in_commits(checkout, work, "--not", pushed, kinds="D")
    return PushPreview(
        remote=remote,
        branch=branch,
        commits=own,
        base_commits=[commit for commit in leaving if commit not in own],
        uncommitted=await uncommitted_work(checkout),
        files=sorted(files),
        deleted=sorted(deleted.keys() - files.keys()),
        head=head,
        tree=await checkout.git.text("rev-parse", f"{work}^{{tree}}"),
    )


async def open_pull_request(
    worktree: Worktree, previewed: PushPreview, message: str, *, attached: bool = False
) -> str:
    """Commit, push exactly what was previewed, and return the pull request's address."""
    if await preview_push(worktree) != previewed:
        raise FolderError(
            "Nothing was pushed: the work has changed since the preview. Ask again to see it."
        )
    checkout = await Checkout.containing(Path(worktree.path))
    await commit_all(checkout, message, attached=attached)
    head = await checkout.git.text("rev-parse", "HEAD")
    tree = await checkout.git.text("rev-parse", f"{head}^{{tree}}")
    parent = await checkout.commit_of(f"{head}^")
    if tree != previewed.tree or previewed.head not in (head, parent):
        raise FolderError(
            "The work was committed, but not pushed: a hook changed it. Ask again to see it."
        )
    git, ref = git_with_hooks(checkout, attached=attached), f"refs/heads/{previewed.branch}"
    alone = ("--no-follow-tags", "--recurse-submodules=no")
    await git.run("push", *alone, "--", previewed.remote, f"{head}:{ref}")
    await git.run("config", f"branch.{previewed.branch}.remote", previewed.remote)
    await git.run("config", f"branch.{previewed.branch}.merge", ref)

    view = ("gh", "pr", "view", "--json=url,state", '--jq=select(.state == "OPEN").url')
    finished = await run_program(view, checkout.root, git.env)
    if finished.status or not finished.stdout.strip():
        title, _, body = message.strip().partition("\n")
        create = ["gh", "pr", "create", f"--title={title}", f"--body={body.strip()}"]
        create += [f"--base={worktree.base}"] if worktree.base else []
        finished = await run_program(create, checkout.root, git.env, attached=attached)
    if finished.status:
        raise FolderError(f"The branch was pushed, but gh failed: {finished.error_text}")
    return finished.stdout.decode(errors="replace").strip().rpartition("\n")[2]


async def _remote_for(checkout: Checkout, base: str) -> str:
    remotes = (await checkout.git.text("remote")).split()
    keys = (f"branch.{base}.pushRemote", "remote.pushDefault", f"branch.{base}.remote")
    preferred = [await checkout.git.lookup("config", key) for key in keys]
    for remote in (*preferred, "origin", *remotes):
        if remote and remote in remotes:
            return remote
    raise FolderError("This repository has no remote to push to. Add one with `git remote add`.")
