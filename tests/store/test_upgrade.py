"""A change of format waits for older processes. tests/install does this with the real release."""

import contextlib
import sqlite3

import pytest

from peon_tui.domain.commands import UpdateThread
from peon_tui.domain.state import Settings
from peon_tui.store import schema, upgrade
from peon_tui.store.database import FILE_NAME, StoreError
from peon_tui.store.listing import stored_threads
from peon_tui.store.ownership import Ownership
from peon_tui.store.store import Store
from peon_tui.wiring.local_api import open_local_api
from tests.cli.conftest import PEON
from tests.cli.terminal import Terminal
from tests.store.test_formats import unpacked


@pytest.fixture
def older(config, monkeypatch):
    """The connection of a peon of format 1, which owns the working threads."""
    monkeypatch.setattr(upgrade, "WAIT_SECONDS", 0)
    config.paths.data.mkdir(parents=True)
    (file := config.paths.data / FILE_NAME).write_bytes(unpacked("1.db"))
    ownership = Ownership(config.paths.data)
    with contextlib.closing(sqlite3.connect(file, isolation_level=None)) as db:
        for (thread_id,) in db.execute("SELECT id FROM threads WHERE live").fetchall():
            ownership.claim(thread_id)
        yield db
    ownership.abandon()


async def test_the_format_changes_only_once_the_older_peon_has_gone(older, config):
    with pytest.raises(StoreError, match=r"(?s)older peon.*running  Left running.*peon stop ID"):
        async with Store.open(config.paths.data):
            pass
    assert await stored_threads(config.paths.data, archived=False)
    assert upgrade.format_of(older) == 1
    older.execute("INSERT INTO notes VALUES ('', 'written', 'true')")

    older.close()

    async with Store.open(config.paths.data) as store:
        assert await store.recall("", "written")
        assert await store._database.call(upgrade.format_of) == len(schema.MIGRATIONS)


async def test_what_a_guest_wrote_survives_the_older_peon_rewriting_its_row(older, config):
    async with open_local_api(config, role="guest") as core:
        await core.engine.dispatch(UpdateThread(thread_id="paused", settings=Settings(pinned=True)))
        assert await core.store.search("Left running")
    # As if it did not know the field.
    older.execute("UPDATE threads SET data = json_remove(data, '$.pinned') WHERE id = 'paused'")
    older.close()

    async with Store.open(config.paths.data) as store:
        assert (await store.thread("paused")).pinned


def test_a_question_of_the_older_peons_is_answered_on_the_terminal(older, project):
    with Terminal([*PEON, "approve", "running"], project) as terminal:
        terminal.until("Number:")
        terminal.type("1\r")
        assert terminal.exit_status() == 0

    query = "SELECT data FROM events WHERE thread_id = 'running' AND data LIKE '%RequestAnswered%'"
    [(answered,)] = older.execute(query)
    assert '"replies":[["This"]]' in answered
    assert upgrade.format_of(older) == 1


@pytest.fixture
def worktree(config):
    (folder := config.paths.data / "worktrees/shop-1a2b/fix").mkdir(parents=True)
    (folder / ".git").touch()
    return folder


async def test_an_emptied_store_beside_worktrees_is_not_replaced(config, worktree):
    (file := config.paths.data / FILE_NAME).touch()
    (wal := file.with_name(f"{FILE_NAME}-wal")).write_bytes(b"The latest commits")

    for _ in range(2):
        with pytest.raises(StoreError, match=f"(?s)is empty.*{worktree}"):
            async with Store.open(config.paths.data):
                pass

    assert (file.read_bytes(), wal.read_bytes()) == (b"", b"The latest commits")


async def test_a_missing_store_beside_worktrees_is_reported_before_a_fresh_start(config, worktree):
    with pytest.raises(StoreError, match=f"(?s)was missing.*{worktree}"):
        async with Store.open(config.paths.data):
            pass

    async with Store.open(config.paths.data) as store:
        assert await store.threads() == []
