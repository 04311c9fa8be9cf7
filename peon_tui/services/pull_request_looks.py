"""Looks at a thread's pull request on its server, and records what was found."""

import asyncio
import time
from pathlib import Path

from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import FailLook, RecordLook, StartLook
from peon_tui.domain.pull_requests import PullRequest
from peon_tui.domain.safe_text import storable
from peon_tui.domain.state import Thread
from peon_tui.git.github.gh import Gh, RateLimited
from peon_tui.git.github.reading import Reading, read_pull_request
from peon_tui.git.landing.pushing import standing
from peon_tui.git.repository import Checkout
from peon_tui.orchestration.engine import OrchestrationEngine


class PullRequestLooks:
    """Makes one look at a time, as GitHub asks of its clients."""

    def __init__(self, engine: OrchestrationEngine, folder: Path) -> None:
        """gh runs in `folder`, since a pull request outlives its worktree."""
        self._engine, self.gh = engine, Gh(folder)
        self._one_at_a_time = asyncio.Lock()
        self._limits: dict[str, float] = {}
        """When each host's rate limit resets. All its pull requests share that."""

    async def look_when_due(self, thread_id: str, due: float) -> None:
        """Make the look that was due then, unless another process has begun it."""
        url = pull_request_of(await self._engine.existing_thread(thread_id)).url
        if await self._engine.dispatch(StartLook(thread_id=thread_id, url=url, due=due)):
            await self.look(thread_id)

    async def look(self, thread_id: str) -> Reading:
        """Look now, unless a rate limit forbids it. A failure is recorded, and raised."""
        async with self._one_at_a_time:
            thread = await self._engine.existing_thread(thread_id)
            pull = pull_request_of(thread)
            url, host = pull.url, pull.url.split("/")[2]
            try:
                until = max(pull.limited_until or 0, self._limits.get(host, 0))
                if until > time.time():
                    raise RateLimited(until)
                reading = await _beside_worktree(await read_pull_request(self.gh, url), thread)
            except PeonError as error:
                limit = error.until if isinstance(error, RateLimited) else None
                self._limits[host] = limit or 0
                problem = storable(str(error))
                await self._engine.dispatch(
                    FailLook(thread_id=thread_id, url=url, problem=problem, limited_until=limit)
                )
                raise
            await self._engine.dispatch(
                RecordLook(thread_id=thread_id, url=url, pushed=pull.pushed, status=reading.status)
            )
            return reading


def pull_request_of(thread: Thread) -> PullRequest:
    """Return the thread's pull request, or refuse a thread that has none."""
    if thread.pull_request is None:
        raise PeonError("This thread has no pull request. Open one with /pr or `peon pr`.")
    return thread.pull_request


async def _beside_worktree(reading: Reading, thread: Thread) -> Reading:
    """Say how the server's commit stands to the worktree's work."""
    if not (thread.worktree and Path(thread.worktree.path).is_dir()):
        return reading
    checkout, status = await Checkout.containing(Path(thread.worktree.path)), reading.status
    head, unpushed = await standing(checkout, status.head, pull_request_of(thread).pushed)
    status = status.but(unpushed=unpushed, behind=head == "foreign")
    if head == "outdated":
        return Reading(status.but(ci="pending", failed_jobs=()), (), reading.comments)
    return Reading(status, reading.failed_jobs, reading.comments)
