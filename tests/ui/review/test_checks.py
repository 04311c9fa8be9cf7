"""The check, the merge queue and conflict forecasts, on screen."""

from tests.driving import at_rest, said
from tests.landing import held_check, with_check


async def test_one_key_checks_and_another_sends_the_failure(open_app, work, core, repo):
    await with_check(core, repo, "test ! -e bad")
    thread = await work("write bad yes")
    user = await open_app((80, 24), thread_id=thread.id)
    user.press("alt+c")
    await user.sees("✗ check failed · alt+e sends it to scripted")
    user.press("alt+e")
    await core.engine.wait_until(thread.id, lambda now: now.turns == 2)
    await at_rest(core, thread.id)
    assert (await said(core, thread.id, "UserText"))[-1].startswith("This check failed")
    (repo.root / "bad").unlink()
    core.checks.refresh(thread.id)
    await user.sees("check stale · alt+c runs it again")


async def test_the_screen_stays_in_use_while_a_merge_is_checked(
    open_app, work, core, repo, tmp_path
):
    await with_check(core, repo, held_check(gate := tmp_path / "gate"))
    other = await work("write b.txt wasp", wants_worktree=True)
    thread = await work("write b.txt bee", wants_worktree=True)
    user = await open_app((100, 36), thread_id=thread.id)
    await user.sees("conflicts with “A task”")
    user.press("f8")
    await user.sees("It lands only if", "will then conflict", "Merge without the check")
    user.press("enter", "enter")
    await user.sees("Checking the merge")
    user.press(*"typing")
    await user.sees("typing")
    gate.touch()
    await user.sees("Merged peon/task-2 into main.")
    assert repo.read("b.txt") == "bee\n"
    await core.engine.wait_until(other.id, lambda now: now.conflicts_with_base)


async def test_the_landing_dialog_recalls_a_failed_check(open_app, work, core):
    thread = await work("write bad yes", wants_worktree=True)
    await core.checks.run(thread.id, "test ! -e bad")
    user = await open_app((80, 24), thread_id=thread.id)
    user.press("f8")
    await user.sees("The last check of this work failed:")
