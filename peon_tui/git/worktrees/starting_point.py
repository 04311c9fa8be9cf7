"""Finds the commit that a new worktree starts from, and the branch that it will merge into."""

import asyncio
import json
import shutil
import time
from dataclasses import dataclass, replace

from peon_tui.domain.state import WorktreeStart
from peon_tui.git.errors import FolderError
from peon_tui.git.programs import run_program
from peon_tui.git.repository import Checkout
from peon_tui.git.stale_locks import unlock_checkout

_ALONE = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")


@dataclass(frozen=True)
class StartingPoint:
    """Where a worktree starts. What is empty follows from the user's checkout."""

    commit: str = ""
    base: str = ""
    upstream: str = ""
    """The remote branch that the base stands for, such as `origin/main`."""
    branch: str = ""
    title: str = ""
    """What to name the branch after, in place of the thread's title."""
    pr: int | None = None
    continues: str = ""
    """The remote's branch that has the chosen name already."""


async def require_possible(source: Checkout, start: WorktreeStart) -> None:
    """Refuse a start that cannot work, as far as that is known without asking a remote."""
    if start.pr is not None:
        if start.pr < 1:
            raise FolderError(f"{start.pr} is not the number of a pull request.")
        if start.base:
            raise FolderError("A pull request has its own base. Choose one of the two.")
        if not shutil.which("gh"):
            raise FolderError(
                "Starting from a pull request needs GitHub's `gh`. "
                "Install it, then run `gh auth login`."
            )
    if (base := start.base) and not await _may_exist(source, base):
        raise FolderError(
            f"This repository has no branch, tag or commit named {base}. "
            f"For a remote's branch, write it like origin/{base}."
        )
    if name := start.branch:
        if not await _is_ref_name(source, name):
            raise FolderError(f"git does not allow {name} as the name of a branch.")
        if taken := await _clash(source, name):
            raise FolderError(
                f"The branch {taken} exists already. Choose another name, or start from it by "
                "giving it as the base."
            )


async def starting_point(source: Checkout, start: WorktreeStart) -> StartingPoint:
    """Resolve the user's choices. A remote's branch or a pull request is fetched first."""
    await require_possible(source, start)
    if start.pr:
        return await _pull_request(source, start.pr, start.branch)
    point = await _base(source, start.base) if start.base else StartingPoint()
    if start.branch:
        for remote in await _remotes(source):
            if await source.commit_of(f"refs/remotes/{remote}/{start.branch}"):
                theirs = f"{remote}/{start.branch}"
                point = replace(point, commit=await fetch_branch(source, theirs), continues=theirs)
                break
    return replace(point, branch=start.branch)


async def fetch_branch(source: Checkout, upstream: str) -> str:
    """Fetch a remote's branch, such as `origin/main`, and return its commit."""
    if not (found := await _on_remote(source, upstream)):
        raise FolderError(f"This repository no longer has the remote of {upstream}.")
    remote, branch = found
    await _fetch(source, remote, f"+refs/heads/{branch}:refs/remotes/{upstream}", upstream)
    return await source.git.text("rev-parse", f"refs/remotes/{upstream}")


async def _may_exist(source: Checkout, base: str) -> bool:
    if await _is_ref_name(source, base) and await _on_remote(source, base):
        return True
    return not (base.startswith("-") or "\0" in base) and bool(await source.commit_of(base))


async def _base(source: Checkout, name: str) -> StartingPoint:
    if await _is_ref_name(source, name):
        if tip := await source.tip_of(name):
            return StartingPoint(tip, name)
        if await _on_remote(source, name):
            return await _remote_base(source, name)
    return StartingPoint(await source.commit_of(name) or "")


