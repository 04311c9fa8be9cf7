"""A thread's worktree, from its making to its landing. The command line and the screens call this.

With `attached`, git shares the terminal so that hooks, keys and credentials can ask there. A screen
must step aside around such a call.
"""

import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import StartTurn
from peon_tui.domain.messages import Prompt
from peon_tui.domain.safe_text import pluralise
from peon_tui.domain.state import Thread, Worktree
from peon_tui.git.checkpoints.snapshots import Checkpoint
from peon_tui.git.errors import FolderError
from peon_tui.git.landing import merging, pull_requests
from peon_tui.git.landing.committing import commit_all, uncommitted_work
from peon_tui.git.landing.conflicts import unmerged, unresolved
from peon_tui.git.landing.merging import BaseMerge, FastForward, MergePreview
from peon_tui.git.landing.pull_requests import PushPreview
from peon_tui.git.repository import Checkout
from peon_tui.git.worktrees.hooks import choose_hooks
from peon_tui.git.worktrees.lifecycle import (
    WorktreeLosses,
    WouldLoseWork,
    losses_in,
    plan_worktree,
    require_unlocked,
)
from peon_tui.git.worktrees.relinking import owner_of_stranded
from peon_tui.git.worktrees.trash import trash_for
from peon_tui.git.worktrees.worktree_setup import protect_copies
from peon_tui.orchestration.file_operations.runner import CheckoutHold, FileOperations
from peon_tui.orchestration.file_operations.steps.threads import Dispatch
from peon_tui.orchestration.file_operations.steps.worktrees import (
    AddWorktree,
    AdvanceBase,
    MergeBase,
    RemoveWorktree,
)
from peon_tui.orchestration.folders import Folders, ProjectGone, notice_for

_REMOVAL = "removal of the worktree"

Discard = bool | WorktreeLosses
"""What may go with a worktree: anything, nothing, or what the user was shown and agreed to lose."""


@dataclass(frozen=True)
class MergeResult:
    preview: MergePreview
    kept_for: (
        WorktreeLosses  # false if the worktree was removed; else ask, and `remove` with `discard`
    )
    undeleted: Sequence[str] = ()  # folders of the removed worktree that the user may not delete


@dataclass(frozen=True)
class _HeldWorktree:
    """A thread at rest in its worktree."""

    hold: CheckoutHold
    thread: Thread
    worktree: Worktree
    project: Checkout
    checkout: Checkout


