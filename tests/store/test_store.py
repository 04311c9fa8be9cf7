import asyncio
import contextlib
import sqlite3
import stat

import pytest

from peon_tui.domain import provider_events as pe
from peon_tui.domain.basics import MAX_ATTACHMENT_BYTES, PeonError
from peon_tui.domain.commands import IngestProviderEvent
from peon_tui.domain.events import EntryEvent
from peon_tui.domain.rules.entry_projector import project_entry
from peon_tui.domain.turns import Usage
from peon_tui.store import schema
from peon_tui.store.database import FILE_NAME, StoreError
from peon_tui.store.rows import UNREADABLE
from peon_tui.store.store import Store
from peon_tui.wiring.local_api import open_local_api
from tests.driving import at_rest, said, send, start_thread
from tests.fakes import FakeAdapter

PNG = b"\x89PNG\r\n\x1a\n"


def sql(folder, statement, *values):
    with contextlib.closing(sqlite3.connect(folder / FILE_NAME)) as db, db:
        return db.execute(statement, values).fetchall()


def size_at_rest(folder):
    sql(folder, "PRAGMA wal_checkpoint(TRUNCATE)")
    return (folder / FILE_NAME).stat().st_size


async def stream(core, thread_id, *pieces):
    """Commit each piece by itself."""
    for text in pieces:
        await core.engine.submit(
            IngestProviderEvent(thread_id=thread_id, turn=1, event=pe.TextDelta(text=text))
        )
        await core.engine.flush()


async def finished(core, project, adapter, prompt, *events):
    thread_id = await start_thread(core, project, prompt)
    adapter.feed(thread_id, *events, pe.TurnComplete())
    await at_rest(core, thread_id)
    return thread_id


async def test_what_a_subscriber_hears_is_already_committed(core, project, adapter):
    stored_then = []

    def look(commit):
        rows = sql(core.store.folder, "SELECT data FROM events ORDER BY position DESC LIMIT 1")
        stored_then.append(rows[0][0] == commit.events[-1].model_dump_json(exclude_none=True))

    core.engine.subscribe(look)
    await stream(core, await start_thread(core, project), "One", "Two")

    assert stored_then == [True] * 3


async def test_a_reply_in_3000_deltas_takes_a_small_multiple_of_its_size(core, project, adapter):
    thread_id = await start_thread(core, project)
    before = size_at_rest(core.store.folder)

    await stream(core, thread_id, *["word"] * 3000)
    assert await said(core, thread_id) == ["word" * 3000]
    adapter.feed(thread_id, pe.TurnComplete())
    await at_rest(core, thread_id)

    assert await said(core, thread_id) == ["word" * 3000]
    assert size_at_rest(core.store.folder) - before <= 4 * 12_000


async def test_another_process_sees_the_whole_reply_though_its_chunks_are_merged(
    core, config, project, adapter
):
    async with open_local_api(config, FakeAdapter().build) as other:
        view = {}

        def watch(commit):
            for event in commit.events:
                if isinstance(event, EntryEvent):
                    view[event.index] = project_entry(view.get(event.index), event)

        other.engine.subscribe(watch)
        thread_id = await start_thread(core, project)
        await stream(core, thread_id, *map(str, range(50)))
        adapter.feed(thread_id, pe.TextDelta(text="end"), pe.TurnComplete())
        await at_rest(core, thread_id)
        await other.engine.flush()

    assert view[1].message.text == "".join(map(str, range(50))) + "end"


async def test_the_owner_runs_a_turn_that_another_process_asked_for(core, config, project, adapter):
    thread_id = await finished(core, project, adapter, "First")
    async with open_local_api(config, (theirs := FakeAdapter()).build) as other:
        await send(other, thread_id, "Second")
        [asked] = await adapter.called("start_session", 2)
        adapter.feed(thread_id, pe.SessionReached(session_id="s"), pe.TurnComplete())
        await at_rest(core, thread_id)
        assert (asked.prompt.text, theirs.made("start_session")) == ("Second", [])

        await core.pool.retire(thread_id)
        await send(other, thread_id, "Third")
        [moved] = await theirs.called("start_session")
        assert (moved.prompt.text, moved.session.id) == ("Third", "s")