async def _remote_base(source: Checkout, upstream: str) -> StartingPoint:
    """Start from a remote's branch. The base is the local one of that name, made if need be."""
    ref = f"refs/remotes/{upstream}"
    if target := await source.git.lookup("symbolic-ref", "--quiet", ref):  # as for origin/HEAD
        upstream = target.removeprefix("refs/remotes/")
    commit, found = await fetch_branch(source, upstream), await _on_remote(source, upstream)
    assert found
    remote, branch = found
    if not await source.tip_of(branch):
        made = await source.git.attempt("branch", "--no-track", "--", branch, commit)
        if not made.status:
            await source.git.run("config", f"branch.{branch}.remote", remote)
            await source.git.run("config", f"branch.{branch}.merge", f"refs/heads/{branch}")
        elif not await source.tip_of(branch):  # else another thread made it just now
            raise FolderError(f"The branch {branch} could not be made: {made.error_text}")
    return StartingPoint(commit, branch, upstream)


async def _pull_request(source: Checkout, number: int, name: str) -> StartingPoint:
    fields = "--json=url,baseRefName,headRefName,headRefOid,isCrossRepository"
    view = ("gh", "pr", "view", str(number), fields)
    finished = await run_program(view, source.root, source.git.env)
    if finished.status:
        raise FolderError(f"gh could not find pull request {number}: {finished.error_text}")
    pull = json.loads(finished.stdout)
    remote, head = await _remote_of(source, pull["url"]), pull["headRefName"]
    point = await _remote_base(source, f"{remote}/{pull['baseRefName']}")
    await _fetch(source, remote, f"refs/pull/{number}/head", f"pull request {number}")
    if not (commit := await source.commit_of(pull["headRefOid"])):
        raise FolderError(f"Pull request {number} changed while it was fetched. Try again.")
    # Under a fork's name for it, a push would make or overwrite a branch of this repository.
    if not (name or pull["isCrossRepository"] or await _clash(source, head)):
        name = head if await _is_ref_name(source, head) else ""
    return replace(point, commit=commit, branch=name, title=f"pr {number} {head}", pr=number)


async def _remote_of(source: Checkout, pull_url: str) -> str:
    """Find the remote of the repository that a pull request's address names."""
    repository = "/".join(pull_url.split("/")[-4:-2])
    if remote := await remote_leading_to(source, repository):
        return remote
    raise FolderError(f"No remote leads to {repository}. Add one with `git remote add`.")


async def remote_leading_to(source: Checkout, repository: str) -> str | None:
    """Find the remote of a repository such as `acme/app`."""
    for remote in await _remotes(source):
        url = (await source.git.lookup("config", f"remote.{remote}.url") or "").lower()
        path = url.rstrip("/").removesuffix(".git").replace(":", "/")
        if path.endswith(f"/{repository.lower()}"):
            return remote
    return None


async def _fetch(source: Checkout, remote: str, refspec: str, what: str) -> None:
    git = source.git.with_env(GIT_TERMINAL_PROMPT="0")
    began = time.time()
    try:
        fetched = await git.attempt("fetch", *_ALONE, "--", remote, refspec)
    except asyncio.CancelledError:
        await unlock_checkout(source.root, began)
        raise
    if fetched.status:
        raise FolderError(f"{what} could not be fetched: {fetched.error_text}")


async def _remotes(source: Checkout) -> list[str]:
    return sorted((await source.git.text("remote")).split(), key=lambda name: name != "origin")


async def _on_remote(source: Checkout, name: str) -> tuple[str, str] | None:
    """Split a name such as `origin/main` into its remote and its branch."""
    remotes = [remote for remote in await _remotes(source) if name.startswith(f"{remote}/")]
    remote = max(remotes, key=len, default="")
    return (remote, name[len(remote) + 1 :]) if remote else None


async def _is_ref_name(source: Checkout, name: str) -> bool:
    if name.startswith("-") or "\0" in name or name in ("HEAD", "@"):
        return False
    return await source.git.succeeds("check-ref-format", f"refs/heads/{name}")


async def _clash(source: Checkout, name: str) -> str | None:
    """Find a branch that rules the name out: the same one, or a folder of the other."""
    refs = await source.git.text("for-each-ref", "--format=%(refname:strip=2)", "refs/heads")
    wanted = f"{name.lower()}/"
    for branch in filter(None, refs.split("\n")):
        if wanted.startswith(own := f"{branch.lower()}/") or own.startswith(wanted):
            return branch
    return None
