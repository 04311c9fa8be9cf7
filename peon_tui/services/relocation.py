"""Points a thread at another folder, with its worktree and its checkpoints."""

import contextlib
from pathlib import Path

from peon_tui.api.relocation import RelocationApi
from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import MoveThread, UpdateThread
from peon_tui.domain.state import Settings, Thread, Worktree
from peon_tui.git.checkpoints.manager import Checkpoints
from peon_tui.git.errors import FolderError
from peon_tui.git.worktrees.relinking import found_at, relink
from peon_tui.orchestration.checkouts import Checkouts, ProjectGone
from peon_tui.orchestration.notices import notice_for
from peon_tui.orchestration.projects import Projects
from peon_tui.services.arguments import existing_folder
from peon_tui.services.dispatcher import Dispatcher


class RelocationService(RelocationApi):
    def __init__(
        self,
        dispatcher: Dispatcher,
        projects: Projects,
        checkpoints: Checkpoints,
        checkouts: Checkouts,
    ) -> None:
        self._dispatcher, self._projects, self._checkpoints = dispatcher, projects, checkpoints
        self._checkouts = checkouts

    async def is_lost(self, thread_id: str) -> bool:
        return await self._checkouts.is_lost(await self._dispatcher.thread(thread_id))

    async def check(self, thread_id: str, folder: str) -> bool:
        thread = await self._dispatcher.thread(thread_id)
        folder = existing_folder(folder)
        if thread.busy:
            raise PeonError("This thread is working. Stop it or let it finish, then move it.")
        worktree = thread.worktree
        if worktree and Path(worktree.path).is_dir() and not _inside(worktree, folder):
            with contextlib.suppress(ProjectGone):
                await self._checkouts.repository(thread, worktree)
                raise PeonError(
                    f"This thread works in a worktree, on the branch {worktree.branch}. "
                    "Merge it (/merge) or remove it (/remove-worktree) first."
                )
            return True
        return folder != thread.cwd

    async def move(self, thread_id: str, folder: str) -> str:
        elsewhere = await self.check(thread_id, folder := existing_folder(folder))
        thread = await self._dispatcher.thread(thread_id)
        worktree, project = thread.worktree, await self._projects.root(folder)
        text, relinked = f"This thread now works in {folder}.", False
        if worktree and not Path(worktree.path).is_dir():
            text = f"{await self._find_or_leave(thread, worktree, folder, project)} {text}"
        elif worktree and not _inside(worktree, folder):
            await self._follow(thread, worktree, folder, project)
            relinked = True
            text = f"The project is now in {project}. This thread goes on in its worktree."
        elif not elsewhere and (worktree or project == thread.project):
            return f"This thread works in {folder} already."
        elif worktree:
            await self._update(thread.id, cwd=folder)
        else:
            await self._update(thread.id, cwd=folder, project=project)
        await self._dispatcher.dispatch(notice_for(thread_id, text, for_agent=True))
        if project != thread.project and not (worktree and _inside(worktree, folder)):
            await self._bring_checkpoints(thread, folder, proven=relinked)
        return text

    async def _follow(self, thread: Thread, worktree: Worktree, folder: str, project: str) -> None:
        if not await relink(Path(folder), worktree):
            raise PeonError(
                f"{folder} is not in the repository that this thread's worktree belongs to. "
                f"Name the new place of {thread.project}, or remove the worktree first "
                "(/remove-worktree)."
            )
        origin = Path(folder)
        if folder == project and Path(worktree.origin).is_relative_to(thread.project):
            same_part = origin / Path(worktree.origin).relative_to(thread.project)
            origin = same_part if same_part.is_dir() else origin
        for each in [*await self._checkouts.guests_in(worktree, thread), thread]:
            await self._update(each.id, project=project)
        await self._dispatcher.dispatch(
            MoveThread(
                thread_id=thread.id, cwd=thread.cwd, worktree=worktree.but(origin=str(origin))
            )
        )

    async def _find_or_leave(
        self, thread: Thread, worktree: Worktree, folder: str, project: str
    ) -> str:
        """Follow a missing worktree to the folder, or else leave it. Nothing of it is removed."""
        root = None
        with contextlib.suppress(FolderError):
            repository = await self._checkouts.repository(thread, worktree)
            root = await found_at(Path(folder), worktree, repository)
        moved = worktree.but(path=str(root)) if root else None
        await self._update(thread.id, project=project)
        await self._dispatcher.dispatch(MoveThread(thread_id=thread.id, cwd=folder, worktree=moved))
        if moved:
            return "The worktree has moved."
        return f"The worktree has gone. What was committed there is on {worktree.branch}."

    async def _bring_checkpoints(self, before: Thread, folder: str, *, proven: bool) -> None:
        checkpoints, old_root = self._checkpoints, Path(before.project)
        try:
            await checkpoints.follow_move(before.id, old_root, Path(folder), proven=proven)
        except FolderError as error:
            text = f"The earlier turns' diffs and undo did not come along: {error}"
            await self._dispatcher.dispatch(notice_for(before.id, text, "warning"))

    async def _update(
        self, thread_id: str, *, cwd: str | None = None, project: str | None = None
    ) -> None:
        settings = Settings(cwd=cwd, project=project)
        await self._dispatcher.dispatch(UpdateThread(thread_id=thread_id, settings=settings))


def _inside(worktree: Worktree, folder: str) -> bool:
    return Path(folder).is_relative_to(worktree.path)
