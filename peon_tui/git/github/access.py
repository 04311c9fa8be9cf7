"""Asks GitHub who may push to a repository."""

import json
from urllib.parse import quote

from peon_tui.git.github.gh import Gh, GhError
from peon_tui.git.github.reading import Address


async def may_write(gh: Gh, url: str, login: str) -> bool:
    """Say whether someone has write access to a pull request's repository.

    A comment's association does not tell: a member or a collaborator may only be able to read.
    """
    at = Address.of(url)
    path = f"repos/{at.owner}/{at.name}/collaborators/{quote(login, safe='')}/permission"
    try:
        answer = json.loads(await gh.run("api", path, f"--hostname={at.host}"))
    except GhError as error:
        if "HTTP 404" in str(error):  # not a user, such as a bot
            return False
        raise
    return answer.get("permission") in ("admin", "write")
