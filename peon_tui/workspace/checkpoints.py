"""The way in to checkpoints: one object per process, for all repositories."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from peon_tui.workspace.diff import Delta, delta_of
from peon_tui.workspace.errors import NotARepository, file_errors
from peon_tui.workspace.history import History, Step
from peon_tui.workspace.objects import Objects, folder_key
from peon_tui.workspace.repository import Checkout
from peon_tui.workspace.snapshots import Checkpoint, changes_between, take_snapshot


class Checkpoints:
    def __init__(self, home: Path) -> None:
        self._home = home.resolve()
        self._checkouts: dict[Path, Checkout] = {}
        # A turn that starts during a folder's slow first checkpoint waits for it, not repeats it.
        self._snapshotting: dict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._recording: dict[str, asyncio.Task[None]] = {}

    async def history(self, folder: Path, thread_id: str) -> History:
        """A thread's history. `folder` is in any checkout of its repository."""
        if recording := self._recording.get(thread_id):
            await asyncio.wait([recording])
            if self._recording.pop(thread_id, None):
                recording.result()
        return History(await self.objects(folder), thread_id)

    async def checkout(self, folder: Path) -> Checkout:
        known = self._checkouts.get(folder)
        if not (known and known.git_dir.is_dir() and folder.is_dir()):
            known = self._checkouts[folder] = await Checkout.containing(folder)
        return known

    async def objects(self, folder: Path) -> Objects:
        with file_errors():
            return await Objects.open(self._home, await self.checkout(folder))

    async def take(self, folder: Path) -> Checkpoint:
        """The present files of the checkout that holds `folder`."""
        checkout = await self.checkout(folder)
        async with self._snapshotting[checkout.root]:
            return await take_snapshot(await self.objects(folder), checkout)

    async def begin_turn(self, folder: Path, thread_id: str, number: int) -> None:
        """Returns once the files are stored. The prompt need not wait for the ref to them."""
        step = Step("turn", number, (await self.checkout(folder)).root, await self.take(folder))
        history = await self.history(folder, thread_id)
        self._recording[thread_id] = asyncio.Task(history.record(step))

    async def end_turn(
        self, folder: Path, thread_id: str, number: int, edited: Iterable[str]
    ) -> Step | None:
        """The finished step, or None if the turn began without a checkpoint. Safe to repeat."""
        history = await self.history(folder, thread_id)
        step = await history.turn(number)
        if step and not step.after:
            names = await asyncio.to_thread(_names_in, step.folder, [folder / p for p in edited])
            step = replace(await self.so_far(step), edited=names)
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

    async def follow_move(
        self, thread_id: str, old_root: Path, folder: Path, *, proven: bool = False
    ) -> None:
        """Bring a thread's history along, if its repository has moved and now holds `folder`.

        Unless the move is `proven`, a repository at `old_root` is taken to be the thread's still.
        """
        try:
            checkout = await self.checkout(folder)
        except NotARepository:
            return
        sources = await asyncio.to_thread(lambda: list(Objects.orphans(self._home)))
        if proven and (old_root / ".git").exists():
            sources.append(await self.objects(old_root))
        for source in sources:
            old = History(source, thread_id)
            steps = await old.steps()
            # An unrelated repository lacks the commit that the thread began from.
            first = next((step.before.head for step in steps if step.before.head), None)
            if not steps or (first and not await checkout.commit_of(first)):
                continue
            new = await self.history(folder, thread_id)
            await new.copy_from(source)
            for step in steps:
                if step.folder == old_root:
                    await new.record(replace(step, folder=checkout.root))
            await old.forget()

    async def forget_folder(self, repository: Path, root: Path) -> None:
        """Drop the index of a checkout that has been removed."""
        ((await self.objects(repository)).indexes / folder_key(root)).unlink(missing_ok=True)


def _names_in(root: Path, files: Iterable[Path]) -> tuple[str, ...]:
    """The files as git names them. An edit through a symbolic link changes the file behind it."""
    real = {Path(os.path.realpath(file)) for file in files}
    return tuple(sorted(str(f.relative_to(root) if f.is_relative_to(root) else f) for f in real))
