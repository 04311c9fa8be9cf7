"""Which files the rollback of an interrupted merge takes for git's."""

import os

import pytest

from peon_tui.git.landing.rollback import roll_back_files
from peon_tui.git.repository import Checkout

BEGAN = 1_000_000_000


@pytest.mark.parametrize(
    ("whole_at", "shortened_at", "rolled_back_at", "left"),
    [
        (0, 1, None, "one\ntwo\n"),
        (300, 301, None, "one\ntwo\n"),  # a slow checkout
        (0, 301, 300, "one\ntwo\n"),  # an earlier rollback was stopped too
        (0, 300, None, "one\n"),
        (0, 600, 300, "one\n"),
    ],
)
async def test_a_file_shortened_well_after_git_stopped_is_the_users(
    repo, whole_at, shortened_at, rolled_back_at, left
):
    repo.commit({"first": "old\n", "second": "one\ntwo\n"})
    repo.commit({"first": "new\n", "second": "one\ntwo\nthree\n"})
    new = repo.git("rev-parse", "HEAD").strip()
    repo.git("reset", "--hard", "HEAD^")
    for name, text, at in [
        ("first", "new\n", whole_at),
        ("second", "one\n", shortened_at),
        (".git/peon-rollback", "", rolled_back_at),
    ]:
        if at is not None:
            repo.write({name: text})
            os.utime(repo.root / name, (BEGAN + at, BEGAN + at))

    await roll_back_files(await Checkout.containing(repo.root), "HEAD", new, BEGAN)

    assert (repo.read("first"), repo.read("second")) == ("old\n", left)
