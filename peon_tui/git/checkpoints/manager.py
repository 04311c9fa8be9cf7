"""Takes and finds checkpoints. A process has one `Checkpoints`, for all repositories."""

import asyncio
import tempfile
from collections import defaultdict
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path

from peon_tui.domain.diff import Delta, delta_of
from peon_tui.git.checkpoints.authorship import TurnRecord, attributed
from peon_tui.git.checkpoints.gc import erase
from peon_tui.git.checkpoints.history import FileHistory, FileHistoryStep
from peon_tui.git.checkpoints.objects import ObjectStore, folder_key, is_empty_tree
from peon_tui.git.checkpoints.snapshots import (
    Checkpoint,
    can_store,
    changes_between,
    inspector,
    is_file,
    take_snapshot,
)
from peon_tui.git.errors import NotARepository, file_errors
from peon_tui.git.project_root import is_only_under_home
from peon_tui.git.repository import Checkout


class Checkpoints:
    def __init__(self, home: Path) -> None:
        self._home = home.resolve()
        self._checkouts: dict[Path, Checkout] = {}
        # A turn that starts during a folder's slow first checkpoint waits for it, not repeats it.
        self._snapshotting: dict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._recording: dict[str, asyncio.Task[None]] = {}

    async def history(self, folder: Path, thread_id: str) -> FileHistory:
        """A thread's history. `folder` is in any checkout of its repository."""
        if recording := self._recording.get(thread_id):
            await asyncio.wait([recording])
            if self._recording.pop(thread_id, None):
                recording.result()
        return FileHistory(await self.objects(folder), thread_id)

    async def checkout(self, folder: Path) -> Checkout:
        known = self._checkouts.get(folder)
        if not (known and known.git_dir.is_dir() and folder.is_dir()):
            known = self._checkouts[folder] = await Checkout.containing(folder)
            if is_only_under_home(folder, known):
                del self._checkouts[folder]  # it may get a repository of its own
        return known

    async def objects(self, folder: Path) -> ObjectStore:
        with file_errors():
            return await ObjectStore.open(self._home, await self.checkout(folder))

    async def take(self, folder: Path) -> Checkpoint:
        """Store the present files of the checkout that holds `folder`."""
        checkout = await self.checkout(folder)
        if is_only_under_home(folder, checkout):
            raise NotARepository(
                f"{folder} is in no git repository but that of your home folder, "
                "whose other files peon does not copy. Run `git init` there."
            )
        objects = await self.objects(folder)
        async with self._snapshotting[checkout.root], objects.locked():
            return await take_snapshot(objects, checkout)

    async def begin_turn(self, folder: Path, thread_id: str, number: int) -> None:
        """Take a turn's first checkpoint. It returns before the files' ref is written."""
        history = await self.history(folder, thread_id)

        async def record(step: FileHistoryStep, lock: AsyncExitStack) -> None:
            async with lock:
                await history.record(step)

        async with AsyncExitStack() as lock:
            await lock.enter_async_context(history.objects.locked())
            step = FileHistoryStep(
                "turn", number, (await self.checkout(folder)).root, await self.take(folder)
            )
            self._recording[thread_id] = asyncio.Task(record(step, lock.pop_all()))

    async def end_turn(
        self, folder: Path, thread_id: str, number: int, record: TurnRecord
    ) -> FileHistoryStep | None:
        """Take a turn's last checkpoint, once. Returns its step, or None if it had no first."""
        history = await self.history(folder, thread_id)
        step = await history.turn(number)
        if step and not step.after:
            async with history.objects.locked():
                step = await attributed(history.objects, await self._ended_now(step), record)
                await history.record(step)
        return step

    async def so_far(self, history: FileHistory, step: FileHistoryStep) -> FileHistoryStep:
        """Return a running turn's step, as if the turn ended now."""
        async with history.objects.locked():
            step = await self._ended_now(step)
            await history.note_shown((step.after or step.before).tree)
        return step

    async def _ended_now(self, step: FileHistoryStep) -> FileHistoryStep:
        after = await self.take(step.folder)
        changes = await changes_between(await self.objects(step.folder), step.before, after)
        return replace(step, after=after, changes=changes)

    async def or_its_commit(self, checkpoint: Checkpoint, folder: Path) -> Checkpoint:
        """The checkpoint or, if peon 0.1.0 may have left it empty, the files of its commit."""
        if checkpoint.proven or not (checkpoint.head and is_empty_tree(checkpoint.tree)):
            return checkpoint
        checkout, objects = await self.checkout(folder), await self.objects(folder)
        with file_errors(), tempfile.TemporaryDirectory(dir=objects.scratch) as scratch:
            # Checked out by the user's git, so that filters and line endings are as in a worktree.
            git, files = (
                checkout.git.with_env(GIT_INDEX_FILE=f"{scratch}/index"),
                Path(scratch, "f"),
            )
            git = git.with_setting("core.splitIndex", "false")
            files.mkdir()
            await git.run("read-tree", checkpoint.head)
            await git.run("checkout-index", "--all", f"--prefix={files}/")
            names = await git.names("ls-files")

            def partition() -> tuple[set[str], set[str]]:
                inspect = inspector(files)
                found = {name: s for name in names if (s := inspect(name)) and is_file(s)}
                small = {name for name, s in found.items() if can_store(files, name, s)}
                return small, found.keys() - small

            small, large = await asyncio.to_thread(partition)
            tree = await objects.write_tree(await objects.store_files(files, small))
        return replace(checkpoint, tree=tree, skipped=checkpoint.skipped | large, proven=True)

    async def since(self, checkpoint: Checkpoint, folder: Path) -> Delta:
        """Compare a checkpoint of any checkout of the repository with the files now in `folder`."""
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
        sources = await asyncio.to_thread(lambda: list(ObjectStore.orphans(self._home)))
        if proven and (old_root / ".git").exists():
            sources.append(await self.objects(old_root))
        for source in sources:
            old = FileHistory(source, thread_id)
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
            await erase(old)

    async def forget(self, thread_id: str) -> None:
        """Erase a thread's checkpoints, in whichever repositories they are. Safe to repeat."""
        if recording := self._recording.pop(thread_id, None):
            await asyncio.gather(recording, return_exceptions=True)
        for objects in await asyncio.to_thread(ObjectStore.all_in, self._home):
            if (objects.directory / "HEAD").exists():  # it may be half deleted
                with file_errors():
                    objects.repair()
                await erase(FileHistory(objects, thread_id))

    async def forget_folder(self, repository: Path, root: Path) -> None:
        """Drop the index of a checkout that has been removed."""
        ((await self.objects(repository)).indexes / folder_key(root)).unlink(missing_ok=True)
