from peon_tui.domain.loops import LoopGoal
from tests.git.repos import Repo
from tests.landing import until, with_check, working_on


async def test_a_loop_is_set_up_shown_and_stopped(open_app, core, adapter, project):
    await with_check(core, Repo(project), "false")
    user = await open_app()
    user.press(*"Mend it", "alt+l")
    await user.sees("Until it passes", "at most 5")
    user.press("down", "down", "enter")
    await user.sees("how many rounds")
    user.press("3", "enter")
    await user.sees("at most 3")
    user.press("enter")
    await user.sees("round 1 of 3")

    adapter.feed(thread_id := user.app.pane.thread_id, adapter.END)
    await user.sees("Round 2 of 3.", "round 2 of 3")
    await until(core, thread_id, lambda thread: thread.turn)
    user.enter("/stop")

    await user.sees("Stopped in round 2 of 3.")
    assert adapter.made("start_session")[0][0].prompt.text == "Mend it"
    assert not user.app.pane.input.draft


async def test_the_next_loop_drops_what_is_out_of_date(open_app, core, adapter, project):
    await with_check(core, repo := Repo(project), "true")
    id, _ = await working_on(core, repo, "task", {"old.txt": "old\n"})
    await core.loops.start(id, LoopGoal(land="merge"))
    assert (await core.turns.wait(id)).loop_end.reason == "landed"
    await with_check(core, repo, "test -d .git")

    user = await open_app(thread_id=id)
    user.press("alt+l")

    await user.sees("Until it passes", "test -d .git", "leave it to me")
    user.press("enter")
    await user.sees("The check passes in round 1.")


async def test_a_loops_prompt_is_not_left_as_the_draft_of_the_next_new_thread(
    open_app, core, project
):
    await with_check(core, Repo(project), "false")
    user = await open_app()
    user.press(*"Mend it", "alt+l")
    await user.sees("Until it passes")
    await user.app.pane.input.save()
    assert (await core.drafts.load(str(project))).text == "Mend it"

    user.press("enter")
    await user.sees("round 1 of 5")
    await user.until(lambda: not user.app.pane.input.draft)
    await user.app.pane.input.save()

    assert not await core.drafts.load(str(project))