async def test_a_deleted_thread_leaves_no_text_on_the_disk(core, project, adapter):
    kept = await finished(core, project, adapter, "A plain heron")
    call = pe.ToolCall(call_id="c", name="Run", text="echo sesame")
    thread_id = await start_thread(core, project, "Open sesame")
    await stream(core, thread_id, *["sesame "] * 200)
    adapter.feed(thread_id, call, pe.ToolResult(call_id="c", text="sesame" * 9999), adapter.END)
    await at_rest(core, thread_id)
    await core.store.remember(thread_id, "draft", "sesame")
    core.attachments.keep(thread_id, PNG + b"sesame")

    await core.threads.delete(thread_id)

    everything = b"".join(f.read_bytes() for f in core.store.folder.rglob("*") if f.is_file())
    assert b"sesame" not in everything
    assert b"plain heron" in everything
    assert [thread.id for thread in await core.store.threads()] == [kept]


async def test_a_deletion_waits_for_no_reader_and_is_finished_once_it_has_gone(
    core, project, adapter
):
    thread_id = await finished(core, project, adapter, "Open sesame")
    with contextlib.closing(sqlite3.connect(core.store.folder / FILE_NAME)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM events").fetchall()
        await core.threads.delete(thread_id)

    await core.engine.flush()

    assert not any(b"sesame" in file.read_bytes() for file in core.store.folder.glob("peon.db*"))


async def test_deleting_removes_the_images_of_threads_that_were_never_stored(
    core, project, adapter
):
    thread_id, other = [await finished(core, project, adapter, "Look") for _ in range(2)]
    images = {
        id: core.attachments.keep(id, PNG) for id in (thread_id, other, "abandoned", "in a draft")
    }
    await core.store.remember(str(project), "draft", {"image": images["in a draft"]})

    await core.threads.delete(thread_id)

    left = {str(file) for file in core.store.folder.rglob("*.png")}
    assert left == {images[other], images["in a draft"]}


@pytest.mark.parametrize(
    "unstorable",
    [pe.TextDelta(text="\ud800"), pe.UsageReported(usage=Usage(input=1 << 64))],
    ids=["text", "number"],
)
async def test_an_event_that_cannot_be_stored_fails_only_its_own_turn(
    core, project, adapter, unstorable
):
    hurt, whole = await start_thread(core, project), await start_thread(core, project)
    await adapter.called("start_session", 2)

    for thread_id, event in [(hurt, unstorable), (whole, pe.TextDelta(text="Fine"))]:
        core.engine.post(IngestProviderEvent(thread_id=thread_id, turn=1, event=event))
    await core.engine.flush()
    adapter.feed(whole, pe.TurnComplete())

    assert (await at_rest(core, hurt)).outcome == "failed"
    assert (await at_rest(core, whole)).outcome == "completed"
    assert await said(core, whole) == ["Fine"]


async def test_the_store_is_private(core):
    assert stat.S_IMODE(core.store.folder.stat().st_mode) == 0o700
    assert {stat.S_IMODE(f.stat().st_mode) for f in core.store.folder.glob("peon.db*")} == {0o600}


async def test_the_log_file_holds_no_prompt(core, project, adapter):
    await finished(core, project, adapter, "sesame", ValueError("cannot parse " + "sesame"))

    log = (core.store.folder / "logs/peon.log").read_text()
    assert "ValueError" in log
    assert "sesame" not in log


async def test_an_event_that_cannot_be_decoded_becomes_a_notice(core, project, adapter):
    hurt = await finished(core, project, adapter, "Hurt", pe.TextDelta(text="Garbled"))
    whole = await finished(core, project, adapter, "Whole", pe.TextDelta(text="Fine"))
    sql(core.store.folder, "UPDATE events SET data = '{' WHERE data LIKE '%Garbled%'")

    await core.store.rebuild_projections()

    texts = [entry.message.text for entry in await core.store.entries(hurt)]
    assert texts == ["Hurt", UNREADABLE.text, ""]
    assert await said(core, whole) == ["Fine"]


async def test_damaged_projections_hide_nothing_else(core, project, adapter):
    thread_id = await finished(core, project, adapter, "Hurt", pe.TextDelta(text="Reply"))
    thread = await core.store.thread(thread_id)
    sql(core.store.folder, "UPDATE threads SET data = '['")
    sql(core.store.folder, "UPDATE entries SET data = '[]' WHERE idx = 1")

    assert await core.store.threads() == [thread]
    assert (await core.store.entries(thread_id))[1].message == UNREADABLE.but(detail="Reply")


@pytest.mark.parametrize("problem", ["newer peon", "damaged"])
async def test_a_store_that_cannot_be_used_is_explained_and_left_alone(tmp_path, problem):
    file = tmp_path / FILE_NAME
    if problem == "damaged":
        file.write_bytes(b"not a database" * 100)
    else:
        sql(tmp_path, "PRAGMA user_version = 99")
    before = file.read_bytes()

    with pytest.raises(StoreError, match=problem):
        async with Store.open(tmp_path):
            pass

    assert file.read_bytes() == before


async def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StoreError, match="file/peon: Not a directory"):
        async with Store.open(tmp_path / "file/peon"):
            pass