class Worktrees:
    def __init__(self, folders: Folders, operations: FileOperations, home: Path) -> None:
        self._folders, self._operations, self._home = folders, operations, home

    async def create(self, thread_id: str, files: Checkpoint | None = None) -> None:
        """Move a thread into a new worktree that holds `files`, or else what HEAD does."""
        thread = await self._folders.thread(thread_id)
        origin = Path(thread.cwd).resolve()
        source = await Checkout.containing(origin)
        # Racers share a title, and a number would not say whose branch is whose.
        title = f"{thread.agent} {thread.title}" if thread.race else thread.title
        # Two projects may share a repository, and so its branches' names.
        lists = (_worktree_list(thread), f"worktrees of {source.common_dir}")
        async with self._operations.hold(thread_id, *lists) as hold:
            if (await self._folders.thread(thread_id)).worktree:
                return  # an interrupted attempt got far enough
            start = files.head if files else None
            worktree, commit = await plan_worktree(source, self._home, title, start)
            text = f"Working in a new worktree, on the branch {worktree.branch}."
            if not files and (left := len(await source.uncommitted())):
                text += (
                    f" Uncommitted work in {pluralise(left, 'file')} stays behind in {source.root}."
                )
            notice = notice_for(
                thread_id, text, detail=worktree.path, for_agent=bool(thread.sessions)
            )
            adding = AddWorktree(
                thread_id, source.root, worktree.but(origin=str(origin)), commit, files
            )
            await self._operations.run(
                hold, "new worktree", thread_id, [adding, Dispatch([notice])]
            )

    async def uncommitted(self, thread_id: str) -> list[str]:
        """The files that `commit` would commit."""
        async with self._holding(thread_id, "commit") as held:
            return await uncommitted_work(held.checkout)

    async def commit(self, thread_id: str, message: str, *, attached: bool = False) -> None:
        async with self._holding(thread_id, "commit") as held:
            await commit_all(held.checkout, message, attached=attached)

    async def preview_merge(self, thread_id: str) -> MergePreview:
        await self._operations.finish_repeated(_REMOVAL, thread_id)
        async with self._holding(thread_id, "merge") as held:
            return await self._preview(held)

    async def merge(self, thread_id: str, message: str, *, attached: bool = False) -> MergeResult:
        """Commit, merge into the base, and remove the worktree unless something would be lost."""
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
            try:
                return MergeResult(
                    preview, WorktreeLosses(), await self._remove(held.thread, held.hold)
                )
            except WouldLoseWork as refusal:
                return MergeResult(preview, refusal.losses)

    async def ask_to_resolve(self, thread_id: str, message: str, *, attached: bool = False) -> None:
        """Commit, merge the base into the worktree, and start a turn on the conflicts."""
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
        await self._folders.engine.dispatch(
            StartTurn(thread_id=thread_id, prompt=Prompt(text=text))
        )

    async def preview_push(self, thread_id: str) -> PushPreview:
        async with self._holding(thread_id, "push") as held:
            return await pull_requests.preview_push(held.worktree)

    async def open_pull_request(
        self, thread_id: str, preview: PushPreview, message: str, *, attached: bool = False
    ) -> str:
        """Commit, push and return the pull request's address. The worktree stays."""
        async with self._holding(thread_id, "push") as held:
            address = await pull_requests.open_pull_request(
                held.worktree, preview, message, attached=attached
            )
        await self._folders.tell(thread_id, f"Pushed {preview.branch}: {address}")
        return address

    async def remove(self, thread_id: str, *, discard: Discard = False) -> list[str]:
        """Raises `WouldLoseWork` beyond `discard`. The thread returns to where it came from.

        Returns the folders that could not be deleted.
        """
        await self._operations.finish_repeated(_REMOVAL, thread_id)
        _worktree_of(await self._folders.thread(thread_id))
        holding = self._operations.hold_resting(thread_id, "remove the worktree")
        async with holding as (hold, thread):
            return await self._remove(thread, hold, discard=discard)

    def names_to_hold(self, thread: Thread) -> list[str]:
        """What an operation must hold to carry out this thread's `removal`."""
        worktree = thread.worktree
        return [thread.id, *([worktree.path, _worktree_list(thread)] if worktree else [])]

    async def removal(self, thread: Thread, *, discard: Discard) -> RemoveWorktree:
        """The step that removes its worktree. Raises `WouldLoseWork` beyond `discard`."""
        worktree = _worktree_of(thread)
        home, project = worktree.origin, None
        try:
            project = await self._folders.repository(thread, worktree)
        except ProjectGone as gone:
            if not discard and Path(worktree.path).exists():
                raise WouldLoseWork(worktree, WorktreeLosses(unknown=gone.cause)) from gone
            project = await owner_of_stranded(worktree)
        else:
            if discard is not True:
                losses = await losses_in(project, worktree)
                if not _is_within(losses, discard or WorktreeLosses()):
                    raise WouldLoseWork(worktree, losses)
            require_unlocked(project, worktree)
            home = home if Path(home).is_dir() else str(project.root)
        trash = str(trash_for(Path(worktree.path)))
        return RemoveWorktree(thread.id, worktree, project.root if project else None, home, trash)

    async def _remove(
        self, thread: Thread, outer: CheckoutHold, *, discard: Discard = False
    ) -> list[str]:
        async with self._operations.hold(_worktree_list(thread), within=outer) as hold:
            step = await self.removal(thread, discard=discard)
            await self._operations.run(hold, _REMOVAL, thread.id, [step])
        return hold.undeleted

    async def _preview(self, held: _HeldWorktree) -> MergePreview:
        async with self._holding_base(held, held.hold):
            return await merging.preview_merge(held.project, held.worktree)

    async def _land(self, held: _HeldWorktree, queued: CheckoutHold, *, attached: bool) -> bool:
        """False if the base moved meanwhile. Its checkout is not held while the hooks run."""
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
            notice = notice_for(thread_id, f"Merged {branch} into {base}.", for_agent=True)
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
        _worktree_of(await self._folders.thread(thread_id))
        async with self._operations.hold_resting(thread_id, action) as (hold, thread):
            worktree = _worktree_of(thread)
            project = await self._folders.repository(thread, worktree)
            checkout = await self._folders.checkpoints.checkout(Path(worktree.path))
            await protect_copies(project, checkout)
            await choose_hooks(project, checkout)
            try:
                yield _HeldWorktree(hold, thread, worktree, project, checkout)
            except FolderError as error:
                if "\n" in (output := str(error).strip()):  # a hook's, too long for a toast
                    text = f"Could not {action}."
                    await self._folders.tell(thread_id, text, "warning", detail=output)
                raise


def _is_within(losses: WorktreeLosses, agreed: WorktreeLosses) -> bool:
    return (
        set(losses.uncommitted) <= set(agreed.uncommitted)
        and set(losses.commits) <= set(agreed.commits)
        and set(losses.ignored) <= set(agreed.ignored)
    )


def _worktree_of(thread: Thread) -> Worktree:
    if thread.worktree is None:
        raise PeonError(f"This thread has no worktree: its changes are already in {thread.cwd}.")
    return thread.worktree


def _worktree_list(thread: Thread) -> str:
    """Held to add or remove one: git fails on a half-made worktree, and names are reused."""
    return f"worktrees of {thread.project}"
