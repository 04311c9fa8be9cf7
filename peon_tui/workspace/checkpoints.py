"""The way in to checkpoints: one object per process, for all repositories."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from peon_tui.workspace.diff import Delta, delta_of
from peon_tui.workspace.errors import file_errors
from peon_tui.workspace.history import History, Step
from peon_tui.workspace.objects import Objects, folder_key
from peon_tui.workspace.repository import Checkout
from peon_tui.workspace.restore import plan_changes, verify, write_files
from peon_tui.workspace.snapshots import Checkpoint, changes_between, take_snapshot


@dataclass(frozen=True)
class _Place:
    checkout: Checkout
    objects: Objects


class Checkpoints:
    def __init__(self, home: Path) -> None:
        self._home = home.resolve()
        self._places: dict[Path, _Place] = {}
        # A turn that starts during a folder's slow first checkpoint waits for it, not repeats it.
        self._snapshotting: dict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def _place(self, folder: Path) -> _Place:
        place = self._places.get(folder)
        if not (place and place.checkout.git_dir.is_dir() and place.objects.directory.is_dir()):
            checkout = await Checkout.containing(folder)
            with file_errors():
                objects = await Objects.open(self._home, checkout)
            place = self._places[folder] = _Place(checkout, objects)
        return place

    async def history(self, folder: Path, thread_id: str) -> History:
        """A thread's history. `folder` is in any checkout of its repository."""
        return History(await self.objects(folder), thread_id)

    async def objects(self, folder: Path) -> Objects:
        return (await self._place(folder)).objects

    async def take(self, folder: Path) -> Checkpoint:
        """The present files of the checkout that holds `folder`."""
        place = await self._place(folder)
        async with self._snapshotting[place.checkout.root]:
            return await take_snapshot(place.objects, place.checkout)

    async def begin_turn(self, folder: Path, thread_id: str, number: int) -> None:
        place = await self._place(folder)
        step = Step("turn", number, place.checkout.root, await self.take(folder))
        await History(place.objects, thread_id).record(step)

    async def end_turn(self, folder: Path, thread_id: str, number: int) -> Step | None:
        """The finished step, or None if the turn began without a checkpoint. Safe to repeat."""
        history = await self.history(folder, thread_id)
        step = await history.turn(number)
        if step and not step.after:
            step = await self.so_far(step)
            await history.record(step)
        return step

    async def so_far(self, step: Step) -> Step:
        """A running turn, as if it ended now."""
        after = await self.take(step.folder)
        changes = await changes_between(await self.objects(step.folder), step.before, after)
        return replace(step, after=after, changes=changes)

    async def since(self, checkpoint: Checkpoint, folder: Path) -> Delta:
        """From a checkpoint of any checkout of the repository, to the present files of `folder`."""
        objects = await self.objects(folder)
        return delta_of(await changes_between(objects, checkpoint, await self.take(folder)))

    async def apply(self, delta: Delta, folder: Path) -> None:
        """Merge changes into the present files of `folder`. On a conflict, nothing changes."""
        place = await self._place(folder)
        plan = await plan_changes(place.objects, place.checkout.root, [delta])
        await verify(place.objects, plan)
        await write_files(place.objects, plan, keep=folder)

    async def forget_folder(self, repository: Path, root: Path) -> None:
        """Drop the index of a checkout that has been removed."""
        ((await self.objects(repository)).indexes / folder_key(root)).unlink(missing_ok=True)
