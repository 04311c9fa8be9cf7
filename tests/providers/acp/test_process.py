"""The whole core over an ACP subprocess."""

import json

import pytest

from peon_tui.api.threads import Choices
from peon_tui.domain.commands import AnswerRequest
from peon_tui.domain.requests import Answer
from peon_tui.providers.acp.dialects import DIALECTS, Dialect
from tests.driving import at_rest, said, send, start_thread


async def test_noise_and_a_huge_line_do_not_stop_a_turn(real_core, project):
    id = await start_thread(real_core, project, "bulk 3 && noise && stop next_year")
    await at_rest(real_core, id)
    assert await said(real_core, id) == ["refused with -32601"]
    assert [turn.outcome for turn in await real_core.store.turns(id)] == ["completed"]


async def test_a_retired_agent_resumes_without_its_replay_or_its_cost(real_core, project):
    id = await start_thread(real_core, project, "spend 0.5 && status", model="large")
    await at_rest(real_core, id)
    await real_core.pool.retire(id)
    await send(real_core, id, "spend 0.25 && status")
    thread = await at_rest(real_core, id)
    first, second = map(json.loads, await said(real_core, id))
    assert (second["session"], second["model"]) == (first["session"], "large")
    assert second["loaded"]
    assert thread.usage.cost == 0.75


async def test_deny_and_tell_is_one_turn(real_core, project):
    id = await start_thread(real_core, project, "ask made && wait")
    [request] = (await real_core.engine.wait_until(id, lambda thread: thread.requests)).requests
    answer = Answer(verdict="deny", message="say Understood")
    await real_core.engine.dispatch(
        AnswerRequest(thread_id=id, request_id=request.id, answer=answer)
    )
    await at_rest(real_core, id)
    assert (await said(real_core, id))[-1] == "Understood"
    assert [turn.outcome for turn in await real_core.store.turns(id)] == ["completed"]
    assert not (project / "made").exists()


async def test_no_turn_runs_in_a_mode_that_the_agent_lacks(real_core, project, monkeypatch):
    monkeypatch.setitem(DIALECTS, "scripted", Dialect(withheld_modes=lambda launch: {"plan"}))
    id = await start_thread(real_core, project, "say Hello", mode="plan")
    assert "has no plan mode" in (await at_rest(real_core, id)).status.message
    assert await said(real_core, id) == []


@pytest.mark.parametrize("mode", ["ask", "edits"])
async def test_kimi_is_refused_a_mode_that_promises_to_ask(real_core, project, monkeypatch, mode):
    monkeypatch.setitem(DIALECTS, "scripted", DIALECTS["kimi"])
    id = await start_thread(real_core, project, "say Hello", mode=mode)
    refusal = (await at_rest(real_core, id)).status.message
    assert refusal.startswith(f"scripted has no {mode} mode. In a git repository it edits files")
    assert refusal.endswith("as it would in full mode. Choose one of: plan, sandbox, full.")
    assert await said(real_core, id) == []
    assert await real_core.threads.mode_for("scripted", str(project), mode) == mode


async def test_a_turn_stops_when_it_is_put_in_such_a_mode(real_core, project, monkeypatch):
    monkeypatch.setitem(DIALECTS, "scripted", DIALECTS["kimi"])
    id = await start_thread(real_core, project, "say Begun && wait", mode="full")
    await real_core.engine.wait_until(id, lambda thread: thread.open)

    await real_core.threads.choose(id, Choices(mode="ask"))

    await at_rest(real_core, id)
    notice = (await said(real_core, id, "Notice"))[-1]
    assert notice.startswith("The turn was stopped. scripted has no ask mode.")