async def test_a_migration_runs_once_and_a_failed_one_changes_nothing(tmp_path, monkeypatch):
    def add_table(db):
        db.execute("CREATE TABLE added (x)")

    def fail_midway(db):
        db.execute("DROP TABLE added")
        db.execute("nonsense")

    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, add_table, fail_midway))
    for _ in range(2):
        with pytest.raises(StoreError, match="nonsense"):
            async with Store.open(tmp_path):
                pass

    assert sql(tmp_path, "PRAGMA user_version") == [(len(schema.MIGRATIONS) - 1,)]
    assert sql(tmp_path, "SELECT * FROM added") == []


async def test_on_a_full_disk_the_agent_stops_and_the_turn_fails(core, project, adapter):
    async def limit_pages(count):
        await core.store._database.call(
            lambda db: db.execute(f"PRAGMA max_page_count = {count}").close()
        )

    thread_id = await start_thread(core, project)
    await stream(core, thread_id, "Recorded")
    failed = asyncio.Event()
    core.engine.on_failure(lambda *_: failed.set())
    await limit_pages(1)

    adapter.feed(thread_id, pe.TextDelta(text="x" * 100_000))
    await failed.wait()
    await adapter.called("interrupt")
    await limit_pages(10**6)

    assert "The disk is full" in (await at_rest(core, thread_id)).status.message
    assert await said(core, thread_id) == ["Recorded"]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        *[(text, True) for text in ("foo-bar", "a.py", '"x', "arse_con", "FOO", "100%", "ÉTÉ [")],
        *[(text, False) for text in ("f%r", "a_py", "é*", "été ?", "' OR 1 --", " ")],
    ],
)
async def test_search_takes_text_literally(core, project, adapter, text, found):
    call = pe.ToolCall(call_id="c", name="Run")
    result = pe.ToolResult(call_id="c", text='foo-bar a.py "x parse_config 100% été [1]')
    thread_id = await finished(core, project, adapter, "Look", call, result)

    hits = await core.store.search(text)

    assert [(hit.thread_id, hit.title, hit.index) for hit in hits] == [
        (thread_id, "Look", 1)
    ] * found
    assert all(text.lower() in hit.snippet for hit in hits)


@pytest.mark.parametrize(
    ("content", "reason"),
    [(b"text", "PNG, JPEG"), (PNG + bytes(MAX_ATTACHMENT_BYTES), "20 MB")],
    ids=["text", "huge"],
)
def test_an_attachment_that_no_agent_would_take_is_refused(core, content, reason):
    with pytest.raises(PeonError, match=reason):
        core.attachments.keep("t", content)


async def test_fields_that_a_newer_peon_wrote_are_ignored(core, project, adapter):
    thread_id = await finished(core, project, adapter, "Look", pe.TextDelta(text="Reply"))
    reads = (core.store.events, core.store.entries)
    before = [await read(thread_id) for read in reads]
    for table in ("events", "entries"):
        paths = "'$.newer', 1, '$.summary.newer', 1, '$.message.newer', 1"
        sql(core.store.folder, f"UPDATE {table} SET data = json_set(data, {paths})")

    assert [await read(thread_id) for read in reads] == before
