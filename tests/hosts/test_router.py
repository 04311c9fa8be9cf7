"""One API for this machine and a host."""

from pathlib import Path

import pytest

from peon_tui.api.races import RacerSpec
from peon_tui.api.wire.operations import TOPICS, operations_of
from peon_tui.domain.basics import PeonError, Untrusted, new_id
from peon_tui.domain.draft import Draft
from peon_tui.domain.events import Commit, ThreadDeleted
from peon_tui.domain.messages import Notice, Prompt
from peon_tui.domain.provider_events import Error, TextDelta, TurnComplete
from peon_tui.domain.state import Thread
from peon_tui.hosts import known_threads
from peon_tui.hosts.known_threads import KnownThreads
from peon_tui.ui.text.links import locate
from tests.api.conftest import edit_of
from tests.driving import at_rest, start_thread
from tests.hosts.conftest import link_is
from tests.hosts.relay import until
from tests.world import make_project


async def test_a_thread_runs_on_its_folders_host_and_is_listed_with_the_others(
    joined, core, far, far_adapter, start_far, project, site
):
    heard = []
    joined.events.subscribe(heard.append)
    here, there = (
        await start_thread(core, project, "Mend it here"),
        await start_far("Mend it there"),
    )
    far_adapter.feed(there, TextDelta(text="Done"), TurnComplete())
    await joined.turns.wait(there)
    await joined.threads.rename(there, "Renamed")

    assert (heard[-1].thread.title, heard[-1].thread.cwd) == ("Renamed", f"box:{site}")
    assert await core.threads.get(there) is None
    assert (await far.threads.get(there)).cwd == str(site)
    listed = {thread.id: thread.project for thread in await joined.threads.page()}
    assert listed == {here: str(project), there: f"box:{site}"}
    assert [hit.thread_id for hit in await joined.transcripts.search("Mend it")] == [there, here]
    assert await joined.projects.in_use() == [str(project), f"box:{site}"]
    assert await joined.changes.root(there) == Path(f"box:{site}")
    assert [thread.id for thread in await joined.host.owned_threads()] == [here]


async def test_each_host_keeps_its_own_trust(joined, project):
    assert await joined.projects.is_trusted(str(project))
    setup = await joined.projects.new_setup(f"box:{project}")
    with pytest.raises(Untrusted):
        await joined.turns.start(new_id(), setup, Prompt(text="Go"))


async def test_a_typed_path_names_its_host(joined, home, project, site):
    make_project(home / "shop")
    find = joined.files.find_folder

    assert await find(str(project), "box:shop") == f"box:{home.resolve() / 'shop'}"
    assert await find(f"box:{site}", "..") == f"box:{site.parent}"
    assert await find(f"box:{site}", str(project)) == str(project)
    assert await joined.files.complete_folder("/", f"box:{site.parent}/si") == [f"box:{site}"]
    folders = [f"box:{site}", "box:/nowhere", str(project)]
    assert await joined.files.existing_folders(folders) == [f"box:{site}", str(project)]


async def test_a_thread_cannot_be_moved_to_another_machine(joined, start_far, project):
    with pytest.raises(PeonError, match="two machines"):
        await joined.relocation.move(await start_far(), str(project))


async def test_while_a_host_is_away_its_threads_and_drafts_stay(joined, relay, start_far):
    thread_id = await start_far()
    relay.cut("No route to host")
    await link_is(joined, "unreachable")

    await joined.drafts.save(thread_id, Draft("Next"), seen=Draft(), writer="w")
    assert await joined.drafts.load(thread_id) == Draft("Next")
    assert [thread.id for thread in await joined.threads.page()] == [thread_id]
    with pytest.raises(PeonError, match="box is unreachable"):
        await joined.turns.send(thread_id, Prompt(text="Next"))


async def test_a_deleted_threads_draft_leaves_this_machine(joined, far, far_adapter, start_far):
    thread_id = await start_far()
    await joined.drafts.save(thread_id, Draft("Secret"), seen=Draft(), writer="w")
    far_adapter.feed(thread_id, TurnComplete())
    await at_rest(far, thread_id)

    await joined.threads.delete(thread_id)

    while await joined.drafts.load(thread_id):
        await until(lambda: True)


def test_every_operation_that_takes_a_path_can_be_routed():
    """A path under another name would reach its host still marked, or go to the wrong one."""
    names = {
        name
        for topic in TOPICS
        for operation in operations_of(topic).values()
        for name in operation.parameters
    }
    assert not names & {"path", "root", "directory", "checkout", "thread", "ids"}


def thread(id, **fields):
    place = {"project": "/etc", "cwd": "/etc", "agent": "a", "created_at": 0, "updated_at": 0}
    return Thread(id=id, **place, **fields)


