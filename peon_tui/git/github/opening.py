"""Finds or opens the pull request of a branch that has been pushed."""

import json
import re
from urllib.parse import quote, urlsplit

from peon_tui.domain.state import Worktree
from peon_tui.git.errors import FolderError
from peon_tui.git.github.gh import Gh, GhError, NotGitHub, NotLoggedIn
from peon_tui.git.repository import Checkout
from peon_tui.git.worktrees.starting_point import remote_leading_to

_REMOTE_LINK = re.compile(
    r"^remote:.*?(https?://[!-~]*/(?:pull|merge_request|compare)[!-~]*)", re.MULTILINE
)
_SCP_LIKE = re.compile(r"(?:[^@/]+@)?([\w.-]+):(?!//)/?(.+)")


async def open_or_find(gh: Gh, description: str, base: str, *, draft: bool) -> str:
    """Return the address of the open pull request of the folder's branch, opening it if need be.

    gh chooses the repository, so from a fork it is the upstream one.
    """
    try:
        found = await gh.run("pr", "view", "--json=url,state", '--jq=select(.state == "OPEN").url')
    except GhError as error:
        if type(error) is not GhError:  # creating would fail in the same way
            raise
        found = b""
    if not found.strip():
        title, _, body = description.strip().partition("\n")
        options = [f"--title={title.strip()}", f"--body={body.strip()}"]
        options += [f"--base={base}"] * bool(base) + ["--draft"] * draft
        found = await gh.run("pr", "create", *options)
    return found.decode(errors="replace").strip().rpartition("\n")[2]


async def own_branch_of(checkout: Checkout, worktree: Worktree) -> tuple[str, str, str, str] | None:
    """Return the address, remote, branch and commit of the pull request that a worktree began at.

    One from a fork needs a remote that leads there. Without, it is refused while it is open and
    the worktree is on its branch, since a push would open a second one. Otherwise this gives None.
    """
    fields = "url,state,headRefName,headRefOid,isCrossRepository,headRepository,headRepositoryOwner"
    view = ("pr", "view", str(worktree.pr), f"--json={fields}")
    pull = json.loads(await Gh(checkout.root).run(*view))
    remote: str | None = worktree.upstream.removesuffix(f"/{worktree.base}")
    if pull["isCrossRepository"]:
        server, _, name, _, _ = pull["url"].rsplit("/", 4)
        owner = (pull["headRepositoryOwner"] or {}).get("login")
        fork = f"{owner}/{(pull['headRepository'] or {}).get('name') or name}"
        remote = await remote_leading_to(checkout, fork)
        if not remote and pull["state"] == "OPEN" and await checkout.branch() == worktree.branch:
            raise FolderError(
                f"Pull request #{worktree.pr} comes from the fork {fork}, and no remote leads "
                f"there. To push to it, if its author allows that, run `git remote add -f {owner} "
                f"{server}/{fork}.git`. To open your own, run `git switch -c NAME` in the worktree."
            )
    return (pull["url"], remote, pull["headRefName"], pull["headRefOid"]) if remote else None


def is_other_host(error: GhError, remote_url: str) -> bool:
    """Say whether gh failed only because the remote is not on GitHub."""
    unknown = isinstance(error, NotLoggedIn) and "github" not in _host_and_path(remote_url)[0]
    return unknown or isinstance(error, NotGitHub)


def link_for(remote_url: str, branch: str, push_output: str) -> str:
    """Find where to open a pull request by hand, or else the repository's page, or nothing."""
    if offered := _REMOTE_LINK.search(push_output):
        return offered[1]
    host, path = _host_and_path(remote_url)
    if "." not in host:  # a folder, or an alias of ssh's
        return ""
    page, name = f"https://{host}/{path}", quote(branch)
    if "github" in host:
        return f"{page}/pull/new/{name}"
    if "gitlab" in host:
        return f"{page}/-/merge_requests/new?merge_request%5Bsource_branch%5D={name}"
    return page


def _host_and_path(remote_url: str) -> tuple[str, str]:
    """Split a remote's URL, leaving out any user name and password."""
    host = path = ""
    if "://" in remote_url:
        parts = urlsplit(remote_url)
        host, path = parts.hostname or "", parts.path
        if parts.scheme.startswith("http"):
            host = parts.netloc.rpartition("@")[2]
    elif short := _SCP_LIKE.fullmatch(remote_url):
        host, path = short.groups()
    return host, path.strip("/").removesuffix(".git")
