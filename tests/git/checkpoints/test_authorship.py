"""Undo takes a thread's own changes and nobody else's."""

import math
import time
from contextlib import asynccontextmanager

import pytest

from peon_tui.git.checkpoints.authorship import AgentActions, AgentCommand, AgentEdit, TurnRecord
from peon_tui.git.checkpoints.gc import collect_garbage
from peon_tui.providers.diffs import file_diff
from tests.git.repos import LINES

ALWAYS = AgentCommand("make format", 0, math.inf)
LONG_AGO = AgentCommand("ls", 0, 1)


@asynccontextmanager
async def turn(worker, *commands, **record):
    """Yields a function that edits `a.txt` as the agent would, on the record."""
    repo, edits = worker.repo, []

    def edit(old, new):
        before = repo.read("a.txt")
        repo.edit("a.txt", old, new)
        patch = file_diff("a.txt", before, repo.read("a.txt")).patch
        edits.append(AgentEdit(str(repo.root / "a.txt"), patch, time.time()))

    worker.turns += 1
    await worker.checkpoints.begin_turn(repo.root, worker.id, worker.turns)
    yield edit
    await worker.end_turn(TurnRecord(AgentActions(edits, commands), **record))


@pytest.mark.parametrize("line", [5, 30], ids=["near", "far"])
@pytest.mark.parametrize("user_first", [True, False])
async def test_the_users_edit_during_the_turn_stays_until_chosen(repo, worker, line, user_first):
    async with turn(worker) as edit:
        for who in ("user", "agent") if user_first else ("agent", "user"):
            if who == "user":
                repo.edit("a.txt", f"line {line}", "the user's")
            else:
                edit("line 3", "the agent's")
    both = repo.read("a.txt")
    await collect_garbage((await worker.history()).objects, grace="now")

    assert (await worker.undo()).left == ["a.txt"]
    assert repo.read("a.txt") == LINES.replace(f"line {line}\n", "the user's\n")
    await worker.undo("all")
    assert repo.read("a.txt") == LINES
    await worker.redo()
    await worker.redo()
    assert repo.read("a.txt") == both
    await worker.undo(["a.txt"])
    assert repo.read("a.txt") == LINES


async def test_edits_that_do_not_come_apart_are_both_left(repo, worker):
    async with turn(worker) as edit:
        edit("line 3", "the agent's")
        repo.edit("a.txt", "the agent's", "the agent's, mended")
    preview = await worker.undo()
    assert (preview.changes, preview.left) == ([], ["a.txt"])


async def test_a_command_in_the_users_checkout_is_in_doubt(repo, worker):
    async with turn(worker, ALWAYS):
        repo.write({"b.txt": "formatted\n"})
    assert (await worker.preview()).left == ["b.txt"]


async def test_a_command_in_the_threads_worktree_is_its_own(repo, worker):
    before = repo.files()
    async with turn(worker, ALWAYS, in_own_worktree=True) as edit:
        edit("line 3", "the agent's")
        repo.edit("a.txt", "the agent's", "formatted")
        repo.write({"generated": "x\n"})
        (repo.root / "b.txt").unlink()
    assert (await worker.undo()).others == {}
    assert repo.files() == before


@pytest.mark.parametrize(
    ("own", "theirs"),
    [([], []), ([LONG_AGO], []), ([ALWAYS], [ALWAYS])],
    ids=["no command", "none at that time", "another thread's too"],
)
async def test_a_sign_of_someone_else_counts_in_a_worktree_too(repo, worker, own, theirs):
    async with turn(worker, *own, in_own_worktree=True, neighbours=AgentActions(commands=theirs)):
        repo.write({"b.txt": "whose?\n"})
    assert (await worker.preview()).left == ["b.txt"]


async def test_an_edit_with_no_patch_does_not_claim_a_later_write(repo, worker):
    await worker.checkpoints.begin_turn(repo.root, worker.id, 1)
    repo.write({"b.txt": "the user's, after a crash\n"})
    worker.turns = 1
    await worker.end_turn(TurnRecord(AgentActions([AgentEdit(str(repo.root / "b.txt"), None, 1)])))
    assert (await worker.preview()).left == ["b.txt"]
