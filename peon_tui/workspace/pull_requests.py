"""Pushes a worktree's branch and opens a pull request, with the user's `gh`."""

import shutil
from pathlib import Path

from peon_tui.domain.state import Worktree
from peon_tui.workspace.committing import commit_all
from peon_tui.workspace.errors import WorkspaceError
from peon_tui.workspace.git import Git
from peon_tui.workspace.programs import run_program
from peon_tui.workspace.repository import Checkout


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


async def _remote_for(checkout: Checkout, base: str) -> str:
    remotes = (await checkout.git.text("remote")).split()
    keys = (f"branch.{base}.pushRemote", "remote.pushDefault", f"branch.{base}.remote")
    preferred = [await checkout.git.lookup("config", key) for key in keys]
    for remote in (*preferred, "origin", *remotes):
        if remote and remote in remotes:
            return remote
    raise WorkspaceError("This repository has no remote to push to. Add one with `git remote add`.")
