import asyncio
import contextlib
import json
import shutil
import time
from pathlib import Path

import pytest

from peon_tui.domain import provider_events as pe
from peon_tui.domain import turn_batches
from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import ForgetSession, StageEntries, UpdateThread
from peon_tui.domain.messages import Entry, UserText
from peon_tui.domain.state import Settings
from peon_tui.orchestration.history import listed
from peon_tui.orchestration.notices import notice_for
from peon_tui.providers.claude.history import records
from peon_tui.providers.claude.history.reader import ClaudeHistory
from peon_tui.services import imports
from peon_tui.store import rows
from peon_tui.wiring.local_api import open_local_api
from tests.driving import at_rest, replayed, said, send, start_thread, stored
from tests.past import LONG_AGO, PastConversation
from tests.providers.mutation import mutants


@pytest.fixture
def past(home, project):
    return PastConversation(home, project)


@pytest.fixture
def a_turn_at_a_time(monkeypatch):
    """As if every conversation were huge."""
    monkeypatch.setattr(turn_batches, "BATCH_CHARACTERS", 1)
    monkeypatch.setattr(records, "_KEPT_BYTES", 1000)


async def run_import(core):
    return [report.result async for report in core.importer.run(await core.importer.find())]


async def imported(core):
    assert await run_import(core) == ["imported"]
    [thread] = await core.store.threads()
    return thread


async def answer_in(core, adapter, thread_id, session_id):
    adapter.feed(thread_id, pe.SessionReached(session_id=session_id), pe.TurnComplete())
    return await at_rest(core, thread_id)


async def test_a_conversation_becomes_a_quiet_thread_with_its_own_dates(
    core, adapter, home, project
):
    (folder := project / "src").mkdir()
    past = PastConversation(home, folder).turn("/model", "Set.")
    past.prompt("Fix it").command("make", "walrus").reply("Fixed.")
    original = past.file.read_bytes(), past.file.stat().st_mtime_ns

    thread = await imported(core)

    assert (thread.title, thread.agent) == ("Fix it", "claude")
    assert (thread.project, thread.cwd) == (str(project), str(folder))
    assert (thread.created_at, thread.updated_at) == (LONG_AGO + 1, past.at)
    assert not (thread.unread or thread.busy)
    assert await said(core, thread.id) == ["Set.", "Fixed."]
    assert [hit.thread_id for hit in await core.store.search("walrus")] == [thread.id]
    assert (past.file.read_bytes(), past.file.stat().st_mtime_ns) == original
    assert adapter.calls == []
    assert not (core.store.folder / "checkpoints").exists()


@pytest.mark.parametrize("request_", ["Fix it", "/tmp/a.py fails"])
async def test_the_title_is_what_the_user_asked_and_not_a_command(core, past, request_):
    past.prompt("<bash-input>git status</bash-input>").turn("/model opus").turn(request_)

    assert (await imported(core)).title == request_


async def test_a_session_that_goes_on_after_a_torn_line_is_brought_up_to_date(core, past):
    past.turn("one")
    with past.file.open("a") as file:
        file.write('{"parentUuid":"torn')
    thread = await imported(core)
    past.turn("two")

    assert await run_import(core) == ["updated"]
    assert await said(core, thread.id, "UserText") == ["one", "two"]
    [notice] = await said(core, thread.id, "Notice")
    assert "damaged at line 3" in notice


async def test_it_continues_in_the_agents_session_without_a_hand_over(core, adapter, past):
    past.turn("one")
    thread = await imported(core)

    await send(core, thread.id, "two")

    [config] = await adapter.called("start_session")
    assert (config.session.id, config.session.fork, config.prompt.text) == (past.id, False, "two")


