"""Races, from the start to the keeping of a winner. The command line and the screens call this.

A racer is an ordinary thread. Its first turn makes its worktree, and `CheckStep` judges its work,
so nothing here has to be running for a race to go on.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from peon_tui.domain.basics import PeonError, new_id
from peon_tui.domain.commands import CreateThread, MoveThread, StartTurn, UpdateThread
from peon_tui.domain.export import fenced
from peon_tui.domain.messages import Prompt
from peon_tui.domain.race import Race, StartingFiles
from peon_tui.domain.rules.projector import title_from
from peon_tui.domain.safe_text import printable, storable
from peon_tui.domain.state import Settings, Setup, Thread, Worktree
from peon_tui.git.diff import Change, Diff, delta_of
from peon_tui.git.errors import FolderError, some_of
from peon_tui.git.restore import Conflict, RestorePlan, plan_changes
from peon_tui.orchestration.file_operations.runner import CheckoutHold
from peon_tui.orchestration.file_operations.steps import OperationStep
from peon_tui.orchestration.file_operations.steps.files import DeliverFiles, RehomeTurns
from peon_tui.orchestration.file_operations.steps.threads import Dispatch
from peon_tui.orchestration.folders import notice_for, require_not_lent
from peon_tui.orchestration.racer_files import RacerFiles
from peon_tui.services.core import Core

MOST_RACERS = 8
RETURNED_CHARACTERS = 20_000
_LOSSES_NAMED = 100


@dataclass(frozen=True)
class RacerSpec:
    agent: str
    model: str = ""

    @classmethod
    def parse(cls, text: str) -> "RacerSpec":
        """`AGENT` or `AGENT:MODEL`. A model's name may have colons of its own."""
        agent, _, model = text.strip().partition(":")
        return cls(agent, model)

    def __str__(self) -> str:
        return f"{self.agent}:{self.model}" if self.model else self.agent


@dataclass(frozen=True)
class Score:
    thread: Thread
    name: str
    """Its agent and model, and a number if another racer has the same."""
    diff: Diff | None
    """None if it cannot be read, as when the repository has gone."""


@dataclass(frozen=True)
class KeepPreview:
    """What keeping a racer would do."""

    folder: str
    changes: Sequence[Change]
    by_hand: Sequence[str]
    """The files among them that were edited in its worktree between turns."""
    by_check: Sequence[str]
    """What its check wrote there, which stays behind."""


