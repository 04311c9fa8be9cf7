"""Commits a thread's own changes, moves them to a branch, and updates a worktree from its base."""

import hashlib
from pathlib import Path

from peon_tui.api.branches import BranchesApi
from peon_tui.api.merges import MergesApi
from peon_tui.api.worktrees import WorktreesApi
from peon_tui.domain.basics import PeonError
from peon_tui.domain.previews import ChosenFiles
from peon_tui.domain.review import CommitPreview, UpdatePreview, read_mark
from peon_tui.domain.safe_text import one_line, pluralise, some_of
from peon_tui.domain.state import Thread, Worktree, WorktreeStart
from peon_tui.git.checkpoints.manager import Checkpoints
from peon_tui.git.landing.committing import (
    as_if_committed,
    commit_all,
    require_no_rebase,
    uncommitted_work,
)
from peon_tui.git.landing.landing_tree import changes_between, landing_tree, leaving_no_objects
from peon_tui.git.landing.merging import BaseMerge, base_of, is_ancestor
from peon_tui.git.landing.own_work import OwnWork, PartialCommit, own_work
from peon_tui.git.repository import Checkout
from peon_tui.git.worktrees.starting_point import fetch_branch, require_possible
from peon_tui.git.worktrees.worktree_setup import protect_copies
from peon_tui.orchestration.checkouts import Checkouts, worktree_of
from peon_tui.orchestration.file_operations.runner import FileOperations
from peon_tui.orchestration.file_operations.steps.own_work import CommitOwnWork, Recount
from peon_tui.orchestration.file_operations.steps.threads import Dispatch
from peon_tui.orchestration.file_operations.steps.worktrees import MergeBase
from peon_tui.orchestration.notices import notice_for
from peon_tui.orchestration.sandboxes import Sandboxes
from peon_tui.orchestration.worktree_lifecycle import WorktreeLifecycle
from peon_tui.services.arguments import existing_folder
from peon_tui.services.dispatcher import Dispatcher

_STALE = "Nothing was committed: the files have changed since the preview. Ask again to see it."


