"""Commits, merges, pushes and removes the work in a thread's worktree."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from peon_tui.api.worktrees import MergeResult, WorktreesApi
from peon_tui.domain.basics import PeonError
from peon_tui.domain.messages import Prompt
from peon_tui.domain.previews import (
    Discard,
    MergePreview,
    PushPreview,
    WorktreeLosses,
    WouldLoseWork,
)
from peon_tui.domain.safe_text import one_line
from peon_tui.domain.state import Thread, Worktree
from peon_tui.git.checkpoints.manager import Checkpoints
from peon_tui.git.errors import FolderError
from peon_tui.git.landing import merging, pull_requests
from peon_tui.git.landing.committing import commit_all, uncommitted_work
from peon_tui.git.landing.conflicts import unmerged, unresolved
from peon_tui.git.landing.merging import BaseMerge, FastForward
from peon_tui.git.repository import Checkout
from peon_tui.git.worktrees.hooks import choose_hooks
from peon_tui.git.worktrees.worktree_setup import protect_copies
from peon_tui.orchestration.checkouts import Checkouts
from peon_tui.orchestration.file_operations.runner import CheckoutHold, FileOperations
from peon_tui.orchestration.file_operations.steps.threads import Dispatch
from peon_tui.orchestration.file_operations.steps.worktrees import (
    AdvanceBase,
    MergeBase,
)
from peon_tui.orchestration.notices import notice_for
from peon_tui.orchestration.worktree_lifecycle import WorktreeLifecycle, worktree_list, worktree_of
from peon_tui.services.dispatcher import Dispatcher
from peon_tui.services.prompt_sender import PromptSender
from peon_tui.store.notes import Note
from peon_tui.store.store import Store

_REMOVAL = "removal of the worktree"
_MESSAGE = Note("commit message", str)


@dataclass(frozen=True)
class _HeldWorktree:
    """A thread at rest in its worktree."""

    hold: CheckoutHold
    thread: Thread
    worktree: Worktree
    project: Checkout
    checkout: Checkout


class WorktreeService(WorktreesApi):
    def __init__(
        self,
        dispatcher: Dispatcher,
        sender: PromptSender,
        store: Store,
        checkpoints: Checkpoints,
        checkouts: Checkouts,
        operations: FileOperations,
        worktrees: WorktreeLifecycle,
        has_terminal: bool,
    ) -> None:
        self._dispatcher, self._sender, self._store = dispatcher, sender, store
        self._checkpoints, self._checkouts, self._operations = checkpoints, checkouts, operations
        self._worktrees, self._has_terminal = worktrees, has_terminal

    async def require_idle(self, thread_id: str, action: str) -> None:
        worktree = worktree_of(await self._dispatcher.thread(thread_id))
        await self._checkouts.require_rest(worktree.path, action)

    async def message(self, thread_id: str) -> str:
        title = one_line((await self._dispatcher.thread(thread_id)).title) or "Untitled"
        return await _MESSAGE.read(self._store, thread_id) or title

    async def keep_message(self, thread_id: str, message: str) -> None:
        if await self._store.thread(thread_id):
            await _MESSAGE.write(self._store, thread_id, message or None)

    async def uncommitted(self, thread_id: str) -> list[str]:
        async with self._holding(thread_id, "commit") as held:
            return await uncommitted_work(held.checkout)

    async def commit(self, thread_id: str, message: str, *, attached: bool = False) -> None:
        async with self._holding(thread_id, "commit") as held:
            await commit_all(held.checkout, message, attached=attached and self._has_terminal)
        await self.keep_message(thread_id, "")

    async def preview_merge(self, thread_id: str) -> MergePreview:
        await self._operations.finish_repeated(_REMOVAL, thread_id)
        async with self._holding(thread_id, "merge") as held:
            return await self._preview(held)

    async def merge(self, thread_id: str, message: str, *, attached: bool = False) -> MergeResult:
        attached &= self._has_terminal
        async with self._holding(thread_id, "merge") as held:
            base, _ = await merging.base_of(held.project, held.worktree)
            queue = f"merges into {base} of {held.project.common_dir}"
            async with self._operations.hold(queue, within=held.hold) as hold:
                preview = await self._preview(held)
                if preview.refusal:
                    raise FolderError(preview.refusal)
                if preview.method != "already merged":
                    await commit_all(held.checkout, message, attached=attached)
                    while not await self._land(held, hold, attached=attached):
                        continue
            await self.keep_message(thread_id, "")
            try:
                return MergeResult(
                    preview, WorktreeLosses(), await self._remove(held.thread, held.hold)
                )
            except WouldLoseWork as refusal:
                return MergeResult(preview, refusal.losses)

    async def ask_to_resolve(self, thread_id: str, message: str, *, attached: bool = False) -> None:
        attached &= self._has_terminal
        async with self._holding(thread_id, "resolve the conflicts") as held:
            checkout, worktree = held.checkout, held.worktree
            if not (conflicts := await unresolved(checkout)):
                await commit_all(checkout, message, attached=attached)
                base, tip = await merging.base_of(held.project, worktree)
                step = MergeBase(await BaseMerge.plan(checkout, base, tip, None), attached)
                await self._operations.run(held.hold, "merge", thread_id, [step])
                conflicts = await unmerged(checkout)
        if not conflicts:
            raise PeonError("There are no conflicts to resolve. Merge again.")
        files = "".join(f"\n- {worktree.path}/{path}" for path in conflicts)
        text = (
            f"I am merging {worktree.base or 'the base branch'} into this worktree. Resolve the "
            "conflicts in these files, keeping the intent of both sides, and remove the conflict "
            f"markers. Do not commit or abort the merge: I will finish it.\n{files}"
        )
        await self._sender.send(thread_id, Prompt(text=text))
        await self.keep_message(thread_id, f"Merge {worktree.base} into {worktree.branch}")

    async def preview_push(self, thread_id: str) -> PushPreview:
        async with self._holding(thread_id, "push") as held:
            return await pull_requests.preview_push(held.worktree)

    async def open_pull_request(
        self, thread_id: str, preview: PushPreview, message: str, *, attached: bool = False
    ) -> str:
        async with self._holding(thread_id, "push") as held:
            address = await pull_requests.open_pull_request(
                held.worktree, preview, message, attached=attached and self._has_terminal
            )
        await self.keep_message(thread_id, "")
        await self._dispatcher.dispatch(
            notice_for(thread_id, f"Pushed {preview.branch}: {address}")
        )
        return address

    async def remove(self, thread_id: str, *, discard: Discard = False) -> list[str]:
        await self._operations.finish_repeated(_REMOVAL, thread_id)
        worktree_of(await self._dispatcher.thread(thread_id))
        holding = self._operations.hold_resting(thread_id, "remove the worktree")
        async with holding as (hold, thread):
            return await self._remove(thread, hold, discard=discard)

    async def _remove(
        self, thread: Thread, outer: CheckoutHold, *, discard: Discard = False
    ) -> list[str]:
        async with self._operations.hold(worktree_list(thread), within=outer) as hold:
            step = await self._worktrees.removal(thread, discard=discard)
            await self._operations.run(hold, _REMOVAL, thread.id, [step])
        return hold.undeleted

    async def _preview(self, held: _HeldWorktree) -> MergePreview:
        async with self._holding_base(held, held.hold):
            return await merging.preview_merge(held.project, held.worktree)

    async def _land(self, held: _HeldWorktree, queued: CheckoutHold, *, attached: bool) -> bool:
        """Merge, or return False if the base moved. Its checkout is not held while hooks run."""
        project, checkout, branch = held.project, held.checkout, held.worktree.branch
        run, thread_id = self._operations.run, held.thread.id
        base, tip = await merging.base_of(project, held.worktree)
        if not await merging.is_ancestor(checkout, tip, "HEAD"):
            merge = await BaseMerge.plan(checkout, base, tip, f"Merge branch '{branch}'")
            await run(queued, "merge", thread_id, [MergeBase(merge, attached)])
        result = await checkout.git.text("rev-parse", "HEAD")
        async with self._holding_base(held, queued) as (hold, folder):
            if await project.tip_of(base) != tip:
                return False
            advance = await FastForward.plan(project, base, tip, result, folder)
            text = f"Merged {branch} into {base}."
            notice = self._dispatcher.signed(notice_for(thread_id, text, for_agent=True))
            await run(
                hold, "merge", thread_id, [AdvanceBase(advance, attached), Dispatch([notice])]
            )
        return True

    @contextlib.asynccontextmanager
    async def _holding_base(
        self, held: _HeldWorktree, outer: CheckoutHold
    ) -> AsyncIterator[tuple[CheckoutHold, Path | None]]:
        base = held.worktree.base or await held.project.branch()
        folder = await held.project.folder_with(base) if base else None
        async with self._operations.hold(*filter(None, [folder]), within=outer) as hold:
            yield hold, folder

    @contextlib.asynccontextmanager
    async def _holding(self, thread_id: str, action: str) -> AsyncIterator[_HeldWorktree]:
        worktree_of(await self._dispatcher.thread(thread_id))
        async with self._operations.hold_resting(thread_id, action) as (hold, thread):
            worktree = worktree_of(thread)
            project = await self._checkouts.repository(thread, worktree)
            checkout = await self._checkpoints.checkout(Path(worktree.path))
            await protect_copies(project, checkout)
            await choose_hooks(project, checkout)
            try:
                yield _HeldWorktree(hold, thread, worktree, project, checkout)
            except FolderError as error:
                if "\n" in (output := str(error).strip()):  # a hook's, too long for a toast
                    text = f"Could not {action}."
                    notice = notice_for(thread_id, text, "warning", detail=output)
                    await self._dispatcher.dispatch(notice)
                raise