class Races:
    def __init__(self, core: Core) -> None:
        self._core, self._files = core, RacerFiles(core.folders)

    async def start(
        self, setup: Setup, entrants: Sequence[RacerSpec], prompt: Prompt, check: str | None = None
    ) -> Race:
        """In the setup's folder and mode. The check is the project's unless one is given."""
        core = self._core
        if not 2 <= len(entrants) <= MOST_RACERS:
            raise PeonError(f"A race needs from 2 to {MOST_RACERS} racers.")
        usual_check = (await core.projects.trusted_config(setup.project)).check
        race = Race(
            racers=tuple(new_id() for _ in entrants),
            title=title_from(prompt.text),
            files=await self._starting_files(setup.cwd),
            check=storable(usual_check if check is None else check).strip(),
            check_at_root=check in (None, usual_check),
        )
        place = setup.model_dump(include={"project", "cwd", "mode"})
        commands = [
            CreateThread(
                thread_id=thread_id,
                setup=Setup(**place, **vars(entrant), wants_worktree=True, race=race),
                prompt=self._copy_of(prompt, thread_id),
            )
            for thread_id, entrant in zip(race.racers, entrants, strict=True)
        ]
        # Sent together, they are one transaction: a crash cannot leave half a race.
        await asyncio.gather(*map(core.engine.dispatch, commands))
        return race

    async def racer(self, thread_id: str) -> Thread:
        thread = await self._core.folders.thread(thread_id)
        race_of(thread)
        return thread

    async def racers(self, race: Race) -> list[Thread]:
        """Those that are still in it."""
        threads = [await self._core.engine.thread(thread_id) for thread_id in race.racers]
        return [thread for thread in threads if thread and thread.race]

    async def scores(self, race: Race) -> list[Score]:
        racers = await self.racers(race)
        diffs = await asyncio.gather(*map(self._diff, racers))
        return [Score(*score) for score in zip(racers, names_of(racers), diffs, strict=True)]

    async def between(self, one_id: str, other_id: str) -> Diff:
        """What would turn the first racer's files into the second's."""
        one, other = [_worktree(await self.racer(id)).path for id in (one_id, other_id)]
        return await self._core.changes.between(one, other)

    async def return_check(self, thread_id: str) -> None:
        """Start a turn on the output of the racer's failing check."""
        thread = await self.racer(thread_id)
        if not (thread.check and thread.check.verdict == "failed"):
            raise PeonError(f"{thread.agent} has no failing check to be told of.")
        index = thread.check.index
        [entry] = await self._core.store.entries(thread_id, index, index + 1)
        status = entry.result and entry.result.exit_code
        output = printable(entry.output).strip()
        told = "The end of its output:" if len(output) > RETURNED_CHARACTERS else "Its output:"
        parts = [
            f"This check failed{f' with exit status {status}' if status else ''}:",
            fenced(entry.message.text, "sh"),
            f"{told}\n{fenced(output[-RETURNED_CHARACTERS:])}" if output else "It printed nothing.",
            "Fix the cause, without weakening the check.",
        ]
        prompt = Prompt(text="\n\n".join(parts))
        await self._core.engine.dispatch(StartTurn(thread_id=thread_id, prompt=prompt))

    async def preview_keep(self, thread_id: str) -> KeepPreview:
        await self._core.operations.finish_repeated("keep", thread_id)
        return await self._keep_preview(await self.racer(thread_id))

    async def _keep_preview(self, racer: Thread) -> KeepPreview:
        folders = self._core.folders
        if racer.busy:
            raise PeonError(f"{racer.agent} is still at work. Stop it or let it finish first.")
        folder, survey = _worktree(racer).origin, await self._files.survey(racer)
        objects = (await folders.history(racer)).objects
        work = {**survey.work, **await self._files.changes_beyond_checkpoints(racer)}
        if not (changes := await objects.changes_of(work)):
            raise PeonError(f"{racer.agent} has changed no files, so there is nothing to keep.")
        by_hand = sorted(survey.by_hand & survey.work.keys())
        steps = await (await folders.history(racer)).steps()
        if await self._core.changes.without_checkpoints(racer, steps):
            by_hand = []  # what those turns wrote looks the same
        return KeepPreview(folder, changes, by_hand, sorted(survey.by_check))

    async def losses(self, race: Race, winner_id: str | None = None) -> list[str]:
        """The files that ending the race would destroy, of which no racer's diff has a copy."""
        racers, losses = await self.racers(race), []
        for racer, name in zip(racers, names_of(racers), strict=True):
            paths = await self._files.unseen(racer, kept=racer.id == winner_id)
            if racer.id != winner_id:
                paths |= (await self._files.survey(racer)).by_hand
            if paths:
                losses.append(f"{name}: {some_of(sorted(paths), _LOSSES_NAMED)}")
        return losses

    async def keep(self, thread_id: str, agreed: Sequence[str] | None = None) -> list[str]:
        """Merge the work in the racer's worktree into the user's files, and end the race.

        Nothing changes on a conflict, or if there are `losses` beyond those `agreed` to.
        Returns the folders that could not be deleted.
        """
        core = self._core
        await core.operations.finish_repeated("keep", thread_id)
        winner = await self.racer(thread_id)
        race, folder = race_of(winner), Path(_worktree(winner).origin)
        root = (await core.folders.checkpoints.checkout(folder)).root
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
            steps.append(Dispatch([notice_for(thread_id, text, for_agent=True)]))
            await core.operations.run(hold, "keep", thread_id, steps)
        return hold.undeleted

    async def discard(self, race: Race, agreed: Sequence[str] | None = None) -> None:
        async with self._ending(race) as (hold, racers):
            await self._require_agreed(race, None, agreed)
            leavings = [await self._leaving(racer, "no racer was kept") for racer in racers]
            if steps := [step for leaving in leavings for step in leaving]:
                await self._core.operations.run(hold, "end of the race", racers[0].id, steps)

    async def _require_agreed(
        self, race: Race, winner_id: str | None, agreed: Sequence[str] | None
    ) -> None:
        if agreed is not None and (more := set(await self.losses(race, winner_id)) - set(agreed)):
            raise PeonError(
                "Nothing was changed, because the preview did not show all that would be lost "
                f"({'; '.join(sorted(more))}). Try again."
            )

    async def _plan_keep(self, thread_id: str, root: Path) -> RestorePlan:
        folders, racer = self._core.folders, await self.racer(thread_id)
        preview = await self._keep_preview(racer)
        await folders.require_rest(await folders.root_of(racer), "keep its changes")
        await folders.require_rest(root, "keep these changes")
        objects = await folders.checkpoints.objects(root)
        plan = await plan_changes(objects, root, [delta_of(preview.changes)], any_size=True)
        if plan.conflicts:
            raise Conflict(plan.conflicts)
        return plan

    async def _working(self, race: Race) -> set[str]:
        """The ids of the racers that are at work, and of other threads at work in their files.

        Raises if one is open in its agent's own app, which peon cannot stop.
        """
        working = set()
        for racer in await self.racers(race):
            visitors = racer.worktree and await self._core.folders.working_in(racer.worktree.path)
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
        core = self._core

        async def names() -> set[str]:
            return {
                n for each in await self.racers(race) for n in core.worktrees.names_to_hold(each)
            }

        while True:
            await asyncio.gather(*map(core.stop, await self._working(race)))
            async with core.operations.hold(*await names(), *also) as hold:
                if await names() <= hold.names and not await self._working(race):
                    yield hold, await self.racers(race)
                    return

    async def _leaving(self, racer: Thread, outcome: str | None) -> list[OperationStep]:
        """With an outcome it is archived: its conversation, diff and cost can still be read."""
        leaving: OperationStep = Dispatch(
            [MoveThread(thread_id=racer.id, cwd=racer.cwd, worktree=None)]
        )
        if racer.worktree:
            leaving = replace(
                await self._core.worktrees.removal(racer, discard=True), required=False
            )
        if outcome is None:
            return [leaving]
        notice = notice_for(racer.id, f"The race is over: {outcome}.", for_agent=True)
        archiving = UpdateThread(thread_id=racer.id, settings=Settings(archived=True, unread=False))
        return [leaving, Dispatch([notice, archiving])]

    async def _starting_files(self, folder: str) -> StartingFiles:
        try:
            files = await self._core.changes.present_files(folder)
        except FolderError as error:
            raise PeonError(f"A race needs git, to give each racer a worktree. {error}") from error
        if files.head is None:
            raise PeonError(
                "A race needs a commit for its worktrees to start from. Make one first."
            )
        skipped = tuple(sorted(map(storable, files.skipped)))
        return StartingFiles(tree=files.tree, head=files.head, skipped=skipped)

    def _copy_of(self, prompt: Prompt, thread_id: str) -> Prompt:
        """Without the paths of mentioned files, which would lead out of the worktree."""
        keep = self._core.attachments.keep
        try:
            images = tuple(keep(thread_id, Path(image).read_bytes()) for image in prompt.images)
        except OSError as error:
            raise PeonError(f"An image cannot be read. Attach it again. {error}") from error
        return Prompt(text=prompt.text, images=images)

    async def _diff(self, racer: Thread) -> Diff | None:
        with contextlib.suppress(FolderError):
            return await self._core.changes.diff(racer.id)
        return None


def race_of(thread: Thread) -> Race:
    if thread.race is None:
        raise PeonError("This thread is not in a race, or its race is over.")
    return thread.race


def names_of(racers: Sequence[Thread]) -> list[str]:
    names = [str(RacerSpec(racer.agent, racer.model)) for racer in racers]
    return [
        f"{name} #{names[: position + 1].count(name)}" if names.count(name) > 1 else name
        for position, name in enumerate(names)
    ]


def _worktree(racer: Thread) -> Worktree:
    if racer.worktree is None:
        raise PeonError(f"{racer.agent} has no worktree yet, and so no files of its own.")
    return racer.worktree
