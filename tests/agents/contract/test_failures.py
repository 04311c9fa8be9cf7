"""When the model refuses, the thread says why, and nothing that was queued is lost."""

import pytest

from peon_tui.domain.commands import ResumeQueue
from peon_tui.domain.events import ActivityChanged
from tests.agents.stub import Fail, Say

REFUSALS = {
    "login": Fail(401, lasting=True, message="Incorrect API key provided."),
    "rate_limit": Fail(429, lasting=True, message="Rate limit reached."),
}


async def test_a_failed_turn_gives_the_reason_and_pauses_the_queue(peon, model):
    model.script(Fail(400, lasting=True, message="The request made no sense."))
    await peon.send("First")
    await peon.send("say The queued answer.")

    await peon.finish("failed")
    assert "The request made no sense." in peon.thread.status.message
    assert peon.thread.queue_paused
    model.clear_script()
    await peon.order(ResumeQueue)
    await peon.finish()

    assert peon.reply == "The queued answer."


async def test_a_passing_error_is_retried_within_the_turn(peon, model):
    model.script(Fail(500), Say("Second time lucky."))

    await peon.turn("Try")

    assert peon.reply == "Second time lucky."
    if peon.agent != "opencode":  # it retries without a word
        events = await peon.core.store.events(peon.thread.id)
        assert any(isinstance(e, ActivityChanged) and "etry" in e.text for e in events)


@pytest.mark.parametrize("kind", REFUSALS)
async def test_a_lasting_refusal_is_named(peon, model, kind):
    model.script(REFUSALS[kind])

    await peon.send("Try")
    await peon.finish("failed")

    assert peon.thread.status.kind == kind
