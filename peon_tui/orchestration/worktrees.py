"""A thread's worktree, from its making to its landing. The command line and the screens call this.

With `attached`, git shares the terminal so that hooks, keys and credentials can ask there. A screen
must step aside around such a call.
"""

import asyncio
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import MoveThread, StartTurn
from peon_tui.domain.messages import Prompt
from peon_tui.domain.plain import counted
from peon_tui.domain.state import Thread, Worktree
from peon_tui.orchestration.folders import Folders, ProjectGone
from peon_tui.workspace import landing
from peon_tui.workspace.diff import inverse
from peon_tui.workspace.errors import file_errors
from peon_tui.workspace.furnishing import clone_submodules
from peon_tui.workspace.landing import MergePreview
from peon_tui.workspace.relinking import discard_stranded
from peon_tui.workspace.repository import Checkout
from peon_tui.workspace.snapshots import Checkpoint
from peon_tui.workspace.worktrees import (
    Losses,
    WouldLoseWork,
    create_worktree,
    losses_in,
    remove_worktree,
)


@dataclass(frozen=True)
class Merged:
    preview: MergePreview
    kept_for: Losses  # false if the worktree was removed; else ask, and `remove` with `discard`


class Worktrees:
    def __init__(self, folders: Folders, home: Path) -> None:
        self._folders, self._checkpoints, self._home = folders, folders.checkpoints, home
        # `git worktree add` fails if it meets another worktree that is only half made.
        self._adding: dict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def create(self, thread_id: str, files: Checkpoint | None = None) -> None:
        """Move a thread into a new worktree that holds `files`, or else what HEAD does."""
        thread = await self._folders.thread(thread_id)
        origin = Path(thread.cwd).resolve()
        source = await Checkout.containing(origin)
        # Racers share a title, and a number would not say whose branch is whose.
        title = f"{thread.agent} {thread.title}" if thread.race else thread.title
        async with self._adding[source.common_dir]:
            worktree = await create_worktree(
                source, self._home, title, files.head if files else None
            )
        worktree = worktree.but(origin=str(origin))
        root = Path(worktree.path)
        cwd = root / origin.relative_to(source.root)
        try:
            if files:
                await clone_submodules(source.root, root)
                await self._checkpoints.apply(
                    inverse(await self._checkpoints.since(files, root)), root
                )
            with file_errors():
                cwd.mkdir(parents=True, exist_ok=True)
        except BaseException:
            await asyncio.shield(remove_worktree(source, worktree))
            raise
        await self._folders.engine.dispatch(
            MoveThread(thread_id=thread_id, cwd=str(cwd), worktree=worktree)
        )

        text = f"Working in a new worktree, on the branch {worktree.branch}."
        if not files and (left := await source.uncommitted()):
            text += (
                f" Uncommitted work in {counted(len(left), 'file')} stays behind in {source.root}."
            )
        await self._folders.tell(thread_id, text, detail=str(root), for_agent=bool(thread.sessions))

    async def commit(self, thread_id: str, message: str, *, attached: bool = False) -> None:
        _, worktree = await self._at_rest(thread_id, "commit")
        checkout = await Checkout.containing(Path(worktree.path))
        await landing.commit_all(checkout, message, attached=attached)

    async def preview_merge(self, thread_id: str) -> MergePreview:
        return await landing.preview_merge(*await self._at_rest(thread_id, "merge"))

    async def merge(self, thread_id: str, message: str, *, attached: bool = False) -> Merged:
        """Commit, merge into the base, and remove the worktree unless something would be lost."""
        project, worktree = await self._at_rest(thread_id, "merge")
        done = await landing.merge(project, worktree, message, attached=attached)
        if done.method != "already merged":
            await self._folders.tell(
                thread_id, f"Merged {done.branch} into {done.base}.", for_agent=True
            )
        try:
            await self.remove(thread_id)
        except WouldLoseWork as refusal:
            return Merged(done, refusal.losses)
        return Merged(done, Losses())

    async def ask_to_resolve(self, thread_id: str, message: str, *, attached: bool = False) -> None:
        """Commit, merge the base into the worktree, and start a turn on the conflicts."""
        project, worktree = await self._at_rest(thread_id, "resolve the conflicts")
        conflicts = await landing.start_resolving(project, worktree, message, attached=attached)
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

    async def open_pull_request(
        self, thread_id: str, message: str, *, attached: bool = False
    ) -> str:
        """Commit, push and return the pull request's address. The worktree stays."""
        _, worktree = await self._at_rest(thread_id, "push")
        address = await landing.open_pull_request(worktree, message, attached=attached)
        await self._folders.tell(thread_id, f"Pushed {worktree.branch}: {address}")
        return address

    async def remove(self, thread_id: str, *, discard: bool = False) -> None:
        """Raises `WouldLoseWork` unless `discard`. The thread returns to where it came from."""
        thread, worktree = await self._resting(thread_id, "remove the worktree")
        cwd = worktree.origin
        try:
            project = await self._folders.repository(thread, worktree)
        except ProjectGone as gone:
            if not discard and Path(worktree.path).exists():
                raise WouldLoseWork(worktree, Losses(unknown=gone.cause)) from gone
            await discard_stranded(worktree)
        else:
            if not discard and (losses := await losses_in(project, worktree)):
                raise WouldLoseWork(worktree, losses)
            await remove_worktree(project, worktree)
            await self._checkpoints.forget_folder(project.root, Path(worktree.path))
            cwd = cwd if Path(cwd).is_dir() else str(project.root)
        text = f"The worktree has been removed. This thread now works in {cwd}."
        dispatch = self._folders.engine.dispatch
        for each in [thread, *await self._folders.guests_in(worktree, thread)]:
            if each is not thread and (own := each.worktree):
                base = worktree.base if own.base == worktree.branch else own.base
                own = own.but(origin=cwd, base=base)
                await dispatch(MoveThread(thread_id=each.id, cwd=each.cwd, worktree=own))
            else:
                await dispatch(MoveThread(thread_id=each.id, cwd=cwd, worktree=None))
                await self._folders.tell(each.id, text, for_agent=True)

    async def _at_rest(self, thread_id: str, action: str) -> tuple[Checkout, Worktree]:
        thread, worktree = await self._resting(thread_id, action)
        return await self._folders.repository(thread, worktree), worktree

    async def _resting(self, thread_id: str, action: str) -> tuple[Thread, Worktree]:
        thread = await self._folders.thread(thread_id)
        if not (worktree := thread.worktree):
            raise PeonError(
                f"This thread has no worktree: its changes are already in {thread.cwd}."
            )
        await self._folders.require_rest(worktree.path, action)
        return thread, worktree
