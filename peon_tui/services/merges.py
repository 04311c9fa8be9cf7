"""The merge queue: merges into one base take turns, and each lands only if its result passes."""

from __future__ import annotations

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from peon_tui.api.merges import MergeProgress, MergeResult, MergesApi
from peon_tui.domain.basics import PeonError
from peon_tui.domain.checks import CheckFailed, MergeCandidate
from peon_tui.domain.commands import RecordLanding
from peon_tui.domain.landing import MergeConflicts
from peon_tui.domain.messages import Prompt
from peon_tui.domain.outside_text import outside_name, outside_text
from peon_tui.domain.previews import MergePreview
from peon_tui.domain.worktree_losses import WorktreeLosses, WouldLoseWork
from peon_tui.git.errors import FolderError
from peon_tui.git.landing import candidates, merging
from peon_tui.git.landing.check_edits import check_edits_in
from peon_tui.git.landing.committing import commit_all, has_work
from peon_tui.git.landing.conflicts import unmerged, unresolved
from peon_tui.git.landing.merging import BaseMerge, FastForward
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.file_operations.steps.threads import Dispatch
from peon_tui.orchestration.file_operations.steps.worktrees import AdvanceBase, MergeBase
from peon_tui.orchestration.notices import Level, notice_for
from peon_tui.services.arguments import absolute
from peon_tui.services.dispatcher import Dispatcher
from peon_tui.services.merge_reasons import CONFLICT_OPENING, MergeReasons
from peon_tui.services.worktrees import REMOVAL, HeldWorktree, WorktreeService

if TYPE_CHECKING:
    from peon_tui.git.repository import Checkout
    from peon_tui.orchestration.checks.forecaster import Forecaster
    from peon_tui.orchestration.file_operations.runner import CheckoutHold, FileOperations
    from peon_tui.orchestration.file_operations.steps.union import OperationStep
    from peon_tui.orchestration.reviews import Reviews
    from peon_tui.services.check_runs import CheckRuns
    from peon_tui.services.prompt_sender import PromptSender

_CHANGED = "Nothing was merged: the worktree has changed since it was reviewed. Merge again."
_CHANGED_BY_HOOK = (
    "The work was committed, but a hook changed it, so nothing was merged. Merge again to see it."
)

_Trial = tuple[str, MergePreview]
"""A commit of the base, and the preview of a merge into it."""