async def test_a_long_conversation_is_stored_in_parts_and_announced_once(
    core, config, past, a_turn_at_a_time, monkeypatch
):
    for name in "abcd":
        past.turn(name)
    decoded, decode = [], rows.decode_event
    monkeypatch.setattr(rows, "decode_event", lambda data: decoded.append(data) or decode(data))
    async with open_local_api(config) as follower:
        commits = []
        follower.engine.subscribe(commits.append)
        thread = await imported(core)
        await follower.engine.flush()

    assert [commit.thread for commit in commits] == [thread]
    assert [json.loads(data)["type"] for data in decoded] == ["ThreadCreated", "TurnsCopied"]
    assert await said(core, thread.id) == list("ABCD")
    assert await stored(core) == await replayed(core)


async def test_a_refresh_reads_the_whole_file_only_if_it_has_a_new_turn(core, past, monkeypatch):
    past.turn("one")
    thread = await imported(core)
    reads, read = [], ClaudeHistory.read
    monkeypatch.setattr(ClaudeHistory, "read", lambda *given: reads.append(1) or read(*given))

    past.write('{"type": "last-prompt"}')
    await core.importer.refresh(thread.id)
    assert not reads

    past.turn("two", "long " * 100_000)
    await core.engine.dispatch(notice_for(thread.id, "A notice that is newer still."))
    await asyncio.gather(core.importer.refresh(thread.id), core.importer.refresh(thread.id))
    assert (await said(core, thread.id, "UserText"), len(reads)) == (["one", "two"], 1)


async def test_peons_own_prompt_is_not_taken_for_a_turn_had_elsewhere(core, adapter, past):
    past.turn("one")
    thread = await imported(core)
    await send(core, thread.id, "two")
    await adapter.called("start_session")
    await core.turns.stop(thread.id)
    past.at = time.time() + 10
    past.prompt("<earlier>Word of an undo</earlier>\n\ntwo").reply("Half a")

    await core.importer.refresh(thread.id)
    assert (await core.store.thread(thread.id)).turns == 2

    past.turn("two")
    await core.importer.refresh(thread.id)
    assert await said(core, thread.id) == ["ONE", "TWO"]


async def test_opening_a_thread_finds_a_session_that_went_on_in_another_file(core, past):
    past.turn("one")
    thread = await imported(core)
    await core.importer.refresh(thread.id)
    (folder := past.file.parent.with_name("-other")).mkdir()
    past.file = Path(shutil.copy(past.file, folder))
    past.turn("two")

    await core.importer.refresh(thread.id, find_again=True)

    assert await said(core, thread.id, "UserText") == ["one", "two"]


async def test_importing_again_adds_only_what_is_new(core, past):
    past.turn("one")
    thread = await imported(core)
    assert await run_import(core) == ["unchanged"]

    past.turn("two").turn("three")

    assert await run_import(core) == ["updated"]
    assert await said(core, thread.id, "UserText") == ["one", "two", "three"]
    [thread] = await core.store.threads()
    assert (thread.turns, thread.sessions["claude"].seen) == (3, thread.size)
    assert await stored(core) == await replayed(core)


async def test_the_rest_of_a_turn_that_was_still_running_comes_next_time(core, past):
    past.prompt("one").command("make", "ok")
    thread = await imported(core)

    past.reply("Built.")

    assert await run_import(core) == ["updated"]
    assert await said(core, thread.id) == ["Built."]
    assert await said(core, thread.id, "ToolCall") == ["make"]


async def test_a_thread_that_went_on_with_another_agent_is_left_alone(core, adapter, past):
    past.turn("one")
    thread = await imported(core)
    await core.engine.dispatch(UpdateThread(thread_id=thread.id, settings=Settings(agent="codex")))
    await send(core, thread.id, "here")
    await answer_in(core, adapter, thread.id, "another")
    await core.engine.dispatch(UpdateThread(thread_id=thread.id, settings=Settings(agent="claude")))

    past.at = thread.updated_at + 10**9
    past.turn("there")

    assert await run_import(core) == ["unchanged"]
    assert await said(core, thread.id, "UserText") == ["one", "here"]


async def test_a_deleted_thread_stays_deleted(core, past):
    past.turn("one")
    await core.threads.delete((await imported(core)).id)
    past.turn("two")

    assert await run_import(core) == ["unchanged"]
    assert await core.store.threads() == []


