import threading

import pytest

from peon_tui.store.database import FILE_NAME, Database, StoreError


async def test_a_call_runs_off_the_loop_and_gives_its_result_or_its_error(tmp_path):
    async with Database.open(tmp_path / FILE_NAME) as database:
        assert await database.call(lambda db: db.execute("SELECT 7").fetchall()) == [(7,)]
        assert await database.call(lambda _: threading.get_ident()) != threading.get_ident()
        with pytest.raises(ZeroDivisionError):
            await database.call(lambda _: 1 / 0)


async def test_a_reader_makes_no_store_and_a_failure_leaves_no_thread(tmp_path):
    before = set(threading.enumerate())

    with pytest.raises(StoreError, match=FILE_NAME):
        async with Database.open(tmp_path / FILE_NAME, read_only=True):
            pass

    assert not (tmp_path / FILE_NAME).exists()
    assert all(t.name.startswith("asyncio") for t in set(threading.enumerate()) - before)
