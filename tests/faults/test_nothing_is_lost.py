"""A stateful property test: two threads, a user, crashes and every operation, some at once.

Each edit adds a word that no other has. A word may leave the disk only if it is the acting thread's
own, or if a preview named its file after it was written.
"""

import asyncio
import contextlib
import itertools
import random
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest

from peon_tui.domain.basics import PeonError
from peon_tui.domain.worktree_losses import WouldLoseWork
from tests.driving import start_thread
from tests.faults import scenes
from tests.faults.agent import edit, take_turn
from tests.faults.stopping import FAULTS, MIDDLE, stop_at, with_core

FILES = ("a.txt", "z.txt", "new/made.txt")
POINTS = ("step 2", "step 2", "step 3", "step 4", "write 1", "git 1", "trash 1")


@dataclass
class Word:
    writer: str
    folder: Path
    file: str


class World:
    """A method in `plans` shows a preview, and returns the command that then carries it out."""

    def __init__(self, config, project, seed):
        self.config, self.project, self.rng = config, project, random.Random(seed)
        self.words, self.may_go, self.threads = {}, set(), {}
        self.numbers, self.story, self.done = itertools.count(), [], Counter()

    def new_edit(self, file=None):
        word = f"<{next(self.numbers)}>"
        return word, file or self.rng.choice(FILES), [self.rng.randrange(0, 40, 3), word]

    def by_hand(self, folder):
        word, file, how = self.new_edit()
        self.story.append(f"the user writes {word} to {folder / file}")
        if (folder / ".git").exists():
            edit(folder / file, how)
            self.words[word] = Word("user", folder, file)

    def allow(self, folder, files=(), writer=None):
        self.may_go |= {
            text
            for text, word in self.words.items()
            if word.writer == writer or (word.folder == Path(folder) and word.file in files)
        }

    def check(self):
        """Once everything has been recovered. A word may have moved from or to a worktree."""
        for text, word in list(self.words.items()):
            files = (folder / word.file for folder in (word.folder, self.project))
            holders = [file for file in files if file.exists() and text in file.read_text()]
            if not holders and (own := self.worktree_with(text, word)):
                word.folder = own
            elif not holders:
                assert text in self.may_go, "\n".join([*self.story, f"{text} is lost: {word}"])
                del self.words[text]
            elif holders[0] == self.project / word.file:
                word.folder = self.project
        self.may_go.clear()

    def worktree_with(self, text, word):
        """Find the word in its writer's worktree, to which a thread takes its own changes."""
        thread = with_core(self.config, lambda core: core.engine.thread(word.writer))
        if thread and thread.worktree and (file := Path(thread.cwd, word.file)).exists():
            return Path(thread.cwd) if text in file.read_text() else None
        return None

    async def thread(self, core, name):
        if not (name in self.threads and await core.engine.thread(self.threads[name])):
            wanted = {"title": name, "wants_worktree": name == "B"}
            self.threads[name] = await start_thread(core, self.project, None, **wanted)
            await (await self.turn(core, await core.engine.thread(self.threads[name])))(core)
        return await core.engine.thread(self.threads[name])

    async def turn(self, core, thread):
        edits = [self.new_edit(), self.new_edit(MIDDLE)]

        async def command(core):
            after = await take_turn(core, thread.id, {file: how for _, file, how in edits})
            if after and after.outcome == "completed":
                for text, file, _ in edits:
                    self.words[text] = Word(thread.id, Path(after.cwd), file)

        return command

    def allow_reversal(self, thread, preview):
        """Stricter than the property: someone else's words stay unless they were chosen."""
        if preview:
            self.allow(preview.plan.folder, set(preview.others) - set(preview.left), thread.id)

    async def undo(self, core, thread):
        preview = await core.changes.preview_undo(thread.id, chosen=self.rng.choice([(), "all"]))
        self.allow_reversal(thread, preview)
        return lambda core: core.changes.apply(thread.id, preview)

    async def redo(self, core, thread):
        preview = await core.changes.preview_redo(thread.id)
        return lambda core: core.changes.apply(thread.id, preview)

    async def rewind(self, core, thread):
        turn = self.rng.choice([t.number for t in await core.store.turns(thread.id)] or [1])
        self.allow_reversal(thread, preview := await core.changes.preview_rewind(thread.id, turn))
        return lambda core: core.changes.rewind(thread.id, turn, preview)

    async def revert(self, core, thread):
        if not (files := (await core.changes.diff(thread.id)).files):
            raise PeonError("There is nothing to revert.")
        change = self.rng.choice(files).change
        for folder in (thread.cwd, self.project):
            self.allow(folder, change.paths)
        return lambda core: core.changes.revert(thread.id, change)

    async def merge(self, core, thread):
        if not thread.worktree:
            return lambda core: core.lifecycle.create(thread.id)
        repo = scenes.Repo(self.project)
        await core.merges.preview(thread.id)
        if repo.git("status", "--porcelain") and self.rng.random() < 0.8:
            repo.commit()
        return scenes.merging(thread.id)

    async def agree_to_losses(self, core, thread):
        try:
            if thread.worktree:
                await core.lifecycle.removal(thread, discard=False)
        except WouldLoseWork as refusal:
            losses = refusal.losses
            self.allow(thread.cwd, (*FILES, MIDDLE) if losses.commits else losses.uncommitted)
            return losses
        return False

    async def remove(self, core, thread):
        losses = await self.agree_to_losses(core, thread)
        return lambda core: core.worktrees.remove(thread.id, discard=losses)

    async def delete(self, core, thread):
        losses = await self.agree_to_losses(core, thread)
        return lambda core: core.threads.delete(thread.id, discard=losses)

    async def keep(self, core, _):
        text, file, how = self.new_edit()
        racers = winner, loser = await scenes.raced(core, self.project, {file: how})
        self.words[text] = Word(winner.id, Path(winner.cwd), file)
        for racer in racers:
            self.by_hand(Path(racer.cwd))
        losses = await core.races.losses(winner.race, winner.id)
        self.allow(loser.cwd, [file for file in FILES if file in "".join(losses)])
        return lambda core: core.races.keep(winner.id, losses)

    plans = (turn, turn, undo, undo, redo, redo, rewind, revert, merge, merge, remove, delete, keep)

    def play(self, plans):
        """Preview, perhaps edit by hand, carry out at once, perhaps crash and edit, and recover."""
        rng, commands, folders = self.rng, {}, [self.project]
        crashes = World.turn not in plans and rng.random() < 0.5

        async def preview(core):
            threads = [await self.thread(core, name) for name in "AB"]
            folders.extend(Path(thread.cwd) for thread in threads)
            for plan in plans:
                wants_worktree = plan in (World.merge, World.remove)
                fit = [t for t in threads if t.worktree and wants_worktree] or threads
                thread = rng.choice(fit)
                self.story.append(f"{plan.__name__} of {thread.title}")
                with contextlib.suppress(PeonError):
                    commands[await plan(self, core, thread)] = plan.__name__
            if rng.random() < 0.5:
                self.by_hand(rng.choice(folders))
            if not crashes:
                await carry_out(core)

        async def attempt(command, core):
            with contextlib.suppress(PeonError):
                await command(core)
                self.done[commands[command]] += 1

        async def carry_out(core):
            await asyncio.gather(*(attempt(command, core) for command in commands))

        with_core(self.config, preview)
        if crashes and commands:
            point, fault = rng.choice(POINTS), rng.choice(("kill", *FAULTS))
            self.story.append(f"{fault} at {point}")
            stopped = stop_at(self.config, carry_out, point, fault, must_reach=False)
            self.done["crash"] += stopped != 0
            self.by_hand(rng.choice(folders))
            with_core(self.config, lambda core: core.engine.flush())
        self.check()


def play(config, project, seed, rounds):
    scenes.fill(project)
    with_core(config, lambda core: core.projects.trust(str(project)))
    world = World(config, project, seed)
    # Dealt from shuffled packs, so that even a short run has every operation.
    packs = (world.rng.sample(World.plans, len(World.plans)) for _ in itertools.count())
    plans = itertools.chain.from_iterable(packs)
    for _ in range(rounds):
        world.play(list(itertools.islice(plans, world.rng.choice([1, 1, 2]))))
    return world


@pytest.mark.timeout(600)
@pytest.mark.parametrize("seed", range(3))
def test_nobody_elses_work_is_lost_without_a_preview(seed, config, project):
    world = play(config, project, seed, rounds=26)
    assert world.words and world.done["crash"] and len(+world.done) >= 3, world.done
