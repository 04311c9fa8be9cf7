"""A project's rules reach all of its threads, and no other project's."""

from peon_tui.domain.messages import ToolCall
from peon_tui.domain.provider_events import AwaitingApproval
from peon_tui.domain.requests import Answer, Approval
from tests.driving import start_thread

CALL = ToolCall(call_id="c", name="Run", kind="execute", text="pytest -x")
PYTEST = Approval(call=CALL, parts=(("pytest", "-x"),))


async def waiting_thread(core, adapter, project):
    thread_id = await start_thread(core, project)
    adapter.feed(thread_id, AwaitingApproval(request=PYTEST))
    await core.engine.wait_until(thread_id, lambda thread: thread.requests)
    return thread_id


async def test_an_always_for_the_project_answers_its_other_threads(
    core, adapter, project, tmp_path
):
    (other := tmp_path / "other").mkdir()
    await core.projects.trust(str(other))
    threads = [await waiting_thread(core, adapter, each) for each in (project, project, other)]

    always = Answer(verdict="always", rules=("pytest *",), for_project=True)
    await core.turns.answer(threads[0], PYTEST.id, always)

    assert [len((await core.threads.get(each)).requests) for each in threads] == [0, 0, 1]


async def test_a_new_rule_answers_what_waits_and_a_revoked_one_no_more(core, adapter, project):
    thread_id = await waiting_thread(core, adapter, project)

    await core.rules.allow(str(project), "pytest *")
    assert (await core.threads.get(thread_id)).requests == ()

    await core.rules.revoke(str(project), "pytest *")
    await core.store.rebuild_projections()
    adapter.feed(thread_id, AwaitingApproval(request=PYTEST))
    asked = await core.engine.wait_until(thread_id, lambda thread: thread.requests)
    assert asked.requests == (PYTEST,)