@pytest.mark.parametrize("fate", ["kept", "abandoned", "deleted"])
async def test_a_session_that_peon_made_is_not_imported(core, adapter, project, past, fate):
    past.turn("one")
    thread_id = await start_thread(core, project, "one", agent="claude")
    await answer_in(core, adapter, thread_id, past.id)
    if fate == "abandoned":
        await core.engine.dispatch(ForgetSession(thread_id=thread_id, agent="claude"))
    elif fate == "deleted":
        await core.threads.delete(thread_id)

    assert await run_import(core) == ["unchanged"]


async def test_a_session_with_nothing_but_commands_is_left_until_it_has_more(core, past):
    past.turn("/login", "Logged in.")
    assert await run_import(core) == ["empty"]

    past.turn("Fix it")
    assert await run_import(core) == ["imported"]


async def test_a_file_that_turns_out_to_be_damaged_leaves_nothing_and_stops_nothing(
    core, home, project, past, a_turn_at_a_time
):
    past.turn("walrus").turn("two").turn("three").record("assistant", [{}])
    PastConversation(home, project).turn("sound")

    assert sorted(await run_import(core)) == ["damaged", "imported"]
    assert [thread.title for thread in await core.store.threads()] == ["sound"]
    await core.engine.flush()
    assert await core.store.staged() == []


async def test_an_interrupted_import_leaves_no_half_thread(core, past, a_turn_at_a_time):
    for number in range(200):
        past.turn(f"walrus {number}")
    importing = asyncio.create_task(run_import(core))
    while not await core.store.staged():
        assert not importing.done()

    importing.cancel()
    with contextlib.suppress(asyncio.CancelledError):
        await importing
    await core.engine.flush()

    assert (await core.store.threads(), await core.store.staged()) == ([], [])
    assert (await imported(core)).turns == 200


async def test_what_a_killed_import_left_is_hidden_and_then_cleared_away(core):
    entry = Entry(index=0, turn=1, at=0, message=UserText(text="walrus"))
    await core.engine.dispatch(StageEntries(thread_id="left", entries=(entry,)))
    assert await core.store.search("walrus") == []

    await run_import(core)

    assert await core.store.entries("left") == []


async def test_no_mutation_of_a_file_stops_the_import_or_spoils_the_store(core, past):
    past.prompt("one").command("make", "ok").reply("Built.").turn("two")
    sound = [json.loads(line) for line in past.file.read_text().splitlines()]
    for number, mutant in enumerate(mutants(sound, count=150)):
        past.file.with_stem(f"mutant-{number}").write_text("\n".join(map(json.dumps, mutant)))

    assert {"imported", "damaged"} <= set(await run_import(core))

    for thread, entries in (await stored(core))[0]:
        assert [entry.index for entry in entries] == list(range(thread.size))
    assert await stored(core) == await replayed(core)


async def test_one_import_runs_at_a_time(core, past):
    past.turn("one")
    async with contextlib.aclosing(core.importer.run(await core.importer.find())) as first:
        await anext(first)
        with pytest.raises(PeonError, match="Another import is running"):
            await run_import(core)


async def test_an_agent_that_never_answers_is_left_out(core, monkeypatch):
    @contextlib.asynccontextmanager
    async def silent():
        yield await asyncio.Event().wait()

    monkeypatch.setattr(listed, "LISTING_SECONDS", 0)
    asking = listed.list_conversations({"mute": silent}, core.store, core._projects, insist=False)
    async with asking as listing:
        [(_, problem)] = listing.problems
    assert "`peon import --agent mute` waits longer" in problem


async def test_a_window_whose_installation_has_gone_says_why_it_cannot_import(
    core, home, monkeypatch
):
    monkeypatch.setattr(imports, "_COMMAND", (str(home / "removed/python"),))

    async with open_local_api(core.config, role="window") as window:
        with pytest.raises(PeonError, match="moved or removed"):
            await anext(window.imports.run())
