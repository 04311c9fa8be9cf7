"""Runs races, from the start to the keeping of a winner.

A racer is an ordinary thread. Its first turn makes its worktree, and `CheckStep` judges its work,
so nothing here has to be running for a race to go on.
"""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from peon_tui.api.races import (
    MOST_RACERS,
    KeepPreview,
    RacerSpec,
    RacesApi,
    Score,
    names_of,
    race_of,
)
from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import CreateThread, MoveThread, UpdateThread
from peon_tui.domain.diff import Diff, delta_of
from peon_tui.domain.loops import LoopGoal
from peon_tui.domain.messages import Prompt
from peon_tui.domain.previews import RestorePlan
from peon_tui.domain.race import Race, StartingFiles
from peon_tui.domain.rules.projector import title_from
from peon_tui.domain.safe_text import some_of, storable
from peon_tui.domain.state import Settings, Setup, Thread, Worktree
from peon_tui.git.checkpoints.history import delete_refs
from peon_tui.git.errors import FolderError
from peon_tui.git.restore import Conflict, plan_changes
from peon_tui.orchestration.checkouts import Checkouts, require_not_lent
from peon_tui.orchestration.file_operations.steps.files import DeliverFiles, RehomeTurns
from peon_tui.orchestration.file_operations.steps.threads import Dispatch
from peon_tui.orchestration.notices import notice_for
from peon_tui.orchestration.racer_files import RacerFiles
from peon_tui.services.dispatcher import Dispatcher
from peon_tui.store.notes import Note
from peon_tui.store.store import Store

if TYPE_CHECKING:
    from peon_tui.git.checkpoints.manager import Checkpoints
    from peon_tui.orchestration.file_operations.runner import CheckoutHold, FileOperations
    from peon_tui.orchestration.file_operations.steps.union import OperationStep
    from peon_tui.orchestration.projects import Projects
    from peon_tui.orchestration.worktree_lifecycle import WorktreeLifecycle
    from peon_tui.services.changes import ChangeService
    from peon_tui.services.loops import LoopService
    from peon_tui.services.prompt_sender import PromptSender
    from peon_tui.services.templates import TemplateService

_LOSSES_NAMED = 100
_LAST_ENTRANTS = Note("racers", list[str])


