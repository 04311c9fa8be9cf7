import os
from dataclasses import replace

import pytest

from peon_tui.api.drafts import Comment
from peon_tui.api.races import RacerSpec
from peon_tui.config import ProjectConfig
from peon_tui.domain.basics import PeonError
from peon_tui.domain.checks import CheckFailed
from peon_tui.domain.diff import Change
from peon_tui.domain.draft import Chip, Draft
from peon_tui.domain.messages import Prompt
from peon_tui.domain.provider_events import TextDelta, TurnComplete, UsageReported
from peon_tui.domain.turns import Usage
from peon_tui.domain.worktree_losses import WouldLoseWork


@pytest.fixture
def latin_name(tmp_path):
    name = os.fsdecode(b"caf\xe9.txt")
    try:
        (tmp_path / name).touch()
    except OSError:
        pytest.skip("This file system takes only UTF-8 names.")
    return name


async def test_names_and_contents_need_not_be_utf8(api, project, finished, latin_name):
    thread_id = await finished(files={latin_name: b"\xff\xfe\n"})

    [file] = (await api.changes.diff(thread_id)).files
    assert (file.change.path, file.hunks[0].body) == (latin_name, b"\n+\xff\xfe")
    assert b"+\xff\xfe\n" in (patch := await api.changes.patch(thread_id))
    review = await api.changes.review(thread_id)
    assert await api.changes.review_with_patch(thread_id) == (review, patch)
    assert latin_name in [files async for files in api.files.listing(str(project))][-1]

    preview = await api.changes.preview_undo(thread_id, chosen={latin_name})
    assert (preview.plan.folder, list(preview.plan.delta)) == (project, [latin_name])
    await api.changes.apply(thread_id, preview)
    assert not (project / latin_name).exists()


async def test_a_plan_that_is_handed_back_is_not_trusted(api, project, finished):
    thread_id = await finished(files={"a.txt": b"a\n"})
    preview = await api.changes.preview_undo(thread_id, chosen="all")
    [change] = preview.changes
    forged = replace(preview, plan=replace(preview.plan, delta={"b.txt": (None, change.old)}))

    with pytest.raises(PeonError, match="no longer in this thread's diff"):
        await api.changes.revert(thread_id, Change("b.txt", "b.txt", change.old, None))
    await api.changes.apply(thread_id, forged)
    assert [path.name for path in project.glob("*.txt")] == []
    with pytest.raises(PeonError, match="has been used"):
        await api.changes.apply(thread_id, preview)


async def test_a_refusal_keeps_its_class_and_its_fields(api, finished):
    thread_id = await finished(files={"a.txt": b"a\n"}, wants_worktree=True)

    with pytest.raises(WouldLoseWork, match="would be lost") as refusal:
        await api.threads.delete(thread_id)

    assert list(refusal.value.losses.uncommitted) == ["a.txt"]
    await api.threads.delete(thread_id, discard=refusal.value.losses)
    assert await api.threads.get(thread_id) is None


async def test_a_worktree_is_merged_with_its_kept_message(api, project, finished):
    thread_id = await finished(files={"a.txt": b"a\n"}, wants_worktree=True)
    await api.worktrees.keep_message(thread_id, "Add a")

    merged = await api.merges.merge(thread_id, await api.worktrees.message(thread_id))

    assert (merged.preview.folder, bool(merged.kept_for)) == (project, False)
    assert (project / "a.txt").exists()
    assert await api.worktrees.message(thread_id) == "Fix it"


async def test_a_race_is_scored_and_discarded(api, adapter, project):
    setup, entrants = await api.projects.new_setup(str(project)), [RacerSpec("scripted")] * 2
    race = await api.races.start(setup, entrants, Prompt(text="Go"))
    for racer in race.racers:
        adapter.feed(racer, TurnComplete())
        await api.turns.wait(racer)

    assert [score.name for score in await api.races.scores(race)] == ["scripted #1", "scripted #2"]
    assert await api.races.last_entrants(setup.project) == entrants
    assert await api.races.racers(race.but(title="Another")) == []
    await api.races.discard(race, [])
    assert await api.threads.page() == []


async def test_transcripts_are_read_searched_and_totalled(api, finished):
    usage = UsageReported(usage=Usage(input=5))
    thread_id = await finished(TextDelta(text="A needle"), usage, TurnComplete())

    [hit], [day] = await api.transcripts.search("NEEDLE"), await api.usage.daily()
    assert (await api.transcripts.entries(thread_id))[hit.index].message.text == "A needle"
    assert (day.usage.input, day.day.year > 2000) == (5, True)
    assert (await api.transcripts.turns(thread_id))[0].prompt.text == "Fix it"


async def test_notes_come_back_as_their_types(api, core, project, finished):
    thread_id, draft = await finished(), Draft("See ") + Draft.of(Chip.paste("a\nb"))
    await api.drafts.save(thread_id, draft, seen=Draft(), writer="one")
    await api.drafts.save(thread_id, Draft("Unaware"), seen=Draft(), writer="another")
    await api.drafts.save_comments(thread_id, [comment := Comment("a", "a.txt", text="Why?")])

    assert await api.drafts.load(thread_id) == Draft("Unaware")
    assert await api.drafts.history(thread_id) == [draft, "Fix it"]
    assert await api.drafts.comments(thread_id) == [comment]
    (project / ".peon.toml").write_text('check = "new"\n')
    await api.projects.trust(str(project), ProjectConfig(check="shown"))
    assert not await api.projects.is_trusted(str(project))

    await core.store.remember(thread_id, "draft", {"text": 7})
    assert await api.drafts.load(thread_id) == Draft()
    await api.threads.delete(thread_id)
    await api.drafts.save(thread_id, draft, seen=Draft(), writer="one")
    assert await core.store.recall(thread_id, "draft") is None


async def test_a_merge_is_checked_and_tells_its_stages(api, project, finished):
    thread_id = await finished(files={"a.txt": b"a\n"}, wants_worktree=True)
    assert (await api.checks.run(thread_id, "test -e a.txt")).state == "passed"
    with pytest.raises(CheckFailed):
        await api.merges.merge(thread_id, "Add a", check="false")

    progress = [p async for p in api.merges.merge_in_stages(thread_id, "Add a", check="true")]

    assert [p.stage for p in progress] == ["committing", "waiting", "checking", "merging", "done"]
    assert progress[-1].result.preview.check == "true" and (project / "a.txt").exists()
