"""Pushes a worktree's branch, and compares it with what others have pushed there."""

from dataclasses import dataclass
from typing import Literal

from peon_tui.domain.previews import PushPreview, RemoteHasCommits
from peon_tui.domain.pull_requests import PullRequest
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
from peon_tui.git.landing.merging import is_ancestor
from peon_tui.git.repository import Checkout
from peon_tui.git.worktrees.hooks import git_with_hooks

_ALONE = ("--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")


@dataclass(frozen=True)
class Pushed:
    commit: str
    remote_url: str
    output: str
    """What the server said, which often has a link."""


async def destination(
    checkout: Checkout, worktree: Worktree, pull: PullRequest | None
) -> tuple[str, str]:
    """Name the remote and the branch to push to: an open pull request's, or else the usual."""
    require_no_rebase(checkout)
    if not (branch := await checkout.branch()) or branch == worktree.base:
        raise FolderError(
            f"The worktree is not on a branch of its own. Switch it to {worktree.branch} first."
        )
    if pull and pull.is_open and branch in (pull.branch, worktree.branch):
        return pull.remote, pull.branch
    return await _remote_for(checkout, branch, worktree.base), branch


async def preview_push(
    checkout: Checkout, worktree: Worktree, pull: PullRequest | None
) -> PushPreview:
    """List all that a push would send, without asking the remote."""
    remote, branch = await destination(checkout, worktree, pull)
    head = await checkout.git.text("rev-parse", "HEAD")
    work = await as_if_committed(checkout) if await has_work(checkout) else head
    parents = [head, *filter(None, [await checkout.merge_head()])]
    pushed = f"--remotes={remote}"
    base = [tip] if worktree.base and (tip := await checkout.tip_of(worktree.base)) else []
    await require_fit_to_land(checkout, work, pushed, *base)
    leaving = await checkout.commits(*parents, "--not", pushed)
    own = await checkout.commits(*parents, "--not", pushed, *base)
    files = await files_in_commits(checkout, work, "--not", pushed, kinds="AMT")
    deleted = await files_in_commits(checkout, work, "--not", pushed, kinds="D")
    same = pull and pull.is_open and (pull.remote, pull.branch) == (remote, branch)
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
        updates=pull.number if pull and same else None,
    )


async def commit_and_push(
    checkout: Checkout, previewed: PushPreview, message: str, *, replace: str, attached: bool
) -> Pushed:
    """Commit, and push exactly what was previewed. The remote's tip may go only if it is `replace`.

    Raises `RemoteHasCommits` if the remote's branch has commits that would be lost.
    """
    await commit_all(checkout, message, attached=attached)
    head = await checkout.git.text("rev-parse", "HEAD")
    tree = await checkout.git.text("rev-parse", f"{head}^{{tree}}")
    parent = await checkout.commit_of(f"{head}^")
    if tree != previewed.tree or previewed.head not in (head, parent):
        raise FolderError(
            "The work was committed, but not pushed: a hook changed it. Ask again to see it."
        )
    remote, ref = previewed.remote, f"refs/heads/{previewed.branch}"
    options = ["--porcelain", "--no-follow-tags", "--recurse-submodules=no"]
    if replace:
        if not await _was_on_branch(checkout, replace):
            raise FolderError("peon replaces only commits that were pushed from this worktree.")
        options.append(f"--force-with-lease={ref}:{replace}")
    git = git_with_hooks(checkout, attached=attached)
    pushed = await git.attempt("push", *options, "--", remote, f"{head}:{ref}")
    if b"\t[rejected] (" in pushed.stdout:
        tip = await fetch_tip(checkout, remote, previewed.branch, attached=attached)
        raise await _refusal(checkout, previewed, tip)
    if pushed.status:
        raise FolderError(f"git push failed: {pushed.error_text}")
    local = await checkout.branch()
    await git.run("config", f"branch.{local}.remote", remote)
    await git.run("config", f"branch.{local}.merge", ref)
    urls = [await git.lookup("config", f"remote.{remote}.{key}") for key in ("pushurl", "url")]
    return Pushed(head, urls[0] or urls[1] or "", pushed.stderr.decode(errors="replace"))


async def fetch_tip(checkout: Checkout, remote: str, branch: str, *, attached: bool) -> str:
    """Fetch a branch from where pushes to the remote go, and return its commit."""
    git, ref = git_with_hooks(checkout, attached=attached), f"refs/remotes/{remote}/{branch}"
    source = await git.lookup("config", f"remote.{remote}.pushurl") or remote
    await git.run("fetch", "--quiet", *_ALONE, "--", source, f"+refs/heads/{branch}:{ref}")
    return await git.text("rev-parse", ref)


async def standing(
    checkout: Checkout, head: str, pushed: str
) -> tuple[Literal["current", "outdated", "foreign"], bool]:
    """Say what the server's `head` is to the worktree, and whether it lacks some of its work.

    It is outdated while the server has yet to notice peon's last push.
    """
    local, dirty = await checkout.git.text("rev-parse", "HEAD"), await has_work(checkout)
    if head == local:
        return "current", dirty
    unpushed = dirty or local != pushed
    if not await checkout.commit_of(head):
        return "foreign", unpushed
    if await is_ancestor(checkout, head, local) or await _was_on_branch(checkout, head):
        return ("current", True) if unpushed else ("outdated", False)
    return "foreign", unpushed


async def _refusal(checkout: Checkout, previewed: PushPreview, tip: str) -> RemoteHasCommits:
    cause: Literal["others", "rewritten", "name taken"] = "others"
    tracked = await checkout.git.lookup("config", f"branch.{await checkout.branch()}.merge")
    if await _was_on_branch(checkout, tip):
        cause = "rewritten"
    elif not (previewed.updates or tracked == f"refs/heads/{previewed.branch}"):
        cause = "name taken"
    commits = await their_commits(checkout, tip)
    return RemoteHasCommits(f"{previewed.remote}/{previewed.branch}", tip, commits, cause)


async def their_commits(checkout: Checkout, tip: str) -> list[str]:
    """List the commits up to `tip` that the worktree lacks, each with its author."""
    options = ("--no-show-signature", "--format=%h %s (%an)")
    return await checkout.git.names("log", *options, f"HEAD..{tip}", "--")


async def _was_on_branch(checkout: Checkout, commit: str) -> bool:
    """Say whether the commit was once the worktree's own tip, as before a rebase."""
    return commit in (await checkout.git.text("rev-list", "--walk-reflogs", "HEAD", "--")).split()


async def _remote_for(checkout: Checkout, branch: str, base: str) -> str:
    """Choose the remote. Beside an `upstream`, `origin` is the user's fork, as it is to gh."""
    remotes = (await checkout.git.text("remote")).split()
    keys = (f"branch.{branch}.pushRemote", f"branch.{base}.pushRemote", "remote.pushDefault")
    preferred = [await checkout.git.lookup("config", key) for key in keys]
    preferred.append(await checkout.git.lookup("config", f"branch.{branch}.remote"))
    if (tracked := await checkout.git.lookup("config", f"branch.{base}.remote")) != "upstream":
        preferred.append(tracked)
    for remote in (*preferred, "origin", tracked, *remotes):
        if remote and remote in remotes:
            return remote
    raise FolderError("This repository has no remote to push to. Add one with `git remote add`.")