class RaceService(RacesApi):
    def __init__(
        self,
        dispatcher: Dispatcher,
        sender: PromptSender,
        store: Store,
        projects: Projects,
        checkpoints: Checkpoints,
        checkouts: Checkouts,
        operations: FileOperations,
        worktrees: WorktreeLifecycle,
        changes: ChangeService,
        templates: TemplateService,
        loops: LoopService,
    ) -> None:
        self._loops = loops
        self._dispatcher, self._sender, self._store = dispatcher, sender, store
        self._projects, self._checkpoints, self._checkouts = projects, checkpoints, checkouts
        self._operations, self._worktrees, self._changes = operations, worktrees, changes
        self._templates = templates
        self._files = RacerFiles(store, checkpoints, checkouts)

    async def start(
        self,
        setup: Setup,
        entrants: Sequence[RacerSpec],
        prompt: Prompt,
        check: str | None = None,
        goal: LoopGoal | None = None,
    ) -> Race:
        if not 2 <= len(entrants) <= MOST_RACERS:
            raise PeonError(f"A race needs from 2 to {MOST_RACERS} racers.")
        await self._projects.require_root(setup.project, setup.cwd)
        usual_check = (await self._projects.trusted_config(setup.project)).check
        text = self._templates.expanded(setup.project, prompt).text
        racers = tuple(map(self._dispatcher.new_id, range(len(entrants))))
        if (first := await self._store.thread(racers[0])) is not None:
            return race_of(first)  # the call is a repeat, and the files may have changed since
        race = Race(
            racers=racers,
            title=title_from(prompt.text),
            files=await self._starting_files(setup.cwd),
            check=storable(usual_check if check is None else check).strip(),
            check_at_root=check in (None, usual_check),
        )
        # The paths of mentioned files are left out, since they would lead out of the worktrees.
        place = setup.model_dump(include={"project", "cwd", "mode"})
        for entrant in entrants if goal else ():
            racer = Setup(**place, **vars(entrant), race=race)
            goal = goal and await self._loops.completed(goal.but(check=race.check), racer)
        commands = [
            CreateThread(
                thread_id=thread_id,
                setup=Setup(**place, **vars(entrant), wants_worktree=True, race=race),
                prompt=Prompt(text=text, images=await self._sender.own_images(thread_id, prompt)),
                goal=goal,
            )
            for thread_id, entrant in zip(race.racers, entrants, strict=True)
        ]
        histories = [await self._checkpoints.history(Path(setup.cwd), id) for id in racers]
        try:
            for history in histories:
                await history.pin_start(race.files.tree)
            # Sent together, they are one transaction: a crash cannot leave half a race.
            await asyncio.gather(*map(self._dispatcher.dispatch, commands))
        except PeonError:
            for history in histories:
                await delete_refs(history.objects, await history.refs())
            raise
        if goal:
            await self._loops.take_up()
        await _LAST_ENTRANTS.write(self._store, setup.project, list(map(str, entrants)))
        return race

    async def last_entrants(self, project: str) -> list[RacerSpec]:
        return list(map(RacerSpec.parse, await _LAST_ENTRANTS.read(self._store, project) or ()))

    async def racer(self, thread_id: str) -> Thread:
        thread = await self._dispatcher.thread(thread_id)
        race_of(thread)
        return thread

    async def racers(self, race: Race) -> list[Thread]:
        threads = [await self._store.thread(thread_id) for thread_id in race.racers]
        return [thread for thread in threads if thread and thread.race == race]

    async def scores(self, race: Race) -> list[Score]:
        racers = await self.racers(race)
        diffs = await asyncio.gather(*map(self._diff, racers))
        return [Score(*score) for score in zip(racers, names_of(racers), diffs, strict=True)]

    async def between(self, one_id: str, other_id: str) -> Diff:
        one, other = [_worktree(await self.racer(id)).path for id in (one_id, other_id)]
        return await self._changes.between(one, other)

    async def preview_keep(self, thread_id: str) -> KeepPreview:
        await self._operations.finish_repeated("keep", thread_id)
        return await self._keep_preview(await self.racer(thread_id))

    async def _keep_preview(self, racer: Thread) -> KeepPreview:
        if racer.busy:
            raise PeonError(f"{racer.agent} is still at work. Stop it or let it finish first.")
        folder, survey = _worktree(racer).origin, await self._files.survey(racer)
        history = await self._checkouts.history(racer)
        work = {**survey.work, **await self._files.changes_beyond_checkpoints(racer, survey)}
        as_surveyed = work == delta_of(survey.changes)
        changes = survey.changes if as_surveyed else await history.objects.changes_of(work)
        if not changes:
            raise PeonError(f"{racer.agent} has changed no files, so there is nothing to keep.")
        by_hand = sorted(survey.by_hand & survey.work.keys())
        if by_hand and await self._changes.without_checkpoints(racer, await history.steps()):
            by_hand = []  # what those turns wrote looks the same
        return KeepPreview(folder, changes, by_hand, sorted(survey.by_check))

    async def losses(self, race: Race, winner_id: str | None = None) -> list[str]:
        racers = await self.racers(race)
        lost = await asyncio.gather(
            *(self._files.losses(r, kept=r.id == winner_id) for r in racers)
        )
        named = zip(names_of(racers), lost, strict=True)
        return [
            f"{name}: {some_of(sorted(paths), _LOSSES_NAMED)}" for name, paths in named if paths
        ]

    async def keep(self, thread_id: str, agreed: Sequence[str] | None = None) -> list[str]:
        await self._operations.finish_repeated("keep", thread_id)
        winner = await self.racer(thread_id)
        race, folder = race_of(winner), Path(_worktree(winner).origin)
        root = (await self._checkpoints.checkout(folder)).root
        if await self._working(race):
            await self._plan_keep(thread_id, root)  # so that a conflict stops no racer
        async with self._ending(race, root) as (hold, racers):
            await self._require_agreed(race, thread_id, agreed)
            plan, over = await self._plan_keep(thread_id, root), f"{winner.agent} was kept"
            files = some_of(plan.delta)
            text = f"This thread won the race. Its changes to {files} are there now, uncommitted."
            steps: list[OperationStep] = [DeliverFiles(thread_id, plan, keep=folder)]
            for racer in racers:
                steps += await self._leaving(racer, None if racer.id == thread_id else over)
            steps.append(RehomeTurns(thread_id, root))
            notice = self._dispatcher.signed(notice_for(thread_id, text, for_agent=True))
            steps.append(Dispatch([notice]))
            await self._operations.run(hold, "keep", thread_id, steps)
        return hold.undeleted

    async def discard(self, race: Race, agreed: Sequence[str] | None = None) -> None:
        async with self._ending(race) as (hold, racers):
            await self._require_agreed(race, None, agreed)
            leavings = [await self._leaving(racer, "no racer was kept") for racer in racers]
            if steps := [step for leaving in leavings for step in leaving]:
                await self._operations.run(hold, "end of the race", racers[0].id, steps)

    async def _require_agreed(
        self, race: Race, winner_id: str | None, agreed: Sequence[str] | None
    ) -> None:
        if agreed is not None and (more := set(await self.losses(race, winner_id)) - set(agreed)):
            raise PeonError(
                "Nothing was changed, because the preview did not show all that would be lost "
                f"({'; '.join(sorted(more))}). Try again."
            )

    async def _plan_keep(self, thread_id: str, root: Path) -> RestorePlan:
        racer = await self.racer(thread_id)
        preview = await self._keep_preview(racer)
        await self._checkouts.require_rest(await self._checkouts.root_of(racer), "keep its changes")
        await self._checkouts.require_rest(root, "keep these changes")
        objects = await self._checkpoints.objects(root)
        plan = await plan_changes(objects, root, [delta_of(preview.changes)], any_size=True)
        if plan.conflicts:
            raise Conflict(plan.conflicts)
        return plan

    async def _working(self, race: Race) -> set[str]:
        """Find the racers that are at work, and other threads at work in their files.

        Raises if one is open in its agent's own app, which peon cannot stop.
        """
        working = set()
        for racer in await self.racers(race):
            visitors = racer.worktree and await self._checkouts.working_in(racer.worktree.path)
            for thread in [racer, *(visitors or ())]:
                require_not_lent(thread, "end the race")
                if thread.busy:
                    working.add(thread.id)
        return working

    @contextlib.asynccontextmanager
    async def _ending(
        self, race: Race, *also: Path
    ) -> AsyncIterator[tuple[CheckoutHold, list[Thread]]]:
        """Stop the racers, and hold them with their worktrees."""

        async def names() -> set[str]:
            return {
                n for each in await self.racers(race) for n in self._worktrees.names_to_hold(each)
            }

        while True:
            await asyncio.gather(*map(self._dispatcher.stop, await self._working(race)))
            async with self._operations.hold(*await names(), *also) as hold:
                if await names() <= hold.names and not await self._working(race):
                    yield hold, await self.racers(race)
                    return

    async def _leaving(self, racer: Thread, outcome: str | None) -> list[OperationStep]:
        """Plan a racer's exit. With an outcome it is archived, and can still be read."""
        leaving: OperationStep = Dispatch(
            [MoveThread(thread_id=racer.id, cwd=racer.cwd, worktree=None)]
        )
        if racer.worktree:
            leaving = replace(await self._worktrees.removal(racer, discard=True), required=False)
        if outcome is None:
            return [leaving]
        notice = notice_for(racer.id, f"The race is over: {outcome}.", for_agent=True)
        archiving = UpdateThread(thread_id=racer.id, settings=Settings(archived=True, unread=False))
        return [leaving, Dispatch([notice, self._dispatcher.signed(archiving)])]

    async def _starting_files(self, folder: str) -> StartingFiles:
        try:
            files = await self._changes.present_files(folder)
        except FolderError as error:
            raise PeonError(f"A race needs git, to give each racer a worktree. {error}") from error
        if files.head is None:
            raise PeonError(
                "A race needs a commit for its worktrees to start from. Make one first."
            )
        skipped = tuple(sorted(map(storable, files.skipped)))
        return StartingFiles(tree=files.tree, head=files.head, skipped=skipped)

    async def _diff(self, racer: Thread) -> Diff | None:
        with contextlib.suppress(FolderError):
            return await self._changes.diff(racer.id)
        return None


def _worktree(racer: Thread) -> Worktree:
    if racer.worktree is None:
        raise PeonError(f"{racer.agent} has no worktree yet, and so no files of its own.")
    return racer.worktree