class BranchService(BranchesApi):
    def __init__(
        self,
        dispatcher: Dispatcher,
        checkpoints: Checkpoints,
        checkouts: Checkouts,
        operations: FileOperations,
        lifecycle: WorktreeLifecycle,
        worktrees: WorktreesApi,
        merges: MergesApi,
        sandboxes: Sandboxes,
        has_terminal: bool,
    ) -> None:
        self._sandboxes = sandboxes
        self._dispatcher, self._checkpoints, self._checkouts = dispatcher, checkpoints, checkouts
        self._operations, self._lifecycle, self._worktrees = operations, lifecycle, worktrees
        self._merges, self._has_terminal = merges, has_terminal

    async def check_start(self, folder: str, start: WorktreeStart) -> None:
        checkout = await self._checkpoints.checkout(Path(existing_folder(folder)))
        await require_possible(checkout, start)

    async def preview_commit(self, thread_id: str, chosen: ChosenFiles = ()) -> CommitPreview:
        await self._operations.finish_repeated("commit", thread_id)
        async with self._operations.hold_resting(thread_id, "commit") as (_, thread):
            return (await self._commit_preview(thread, chosen))[0]

    async def commit(
        self,
        thread_id: str,
        message: str,
        previewed: str,
        chosen: ChosenFiles = (),
        *,
        attached: bool = False,
    ) -> None:
        if not message.strip():
            raise PeonError("The commit message is empty.")
        async with self._operations.hold_resting(thread_id, "commit") as (hold, thread):
            preview, work = await self._commit_preview(thread, chosen)
            if preview.fingerprint != previewed:
                raise PeonError(_STALE)
            if work:
                if not preview.changes:
                    raise PeonError("Nothing to commit: this thread has no uncommitted changes.")
                checkout = await self._checkpoints.checkout(preview.folder)
                commit = await PartialCommit.plan(checkout, work.onto_head, message)
                subject = one_line(message.strip().partition("\n")[0])
                text = f"Committed {some_of(work.onto_head)} as “{subject}”."
                notice = self._dispatcher.signed(notice_for(thread_id, text, for_agent=True))
                step = CommitOwnWork(commit, attached and self._has_terminal)
                await self._operations.run(hold, "commit", thread_id, [step, Dispatch([notice])])
        if work:
            await self._worktrees.keep_message(thread_id, "")
        else:
            await self._worktrees.commit(thread_id, message, attached=attached)

    async def move(self, thread_id: str, branch: str = "", chosen: ChosenFiles = ()) -> Worktree:
        await self._operations.finish_repeated("new worktree", thread_id)
        thread = await self._dispatcher.thread(thread_id)
        if thread.worktree:
            raise PeonError(f"This thread is on a branch of its own: {thread.worktree.branch}.")
        start = thread.start or WorktreeStart()
        start = start.but(branch=branch or start.branch)
        await self._lifecycle.create(thread_id, start=start, chosen=chosen, at_rest=True)
        return worktree_of(await self._dispatcher.thread(thread_id))

    async def preview_update(self, thread_id: str) -> UpdatePreview:
        await self._operations.finish_repeated("update", thread_id)
        thread = await self._dispatcher.thread(thread_id)
        if upstream := (worktree := worktree_of(thread)).upstream:
            await fetch_branch(await self._checkouts.repository(thread, worktree), upstream)
        async with self._operations.hold_resting(thread_id, "update") as (_, thread):
            return (await self._update_preview(thread))[0]

    async def update(self, thread_id: str, message: str, *, attached: bool = False) -> bool:
        attached &= self._has_terminal
        async with self._operations.hold_resting(thread_id, "update") as (hold, thread):
            preview, checkout, tip = await self._update_preview(thread)
            worktree, source = worktree_of(thread), preview.source
            if not preview.commits:
                return True
            await commit_all(checkout, message, attached=attached)
            if await is_ancestor(checkout, tip, "HEAD"):
                return True  # that commit ended a merge of the base
            if not preview.conflicts:
                title = f"Merge {source} into {worktree.branch}"
                merge = await BaseMerge.plan(checkout, source, tip, title)
                text = f"Merged {pluralise(len(preview.commits), 'commit')} from {source}."
                notice = self._dispatcher.signed(notice_for(thread_id, text, for_agent=True))
                steps = (MergeBase(merge, attached), Dispatch([notice]), Recount(thread_id))
                await self._operations.run(hold, "update", thread_id, steps)
                await self._worktrees.keep_message(thread_id, "")
                return True
            if source == worktree.upstream:  # `ask_to_resolve` would merge the local branch
                step = MergeBase(await BaseMerge.plan(checkout, source, tip, None), attached)
                await self._operations.run(hold, "update", thread_id, [step])
        await self._merges.ask_to_resolve(thread_id, message, attached=attached)
        return False

    async def _commit_preview(
        self, thread: Thread, chosen: ChosenFiles
    ) -> tuple[CommitPreview, OwnWork | None]:
        history, work = await self._checkouts.history(thread), None
        if thread.worktree:
            _, checkout = await self._checkouts_of(thread)
            require_no_rebase(checkout)
            async with leaving_no_objects(checkout, history.objects.scratch) as scratch:
                changes = await changes_between(scratch, "HEAD", await as_if_committed(scratch))
        else:
            checkout = await self._checkpoints.checkout(Path(thread.cwd))
            await self._sandboxes.require_no_hooks(thread, checkout)
            work = await own_work(history.objects, checkout, await history.steps(), chosen)
            for tree in await history.objects.trees(work.onto_head):
                await history.note_shown(tree)
            changes = await history.objects.changes_of(work.onto_head)
        branch = await checkout.branch() or ""
        named = ascii([branch, *map(read_mark, changes)])
        fingerprint = hashlib.sha256(named.encode()).hexdigest()
        others = work.others if work else {}
        return CommitPreview(checkout.root, branch, changes, others, fingerprint), work

    async def _update_preview(self, thread: Thread) -> tuple[UpdatePreview, Checkout, str]:
        """Preview merging the remote's branch if that has news, and otherwise the local base."""
        project, checkout = await self._checkouts_of(thread)
        worktree = worktree_of(thread)
        source, tip = await base_of(project, worktree)
        fetched = worktree.upstream and await project.commit_of(f"refs/remotes/{worktree.upstream}")
        if fetched and not (fetched != tip and await is_ancestor(checkout, fetched, "HEAD")):
            source, tip = worktree.upstream, fetched
        objects = await self._checkpoints.objects(project.root)
        async with leaving_no_objects(checkout, objects.scratch) as scratch:
            conflicts = (await landing_tree(scratch, tip)).conflicts
        commits, uncommitted = await checkout.commits(f"HEAD..{tip}"), uncommitted_work(checkout)
        return UpdatePreview(source, commits, await uncommitted, conflicts), checkout, tip

    async def _checkouts_of(self, thread: Thread) -> tuple[Checkout, Checkout]:
        """Return the project's checkout and the worktree's, ready for a commit."""
        worktree = worktree_of(thread)
        project = await self._checkouts.repository(thread, worktree)
        checkout = await self._checkpoints.checkout(Path(worktree.path))
        await protect_copies(project, checkout)
        await self._sandboxes.choose_hooks(thread, project, checkout)
        return project, checkout
