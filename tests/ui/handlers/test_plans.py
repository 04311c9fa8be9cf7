import asyncio

import pytest

from peon_tui.api.threads import Choices
from peon_tui.domain import provider_events as pe
from peon_tui.domain.agents import Capabilities
from peon_tui.domain.basics import PeonError
from peon_tui.domain.requests import Answer, PlanReview


@pytest.fixture
async def planned(threads, adapter):
    thread_id = await threads.working("Plan it", mode="plan")
    adapter.feed(thread_id, pe.TextDelta(text="1. Dig"), pe.AwaitingApproval(request=PlanReview()))
    return await threads.become(thread_id, lambda thread: thread.requests)


@pytest.fixture
def editor(tmp_path, monkeypatch):
    (script := tmp_path / "editor").write_text('echo "2. Fill" >> "$1"')
    monkeypatch.setenv("VISUAL", f"sh {script}")


async def test_an_edited_plan_is_carried_out_in_a_worktree(open_app, adapter, planned, editor):
    user = await open_app((44, 24), thread_id=planned.id)
    await user.click("open in editor")
    await user.click("scripted, in a new worktree")

    [config] = await adapter.called("start_session", 2)
    assert config.prompt.text.endswith("earlier one.\n\n1. Dig\n2. Fill")
    assert (config.mode, config.cwd == planned.cwd) == ("ask", False)


async def test_edits_that_are_not_sent_become_the_draft(open_app, core, planned, editor):
    user = await open_app(thread_id=planned.id)
    user.enter("/edit-plan")
    await user.sees("Carry out the plan")
    user.press("escape")
    await user.until(lambda: user.app.pane.input.draft.text == "1. Dig\n2. Fill")
    assert (await core.threads.get(planned.id)).requests


async def test_a_refused_plan_is_found_and_is_carried_out_only_once(core, adapter, planned):
    await core.turns.answer(planned.id, planned.requests[0].id, Answer(verdict="deny"))
    adapter.feed(planned.id, pe.MessageBreak(), pe.TextDelta(text="I wait."), pe.TurnComplete())
    await core.turns.wait(planned.id)
    plan = await core.plans.latest(planned.id)
    assert plan.text == "1. Dig"

    await core.plans.carry_out(planned.id, plan, Choices(mode="edits"))
    with pytest.raises(PeonError, match="gone on"):
        await core.plans.carry_out(planned.id, plan, Choices())


@pytest.mark.parametrize("waiting", [True, False])
async def test_a_plan_that_is_carried_out_twice_at_once_is_sent_once(
    core, adapter, planned, waiting
):
    if not waiting:
        await core.turns.stop(planned.id)
    plan = await core.plans.latest(planned.id)
    both = [core.plans.carry_out(planned.id, plan, Choices(mode="edits")) for _ in range(2)]

    results = await asyncio.gather(*both, return_exceptions=True)
    assert sorted(type(result).__name__ for result in results) == ["NoneType", "PeonError"]
    assert not (await core.threads.get(planned.id)).queue


async def test_a_plan_is_edited_and_carried_out_from_the_board(
    open_app, core, adapter, planned, editor, clock
):
    user = await open_app((44, 24))

    async def choose(option):
        user.press("r")
        await user.sees(option)
        await user.catches_up()
        clock.now += 10
        await user.click(option)
        await user.sees("scripted, in a new worktree")

    user.press("f2")
    await user.sees("r answer")
    await choose("open in editor")
    user.press("escape")
    await user.sees("Your edits are in")
    assert (await core.drafts.load(planned.id)).expanded() == "1. Dig\n2. Fill"
    assert not user.app.pane.input.draft

    await choose("worktree or other agent")
    await user.click("scripted, in a new worktree")
    [config] = await adapter.called("start_session", 2)
    assert config.prompt.text.endswith("1. Dig")


async def test_only_the_agents_own_modes_are_offered(open_app, adapter, planned):
    adapter.capabilities = Capabilities(modes=("plan", "full"))
    user = await open_app(thread_id=planned.id)
    await user.sees("open in editor")
    await user.no_longer_sees("accept, ")
    await user.click("worktree or other agent")
    await user.sees("with full access")
    await user.no_longer_sees("allow edits")
