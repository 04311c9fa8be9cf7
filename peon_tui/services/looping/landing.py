"""A loop's last stages: its merge or push, and the feedback on its pull request.

Each can be done again after a crash, and lands no tree but the one that passed.
"""

import asyncio

from peon_tui.domain.checks import CheckFailed
from peon_tui.domain.commands import AdvanceLoop
from peon_tui.domain.landing import MergeConflicts
from peon_tui.domain.messages import Prompt
from peon_tui.domain.rules.loop_policy import Situation, Step, retry, send_back, stop
from peon_tui.git.github.gh import GhError
from peon_tui.services.checks import CheckService
from peon_tui.services.descriptions import DescriptionService
from peon_tui.services.dispatcher import Dispatcher
from peon_tui.services.merges import MergeService
from peon_tui.services.pull_request_looks import pull_request_of
from peon_tui.services.pull_requests import PullRequestService
from peon_tui.services.worktrees import WorktreeService

SECONDS_AFTER_GH_FAILS = 300
_CHANGED = "Nothing has landed: the files have changed since they passed."
_NOTHING = "The check passes, and the thread has nothing to land."


def advance(
    at: Situation, step: Step, prompt: Prompt | None = None, detail: str = ""
) -> AdvanceLoop:
    """Make the command that stores a step."""
    return AdvanceLoop(thread_id=at.thread.id, loop=step.loop, prompt=prompt, detail=detail)


class LoopLanding:
    def __init__(
        self,
        dispatcher: Dispatcher,
        worktrees: WorktreeService,
        checks: CheckService,
        merges: MergeService,
        pulls: PullRequestService,
        descriptions: DescriptionService,
    ) -> None:
        self._dispatcher, self._worktrees, self._checks = dispatcher, worktrees, checks
        self._merges, self._pulls, self._descriptions = merges, pulls, descriptions

    async def land(self, at: Situation) -> AdvanceLoop:
        if at.loop.goal.land == "pr":
            return advance(at, await self._push(at))
        try:
            return advance(at, await self._merge(at))
        except MergeConflicts:
            step = send_back(at, "record", "The work conflicts with its base")
            prompt = None if step.loop.end else await self._merges.resolution(at.thread.id, "")
        except CheckFailed:
            thread = await self._dispatcher.thread(at.thread.id)
            at = Situation(thread, at.loop, at.now)
            step = send_back(at, "record", "The check fails on the merged result")
            prompt = None if step.loop.end else await self._checks.failure_prompt(thread)
        return advance(at, step, prompt)

    async def feedback(self, at: Situation) -> AdvanceLoop:
        """Send the failed jobs, and the comments of those who could push the change themselves."""
        pull = pull_request_of(at.thread)
        try:
            trusted = await self._pulls.comments_by_writers(pull)
            prompt, sent = await self._pulls.feedback(at.thread.id, trusted)
        except GhError as error:
            await asyncio.sleep(SECONDS_AFTER_GH_FAILS)
            return advance(at, retry(at, "record", str(error)))
        others = tuple(each.id for each in pull.new_comments if each.id not in trusted)
        loop = at.loop.but(ignored=others)
        if prompt is None and others != at.loop.ignored:
            return advance(at, Step("record", loop))
        if prompt is None:
            return advance(at, retry(at, "record", "GitHub names nothing to mend."))
        # A comment may need no change, but failing CI does.
        failing = (await self._pulls.preview_push(at.thread.id)).tree if pull.ci == "failed" else ""
        at = Situation(at.thread, loop.but(tree=failing), at.now)
        step = send_back(at, "record", "The pull request still needs work")
        return advance(at, step, prompt).but(comments=sent)

    async def _merge(self, at: Situation) -> Step:
        thread_id, loop, merged = at.thread.id, at.loop, at.thread.landing == "merged"
        preview = await self._merges.preview(thread_id, check="")
        if preview.method == "already merged":
            if not merged:
                return stop(at, "passed", _NOTHING)
        elif not preview.is_of(loop.tree):
            return stop(at, "held", _CHANGED)
        message = await self._worktrees.message(thread_id)
        reviewed = "" if preview.method == "already merged" else loop.tree
        result = await self._merges.merge(
            thread_id, message, check=loop.goal.check, reviewed=reviewed
        )
        kept = " Its worktree is kept, for the files that only it has." * bool(result.kept_for)
        return stop(at, "landed", f"Landed on {preview.base} in round {loop.round}.{kept}")

    async def _push(self, at: Situation) -> Step:
        thread_id, loop = at.thread.id, at.loop
        preview = await self._pulls.preview_push(thread_id)
        if preview.tree != loop.tree:
            return stop(at, "held", _CHANGED)
        if preview.base_commits:
            text = "The push would publish your own unpushed commits too. /pr shows them."
            return stop(at, "held", text)
        if loop.goal.follow and any(
            path.startswith(".github/") for path in (*preview.files, *preview.deleted)
        ):
            return stop(at, "weakened", "The mend changes the CI itself. Look, then push with /pr.")
        is_empty = not (preview.commits or preview.uncommitted)
        if is_empty and loop.goal.follow:
            return Step("record", loop.but(stage="following"))
        if is_empty and not (preview.updates or at.thread.added or at.thread.removed):
            return stop(at, "passed", _NOTHING)
        text = await self._descriptions.offered(
            thread_id, "commit" if preview.updates else "pull request"
        )
        result = await self._pulls.push(thread_id, preview, text)
        if loop.goal.follow:
            return Step("record", loop.but(stage="following"))
        return stop(at, "landed" if result.pull_request else "held", result.text)
