"""The `gh` program, aimed at one folder. It holds the login, so peon never sees a token."""

import asyncio
import json
import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from peon_tui.domain.basics import PeonError
from peon_tui.domain.safe_text import one_line
from peon_tui.git.command import user_environment
from peon_tui.git.programs import ProgramResult, run_program

TIMEOUT_SECONDS = 60
_SHORTEST_LIMIT, _LONGEST_LIMIT = 60, 3600
_NOT_LOGGED_IN = 4
"""gh's exit status when it has no login at all."""
_DECORATING_VARIABLES = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG")
_PLAIN = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}


class GhError(PeonError):
    """gh failed. The message says why, and what to do."""


class NotLoggedIn(GhError):
    """gh has no login, or one that has lapsed."""


class NotGitHub(GhError):
    """No remote of the repository is on a host that gh knows."""


class RateLimited(GhError):
    """GitHub takes no more requests until a time."""

    until: float

    def __init__(self, until: float) -> None:
        super().__init__("GitHub's rate limit has been reached. Try again later.")
        self.until = until


@dataclass(frozen=True)
class Gh:
    cwd: Path

    async def run(self, *args: str, stdin: bytes | None = None) -> bytes:
        """Run gh without a terminal, and return its output or raise a `GhError`."""
        env = {k: v for k, v in user_environment().items() if k not in _DECORATING_VARIABLES}
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                finished = await run_program(("gh", *args), self.cwd, env | _PLAIN, stdin=stdin)
        except TimeoutError:
            raise GhError(f"gh gave no answer in {TIMEOUT_SECONDS} seconds.") from None
        if finished.status:
            raise _failure(finished)
        return finished.stdout

    async def graphql(self, host: str, query: str, **variables: object) -> Any:
        """Return a query's data. An answer with any error in it raises a `GhError`."""
        request = json.dumps({"query": query, "variables": variables}).encode()
        options = (f"--hostname={host}", "--include", "--input=-")
        reply = await self.run("api", "graphql", *options, stdin=request)
        try:
            return json.loads(_split(reply)[1])["data"]
        except (ValueError, KeyError, TypeError) as error:
            raise GhError(f"The answer from {host} is not GitHub's. Check the network.") from error


def _split(reply: bytes) -> tuple[dict[str, str], bytes]:
    """Split the output of `gh api --include` into its headers, in lower case, and its body."""
    head, _, body = reply.partition(b"\r\n\r\n")
    fields = (line.partition(":") for line in head.decode(errors="replace").lower().splitlines())
    return {name: value.strip() for name, _, value in fields}, body


def _failure(finished: ProgramResult) -> GhError:
    said = one_line(finished.error_text).removeprefix("gh: ")
    if "none of the git remotes" in said:
        return NotGitHub("No remote of this repository is on a host that gh is logged in to.")
    if finished.status == _NOT_LOGGED_IN or "HTTP 401" in said:
        return NotLoggedIn("gh is not logged in, or its login has lapsed. Run `gh auth login`.")
    if re.search(r"rate limit|HTTP 429", said, re.IGNORECASE):
        return RateLimited(_reset_time(_split(finished.stdout)[0]))
    return GhError(f"gh failed: {said[:500]}")


def _reset_time(headers: dict[str, str]) -> float:
    now, wait = time.time(), 0.0
    if (after := headers.get("retry-after", "")).isdecimal():
        wait = int(after)
    elif headers.get("x-ratelimit-remaining") == "0":
        reset = headers.get("x-ratelimit-reset", "")
        wait = int(reset) - now if reset.isdecimal() else 0
    return now + min(max(wait, _SHORTEST_LIMIT), _LONGEST_LIMIT)
