import contextlib

import pytest

from peon_tui.domain import provider_events as pe
from peon_tui.domain.requests import Answer, PlanReview
from peon_tui.domain.turns import Context, Usage
from peon_tui.providers.adapter import AgentError
from tests.providers.acp.wire import recording, wire_for
from tests.providers.mutation import mutants

COMMAND = "echo a; sleep 1; echo b; exit 3"


async def replay(name):
    handshake, session, *turn = recording(name)
    wire = await wire_for(name, handshake["result"], session["result"]).begin()
    for frame in turn:
        wire.receive(**frame)
        if frame.get("method") == "session/request_permission":
            await wire.conversation.answer(wire.heard.requests[-1].id, Answer(verdict="always"))
    return wire


@pytest.mark.parametrize("agent", ["opencode", "gemini"])
async def test_a_real_turn_of_thought_a_command_a_read_and_two_edits(agent):
    wire = await replay(agent)
    heard = wire.heard
    assert [thought.text.strip() for thought in heard.of(pe.ThinkingDelta)] == ["hm"]
    calls = {call.call_id: call for call in heard.of(pe.ToolCall)}
    assert [(call.name, call.text) for call in calls.values()] == [
        ("Run", COMMAND),
        ("Read", "notes.txt"),
        ("Edit", "notes.txt"),
        ("Edit", "new.txt"),
    ]
    assert [result.call_id for result in heard.of(pe.ToolResult)] == list(calls)
    run, edit, write = (request.call for request in heard.requests)
    assert (run.text, run.paths) == (COMMAND, ())
    assert edit.paths == ("/project/notes.txt",)
    assert edit.diffs[0].patch == "@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n"
    assert calls[edit.call_id].diffs == edit.diffs
    assert write.diffs[0].patch == "@@ -0,0 +1,1 @@\n+x\n"
    assert all("once" in reply["outcome"]["optionId"] for reply in wire.replies.values())
    assert heard.text() == "Done."
    assert heard.endings == [pe.TurnComplete()] == heard[-1:]


async def test_opencode_reports_live_output_an_exit_status_and_its_context():
    heard = (await replay("opencode")).heard
    assert [output.text for output in heard.of(pe.ToolOutput)] == ["a\n", "b\n"]
    result = heard.of(pe.ToolResult)[0]
    assert (result.text, result.exit_code, result.failed) == ("a\nb\n", 3, True)
    assert heard.of(pe.UsageReported)[0].context == Context(used=500, size=100_000)
    assert heard.usage == Usage(input=500, output=7)


async def test_gemini_enters_plan_mode_and_puts_its_plan_file_up_for_review():
    heard = (await replay("gemini_plan")).heard
    assert heard.requests[0].call.name == "Enter plan mode"
    assert heard.of(pe.ModeChanged) == [pe.ModeChanged(mode="plan")]
    assert heard.text() == "# Plan\nDo it\n"
    assert isinstance(heard.requests[1], PlanReview)


@pytest.mark.parametrize("name", ["opencode", "gemini", "gemini_plan"])
async def test_a_mutated_turn_ends_once_with_every_request_answered(name):
    handshake, session, *turn, end = recording(name)
    for frames in mutants(turn, count=100):
        wire = await wire_for(name, handshake["result"], session["result"]).begin()
        for frame in frames:
            # The process skips a frame that cannot be understood.
            with contextlib.suppress(AttributeError, LookupError, TypeError, ValueError):
                wire.conversation.receive(frame)
        wire.receive(**end)
        asked = [frame for frame in frames if "method" in frame and frame.get("id") is not None]
        answered = [frame for frame in wire.sent if "method" not in frame]
        assert len(answered) == len(asked)
        assert wire.heard.endings == [pe.TurnComplete()]
        for event in wire.heard:
            assert type(event).model_validate_json(event.model_dump_json()) == event


@pytest.mark.parametrize("name", ["opencode", "gemini"])
async def test_mutated_replies_give_a_turn_or_a_message_for_the_user(name):
    handshake, session, *_, end = recording(name)
    for results in mutants([handshake["result"], session["result"], end["result"]]):
        with contextlib.suppress(AgentError):
            wire = await wire_for(name, results[0], results[1 % len(results)]).begin()
            wire.stop(**results[-1])
            assert wire.heard.endings == [pe.TurnComplete()]