def test_a_host_cannot_speak_for_another_machines_thread_or_name_a_local_folder():
    known = KnownThreads()
    known.note_local([thread("mine")])
    deleted = (ThreadDeleted(thread_id="mine", at=0),)

    [shown] = known.admit("box", [thread("mine"), thread("its"), thread("/home/me/api")])

    assert (shown.id, shown.cwd, shown.project) == ("its", "box:/etc", "box:/etc")
    assert known.admit("other", thread("its")) is None
    assert known.admit("box", Commit("mine", None, deleted)) is None
    assert known.admit("box", Commit("mine", thread("its"), deleted)) is None
    assert known.hosts == {"mine": None, "its": "box"}


def test_a_hosts_threads_have_a_bounded_size(monkeypatch):
    monkeypatch.setattr(known_threads, "MAX_BYTES_PER_HOST", 500_000)
    known, flood = KnownThreads(), [thread(str(n), title="x" * 100_000) for n in range(20)]

    assert len(known.admit("box", flood)) == 4
    assert known.admit("other", thread("small"))
    assert known.admit("third", thread("parts", queue=[Prompt(text="")] * 1_000)) is None


async def test_the_commands_that_a_host_suggests_name_it(joined, far_adapter, start_far):
    thread_id, heard = await start_far("Run `peon pr`"), []
    joined.events.subscribe(lambda commit: heard.extend(commit.events))
    reply, hint = TextDelta(text="See `peon doctor`."), "See `peon doctor --host box`."
    far_adapter.feed(thread_id, reply, Notice(text=reply.text), Error(message=reply.text))

    assert (await joined.turns.wait(thread_id)).status.message == hint

    texts = [entry.message.text for entry in await joined.transcripts.entries(thread_id)]
    assert texts == ["Run `peon pr`", reply.text, hint, hint]
    assert [event.message for event in heard if event.type == "TurnFailed"] == [hint]
    with pytest.raises(PeonError, match="`peon pr --host box`"):
        await joined.pull_requests.refresh(thread_id)


async def test_undo_and_images_work_on_a_host(joined, far_adapter, start_far, site, tmp_path):
    thread_id = await start_far()
    (site / "new.txt").write_text("new\n")
    far_adapter.feed(thread_id, *edit_of(str(site / "new.txt")), TurnComplete())
    await joined.turns.wait(thread_id)

    await joined.changes.apply(thread_id, await joined.changes.preview_undo(thread_id))

    assert not (site / "new.txt").exists()
    joined.hosts.follow_view(lambda: ("unsent", f"box:{site}"))
    kept = await joined.drafts.keep_image("unsent", b"\x89PNG\r\n\x1a\n" + bytes(20))
    assert Path(kept).is_relative_to(tmp_path / "far")


async def test_a_race_runs_and_is_kept_on_a_host(joined, far_adapter, site):
    setup, entrants = await joined.projects.new_setup(f"box:{site}"), [RacerSpec("scripted")] * 2
    race = await joined.races.start(setup, entrants, Prompt(text="Go"))
    await far_adapter.called("start_session", 2)
    for [config] in far_adapter.made("start_session"):
        Path(config.cwd, "won.txt").write_text(config.thread_id)
        far_adapter.feed(config.thread_id, TurnComplete())
        await joined.turns.wait(config.thread_id)

    assert {score.thread.project for score in await joined.races.scores(race)} == {f"box:{site}"}
    await joined.races.keep(race.racers[1])
    assert (site / "won.txt").read_text() == race.racers[1]


async def test_a_host_is_never_asked_what_to_run_here(joined, site):
    setup = await joined.projects.new_setup(f"box:{site}")
    with pytest.raises(PeonError, match="only on this machine"):
        await joined.shells.workplace(new_id(), setup)
    assert locate("/etc/passwd:3", setup.cwd) == ("box:/etc/passwd", 3)


async def test_a_host_hears_which_of_its_threads_are_watched_on_every_link(
    joined, core, far, relay, start_far, project, monkeypatch
):
    told = []
    monkeypatch.setattr(far.host, "watch", lambda thread_ids: told.append(list(thread_ids)))
    here, there = await start_thread(core, project, "Mend it here"), await start_far()

    joined.host.watch([here, there])
    joined.host.watch([there])
    await until(lambda: told)
    relay.cut()
    await until(lambda: len(told) == 2)
    joined.host.watch([here])
    await until(lambda: len(told) == 3)

    assert told == [[there], [there], []]


async def test_an_empty_text_arrives_as_one(joined, start_far):
    assert await joined.checks.output(await start_far()) == ""