class MergeService(MergesApi):
    def __init__(
        self,
        engine: OrchestrationEngine,
        dispatcher: Dispatcher,
        sender: PromptSender,
        operations: FileOperations,
        worktrees: WorktreeService,
        checks: CheckRuns,
        reasons: MergeReasons,
        reviews: Reviews,
        forecaster: Forecaster,
        has_terminal: bool,
    ) -> None:
        self._engine, self._dispatcher = engine, dispatcher
        self._sender, self._operations = sender, operations
        self._worktrees, self._checks, self._reasons = worktrees, checks, reasons
        self._forecaster, self._has_terminal = forecaster, has_terminal
        self._reviews = reviews
        # A hold goes to whoever tries first, so this keeps the order of one process's merges.
        self._lines: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def preview(self, thread_id: str, *, check: str | None = None) -> MergePreview:
        await self._operations.finish_repeated(REMOVAL, thread_id)
        async with self._worktrees.holding(thread_id, "merge") as held:
            command = self._command(held, check)
            preview = _with_check(await self._preview(held), command)
            if not command:
                return preview
            edits = await check_edits_in(held.checkout.git, preview.changes, command)
            return replace(preview, check_edits=edits)

    async def merge(
        self,
        thread_id: str,
        message: str,
        *,
        check: str | None = None,
        reviewed: str = "",
        attached: bool = False,
    ) -> MergeResult:
        stages = self.merge_in_stages(
            thread_id, message, check=check, reviewed=reviewed, attached=attached
        )
        [result] = [progress.result async for progress in stages if progress.result]
        return result

    async def merge_in_stages(
        self,
        thread_id: str,
        message: str,
        *,
        check: str | None = None,
        reviewed: str = "",
        attached: bool = False,
    ) -> AsyncGenerator[MergeProgress, None]:
        attached &= self._has_terminal
        async with self._worktrees.holding(thread_id, "merge") as held:
            command = self._command(held, check)
            trial = await self._try_merge(held)
            preview = _with_check(trial[1], command)
            if preview.refusal:
                raise _refusal(preview)
            if reviewed and not preview.is_of(reviewed):
                raise PeonError(_CHANGED)
            if preview.method != "already merged":
                if command:
                    await self._checks.plan(held.thread, check)  # refused before any commit
                yield MergeProgress("committing", attached)
                committing = preview.uncommitted or await held.checkout.merge_head()
                await commit_all(held.checkout, message, attached=attached)
                work = await held.checkout.git.text("rev-parse", "HEAD")
                if committing and not await _is_committed_as(held.checkout, preview):
                    trial = await self._try_merge(held)
                    if reviewed and not trial[1].is_of(reviewed):
                        raise PeonError(_CHANGED_BY_HOOK)
                yield MergeProgress("waiting")
                async with self._turn_to_merge(held, preview) as queued:
                    stages = self._land(held, queued, work, trial, check, attached=attached)
                    async with contextlib.aclosing(stages):
                        async for progress in stages:
                            if isinstance(progress, MergePreview):
                                preview = progress
                            else:
                                yield progress
            await self._worktrees.keep_message(thread_id, "")
            result = await self._remove(held, preview)
        yield MergeProgress("done", result=result)

    async def ask_to_resolve(self, thread_id: str, message: str, *, attached: bool = False) -> None:
        prompt = await self.resolution(thread_id, message, attached=attached)
        await self._sender.send(thread_id, prompt)

    async def resolution(self, thread_id: str, message: str, *, attached: bool = False) -> Prompt:
        """Merge the base into the worktree, and word its conflicts for the agent."""
        attached &= self._has_terminal
        async with self._worktrees.holding(thread_id, "resolve the conflicts") as held:
            checkout, worktree = held.checkout, held.worktree
            base, tip = await merging.base_of(held.project, worktree)
            if not (conflicts := await unresolved(checkout)):
                message = message or await self._worktrees.message(thread_id)
                await commit_all(checkout, message, attached=attached)
                await self._merge_base_in(held, base, tip)
                conflicts = await unmerged(checkout)
            if not conflicts:
                raise PeonError("There are no conflicts to resolve. Merge again.")
            reasons = await self._reasons.both_sides(held.thread, checkout, base, tip, conflicts)
        parts = [
            f"{CONFLICT_OPENING} {outside_name(base)} into this worktree, and the two conflict.",
            reasons,
            "Resolve the conflicts in these files, keeping the intent of both sides, and remove "
            "the conflict markers. Do not commit or abort the merge: I will finish it.",
            outside_text("\n".join(f"{worktree.path}/{path}" for path in conflicts)),
        ]
        await self._worktrees.keep_message(thread_id, f"Merge {base} into {worktree.branch}")
        return Prompt(text="\n\n".join(filter(None, parts)))

    async def forecast(self, project: str) -> None:
        await self._forecaster.update(absolute(project))

    async def prepare_to_fix(self, thread_id: str) -> str:
        """Give a worktree the merged files that failed the check, and say so for its agent."""
        async with self._worktrees.holding(thread_id, "send the failure") as held:
            checkout = held.checkout
            base, tip = await merging.base_of(held.project, held.worktree)
            name = outside_name(base)
            text = (
                f"It ran in a new checkout of this work merged into {name}, without ignored files."
            )
            if await merging.is_ancestor(checkout, tip, "HEAD"):
                return text
            if not await has_work(checkout):
                await self._merge_base_in(held, base, tip)
                message = f"Merge {base} into {held.worktree.branch}"
                await self._worktrees.keep_message(thread_id, message)
            if await checkout.merge_head():
                text += (
                    f" I have merged {name} into this worktree, so that you can see the failure. "
                    "Do not commit or abort the merge: I will finish it."
                )
            if await unresolved(checkout):
                text += " It has left conflicts, so resolve those too."
            reasons = await self._reasons.both_sides(held.thread, checkout, base, tip)
            return f"{text}\n\n{reasons}"

    def _command(self, held: HeldWorktree, given: str | None) -> str:
        return self._checks.configured(held.thread) if given is None else given.strip()

    async def _land(
        self,
        held: HeldWorktree,
        queued: CheckoutHold,
        work: str,
        trial: _Trial | None,
        check: str | None,
        *,
        attached: bool,
    ) -> AsyncGenerator[MergeProgress | MergePreview, None]:
        """Check and merge, again whenever the base is moved by hand or a hook changes the result.

        It yields each attempt's preview, too. The base's checkout is held only while it moves.
        """
        project, checkout = held.project, held.checkout
        subject = f"Merge branch '{held.worktree.branch}'"
        while True:
            # A merge ahead of this one may have changed the project's check.
            command = self._command(held, check)
            (tip, preview), trial = await self._try_merge(held, trial), None
            yield (preview := _with_check(preview, command))
            base = preview.base
            if preview.refusal:
                raise _refusal(preview)
            if preview.method == "already merged":
                return
            passed = ""
            if command:
                yield MergeProgress("checking")
                candidate = await candidates.merge_candidate(checkout, base, tip, work)
                await self._require_pass(held, candidate, check)
                passed = candidate.tree
            if await checkout.commit_of("HEAD") != work:
                raise PeonError(_CHANGED)
            if command and await project.tip_of(base) != tip:
                continue
            # The user may be typing by now, so the terminal is taken only if it may be needed.
            asks = attached and await candidates.merge_may_ask(checkout)
            yield MergeProgress("merging", asks)
            if not await merging.is_ancestor(checkout, tip, work):
                step = MergeBase(await BaseMerge.plan(checkout, base, tip, subject), asks)
                await self._operations.run(queued, "merge", held.thread.id, [step])
                work = await checkout.git.text("rev-parse", "HEAD")
            result = work
            if command:
                if await checkout.git.text("rev-parse", f"{work}^{{tree}}") != passed:
                    continue
                result = await candidates.as_one_commit(checkout, tip, subject, attached=asks)
            if await self._advance(held, queued, base, tip, result, attached=asks):
                return

    async def _require_pass(
        self, held: HeldWorktree, candidate: MergeCandidate, given: str | None
    ) -> None:
        thread = await self._dispatcher.thread(held.thread.id)
        start, last = await self._checks.plan(thread, given, candidate), thread.check
        judged = last and last.merge and (last.merge.tree, last.command, last.verdict)
        if judged == (candidate.tree, start.command, "passed"):
            return
        if thread.busy:
            raise PeonError("Nothing was merged: the thread was given more work while it waited.")
        verdict = (await self._checks.run(start)).verdict
        if verdict == "stopped":
            raise PeonError("Nothing was merged: the check was stopped.")
        if verdict != "passed":
            raise CheckFailed(
                f"Nothing was merged: the check fails once {held.worktree.branch} is merged "
                f"into {candidate.base}."
            )

    async def _advance(
        self,
        held: HeldWorktree,
        queued: CheckoutHold,
        base: str,
        tip: str,
        result: str,
        *,
        attached: bool,
    ) -> bool:
        """Move the base to the result, or return False if it has moved by other means."""
        thread_id = held.thread.id
        async with self._holding_base(held, queued) as (hold, folder):
            if await held.project.tip_of(base) != tip:
                return False
            hooks = held.thread.mode != "sandbox"
            advance = await FastForward.plan(held.project, base, tip, result, folder, hooks)
            await self._reasons.remember(held.thread, held.checkout, tip, result)
            await self._reviews.note_merge(held.thread, base, tip, result)
            text = f"Merged {held.worktree.branch} into {base}."
            notice = self._dispatcher.signed(notice_for(thread_id, text, for_agent=True))
            record = Dispatch([notice, RecordLanding(thread_id=thread_id, landing="merged")])
            steps: list[OperationStep] = [AdvanceBase(advance, attached), record]
            await self._operations.run(hold, "merge", thread_id, steps)
        return True

    async def _remove(self, held: HeldWorktree, preview: MergePreview) -> MergeResult:
        if preview.method == "already merged" and held.thread.landing:
            await self._dispatcher.dispatch(
                RecordLanding(thread_id=held.thread.id, landing="merged")
            )
        try:
            undeleted = await self._worktrees.remove_held(held.thread, held.hold)
        except WouldLoseWork as refusal:
            return MergeResult(preview, refusal.losses)
        return MergeResult(preview, WorktreeLosses(), undeleted)

    async def _merge_base_in(self, held: HeldWorktree, base: str, tip: str) -> None:
        step = MergeBase(await BaseMerge.plan(held.checkout, base, tip, None), attached=False)
        await self._operations.run(held.hold, "merge", held.thread.id, [step])

    async def _preview(self, held: HeldWorktree) -> MergePreview:
        return (await self._try_merge(held))[1]

    async def _try_merge(self, held: HeldWorktree, last: _Trial | None = None) -> _Trial:
        """Preview the merge. `last` is of the same work, and stands unless the base has moved."""
        async with self._holding_base(held, held.hold) as (_, folder):
            base, tip = await merging.base_of(held.project, held.worktree)
            if last and (last[0], last[1].base) == (tip, base) and not last[1].refusal:
                return last
            branch = held.worktree.branch
            return tip, await merging.preview_merge(held.checkout, branch, base, tip, folder)

    @contextlib.asynccontextmanager
    async def _turn_to_merge(
        self, held: HeldWorktree, preview: MergePreview
    ) -> AsyncIterator[CheckoutHold]:
        """Hold the base's queue. The user may turn away meanwhile, so the thread keeps a record."""

        async def say(text: str, level: Level) -> None:
            if preview.check:
                with contextlib.suppress(PeonError):
                    await self._engine.dispatch(notice_for(held.thread.id, text, level))

        queue = f"merges into {preview.base} of {held.project.common_dir}"
        try:
            if self._lines[queue].locked():
                await say(f"Waiting in the merge queue for {preview.base}.", "info")
            async with self._lines[queue], self._operations.hold(queue, within=held.hold) as hold:
                yield hold
        except PeonError as error:
            if "\n" not in str(error).strip():  # a hook's report gets a notice of its own
                await say(str(error), "warning")
            raise
        except (asyncio.CancelledError, GeneratorExit):
            if (await self._dispatcher.thread(held.thread.id)).landing != "merged":
                await say("The merge was interrupted. Merge again.", "warning")
            raise

    @contextlib.asynccontextmanager
    async def _holding_base(
        self, held: HeldWorktree, outer: CheckoutHold
    ) -> AsyncIterator[tuple[CheckoutHold, Path | None]]:
        base = held.worktree.base or await held.project.branch()
        folder = await held.project.folder_with(base) if base else None
        async with self._operations.hold(*filter(None, [folder]), within=outer) as hold:
            yield hold, folder


async def _is_committed_as(checkout: Checkout, preview: MergePreview) -> bool:
    """Say whether HEAD holds just the previewed files, so that no hook has changed any."""
    tree = await checkout.git.text("rev-parse", "HEAD^{tree}")
    return preview.is_of(tree) and not await has_work(checkout)


def _refusal(preview: MergePreview) -> PeonError:
    return (MergeConflicts if preview.conflicts else FolderError)(preview.refusal)


def _with_check(preview: MergePreview, command: str) -> MergePreview:
    """Add the check to a preview. Several commits get a merge commit, as only the last is run."""
    several = len(preview.commits) + bool(preview.uncommitted) > 1
    if command and several and preview.method == "fast-forward":
        preview = replace(preview, method="merge commit")
    return replace(preview, check=command)
