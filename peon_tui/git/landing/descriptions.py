"""Gathers what a commit message or a pull request's description is written from."""

import re
from pathlib import Path

from peon_tui.git.landing.committing import as_if_committed, has_work
from peon_tui.git.repository import Checkout

_PULL_TEMPLATE = re.compile(r"(\.github/|docs/)?pull_request_template(\.md|\.txt|/.+\.md)?", re.I)
_TEMPLATE_FOLDERS = (".github/", "", "docs/")
TEMPLATE_CHARACTERS = 8_000


async def pull_request_template(checkout: Checkout) -> str:
    """Read the template from where GitHub looks. It comes from HEAD, so no link is followed."""
    found = []
    for entry in await checkout.git.names("ls-tree", "-r", "HEAD"):
        record, _, path = entry.partition("\t")
        if record.startswith("100") and (match := _PULL_TEMPLATE.fullmatch(path)):
            one_of_several = (match[2] or "").startswith("/")
            folder = _TEMPLATE_FOLDERS.index((match[1] or "").lower())
            found.append((one_of_several, folder, path, record.split()[2]))
    if not found:
        return ""
    text = await checkout.git.run("cat-file", "blob", min(found)[-1])
    return text.decode(errors="replace").replace("\r\n", "\n")[:TEMPLATE_CHARACTERS].strip()


async def commit_template(checkout: Checkout) -> str:
    """Read the file that the user's `commit.template` names, if there is one."""
    path = await checkout.git.lookup("config", "--type=path", "commit.template")
    try:
        text = Path(checkout.root, path).read_text(errors="replace") if path else ""
    except OSError:
        return ""
    return text[:TEMPLATE_CHARACTERS].strip()


async def recent_messages(checkout: Checkout, revision: str, count: int = 10) -> list[str]:
    """Return the latest commit messages up to a revision, as examples of the project's style."""
    options = ("--no-show-signature", "--no-merges", "--format=%B", f"--max-count={count}")
    return [text.strip() for text in await checkout.git.names("log", *options, revision, "--")]


async def patch_since(checkout: Checkout, commit: str) -> str:
    """Return a summary and the patch of all the work since a commit, committed or not."""
    work = await as_if_committed(checkout) if await has_work(checkout) else "HEAD"
    options = ("-r", "-M", "--stat=200", "--patch", "--no-color")
    return (await checkout.git.run("diff-tree", *options, commit, work)).decode(errors="replace")
