import asyncio

import pytest

from peon_tui.domain.basics import PeonError
from peon_tui.domain.checks import CheckFailed
from peon_tui.domain.landing import MergeConflicts
from peon_tui.wiring.local_api import open_local_api
from tests.driving import at_rest, said
from tests.git.repos import Repo
from tests.landing import held_check, printing, state, take_turn, with_check, working_on


@pytest.fixture
def repo(project):
    repo = Repo(project)
    repo.commit({"a.txt": "a\n", ".gitignore": "*.log\n.env\n"})
    return repo


def has_no_trace_of_the_check(core, repo):
    listed = repo.git("worktree", "list") + repo.git("branch")
    return "peon-check" not in listed and not any(core.store.folder.glob("merge-checks/*"))


async def test_the_check_gets_a_new_checkout_and_what_it_writes_goes_with_that(core, repo):
    repo.commit({".worktreeinclude": ".env\n"})
    repo.write({".env": "KEY=1\n"})
    check = "test -e .env -a -e set-up.log -a -e b.txt && touch report.txt out.log"
    await with_check(core, repo, check, setup="touch set-up.log")
    id, tree = await working_on(core, repo, "task", {"b.txt": "b\n"})

    merged = await core.merges.merge(id, "Work")

    assert not merged.kept_for and not tree.root.exists()
    assert repo.git("status", "--porcelain", "--ignored") == "!! .env"
    assert repo.git("log", "-1", "--format=%s") == "Work"
    assert (await state(core, id)).landing == "merged"
    assert has_no_trace_of_the_check(core, repo)


async def test_a_pass_that_needs_an_ignored_file_does_not_land_unless_forced(core, repo):
    await with_check(core, repo, "test -e needed.log")
    id, _ = await working_on(core, repo, "task", {"b.txt": "b\n", "needed.log": ""})
    assert (await core.checks.run(id)).state == "passed"

    with pytest.raises(CheckFailed):
        await core.merges.merge(id, "Work")
    assert not repo.has("b.txt") and has_no_trace_of_the_check(core, repo)

    await core.merges.merge(id, "Work", check="")
    assert repo.has("b.txt")


async def test_a_thread_cannot_replace_the_check_that_judges_it(core, repo):
    await with_check(core, repo, "false")
    id, _ = await working_on(core, repo, "task", {".peon.toml": "check = 'true'\n"})
    preview = await core.merges.preview(id)
    assert list(map(str, preview.check_edits)) == [".peon.toml: check changed"]
    with pytest.raises(CheckFailed):
        await core.merges.merge(id, "Work")


async def test_unchecked_commits_stay_off_the_bases_main_line(core, repo):
    await with_check(core, repo, "test ! -e bad")
    before = repo.git("rev-parse", "HEAD")
    id, tree = await working_on(core, repo, "task", {})
    tree.commit({"bad": "", "b.txt": "b\n"})
    (tree.root / "bad").unlink()
    repo.hook("commit-msg", 'echo Judged >> "$1"')

    assert (await core.merges.merge(id, "Mend")).preview.method == "merge commit"
    landed = repo.git("log", "--first-parent", "--format=%B", f"{before}..")
    assert landed == "Merge branch 'peon/task'\nJudged"


async def test_work_that_changed_after_its_review_does_not_land(core, repo):
    id, tree = await working_on(core, repo, "task", {"b.txt": "b\n"})
    preview = await core.merges.preview(id)
    tree.write({"b.txt": "breakpoint()\n"})
    with pytest.raises(PeonError, match="changed since it was reviewed"):
        await core.merges.merge(id, "Work", reviewed=preview.tree)
    assert not repo.has("b.txt")


async def test_a_base_that_moves_during_the_check_is_checked_again(core, repo, tmp_path):
    await with_check(core, repo, held_check(gate := tmp_path / "gate"))
    id, _ = await working_on(core, repo, "task", {"b.txt": "b\n"})
    merging = asyncio.create_task(core.merges.merge(id, "Work"))
    await printing(core, id)
    repo.commit({"bad": ""})
    gate.touch()
    with pytest.raises(CheckFailed):
        await merging
    assert not repo.has("b.txt")


async def test_merges_of_two_processes_take_turns(core, config, adapter, repo, tmp_path):
    await with_check(core, repo, held_check(gate := tmp_path / "gate"))
    first, _ = await working_on(core, repo, "first", {"a.txt": "first\n"})
    second, _ = await working_on(core, repo, "second", {"a.txt": "second\n"})
    merging = asyncio.create_task(core.merges.merge(first, "First"))
    await printing(core, first)

    async with open_local_api(config, adapter.build) as other:
        waits = asyncio.Event()
        other.events.on_file_wait(waits.set)
        behind = asyncio.create_task(other.merges.merge(second, "Second"))
        await waits.wait()
        gate.touch()
        await merging
        with pytest.raises(MergeConflicts):
            await behind
    assert repo.read("a.txt") == "first\n"
    assert "conflicts with main in a.txt" in (await said(core, second, "Notice"))[-1]


@pytest.mark.parametrize("how", ["stop", "cancel"])
async def test_an_interrupted_merge_leaves_nothing_and_can_be_repeated(core, repo, tmp_path, how):
    await with_check(core, repo, held_check(gate := tmp_path / "gate"))
    id, _ = await working_on(core, repo, "task", {"b.txt": "b\n"})
    merging = asyncio.create_task(core.merges.merge(id, "Work"))
    await printing(core, id)
    merging.cancel() if how == "cancel" else await core.turns.interrupt(id)
    await asyncio.gather(merging, return_exceptions=True)

    assert not repo.has("b.txt") and has_no_trace_of_the_check(core, repo)
    reason = {"stop": "the check was stopped", "cancel": "interrupted"}[how]
    assert reason in (await said(core, id, "Notice"))[-1]
    gate.touch()
    await core.merges.merge(id, "Work")
    assert repo.has("b.txt")


async def test_the_resolving_agent_is_given_the_reasons_of_both_sides(core, adapter, repo):
    repo.commit({"c.txt": "c\n"})
    ours, _ = await working_on(core, repo, "ours", {"a.txt": "A\n", "c.txt": "C\n"})
    theirs, _ = await working_on(core, repo, "theirs", {"a.txt": "ä\n"})
    await take_turn(core, adapter, ours, "Use capitals")
    await take_turn(core, adapter, theirs, "Translate to German")
    await core.merges.merge(theirs, "Translate")
    repo.commit({"c.txt": "see\n"}, "Spell it out\n\nA reader asked.")
    repo.commit({"d.txt": "d\n"}, "Unrelated")

    adapter.feed(ours, adapter.END)
    assert await core.checks.fix(ours) == "conflicts"
    await at_rest(core, ours)

    prompt = (await said(core, ours, "UserText"))[-1]
    for reason in ("Use capitals", '"theirs" was asked', "Translate to German", "A reader asked."):
        assert reason in prompt
    assert "Unrelated" not in prompt
