"""The decider's mapping of provider events."""

import pytest

from peon_tui.domain import events as ev
from peon_tui.domain import provider_events as pe
from peon_tui.domain.messages import ThinkingBlock
from peon_tui.domain.requests import Answer, Approval, Questions
from peon_tui.domain.state import AwaitingApproval, Error, Idle, Running
from peon_tui.domain.turns import Usage
from tests.domain.scenario import (
    given,
    ingest,
    send,
    thread_created,
    turn_interrupted,
    turn_started,
    update,
)

RUNNING = (thread_created, turn_started)
call = pe.ToolCall(call_id="c", name="Run", kind="execute", text="ls")
command = Approval(call=call)
edit = Approval(call=call.but(kind="edit"), routine_edit=True)
risky_edit = edit.but(routine_edit=False)


def test_text_delta_gives_message_chunk_received():
    first = given(*RUNNING).when(ingest(pe.TextDelta(text="One")))
    first.then((ev.MessageChunkReceived, {"index": 1, "offset": 0, "text": "One"}))
    first.when(ingest(pe.TextDelta(text=" two"))).then(
        (ev.MessageChunkReceived, {"index": 1, "offset": 3, "text": " two"})
    )


def test_thinking_delta_opens_a_thinking_block_then_gives_chunks():
    given(*RUNNING).when(ingest(pe.ThinkingDelta(text="Hm"))).then(
        (ev.MessageAppended, {"index": 1, "message": ThinkingBlock()}),
        (ev.MessageChunkReceived, {"index": 1, "offset": 0, "text": "Hm"}),
    ).when(ingest(pe.ThinkingDelta(text="m"))).then((ev.MessageChunkReceived, {"offset": 2}))


def test_tool_call_gives_message_appended():
    given(*RUNNING).when(ingest(call)).then((ev.MessageAppended, {"index": 1, "message": call}))


def test_tool_result_gives_message_appended_at_its_call():
    result = pe.ToolResult(call_id="c", text="a.py")
    given(*RUNNING, ingest(call), ingest(call.but(call_id="other"))).when(ingest(result)).then(
        (ev.MessageAppended, {"index": 1, "message": result})
    )


def test_turn_complete_gives_turn_completed_and_idle():
    given(*RUNNING).when(ingest(pe.TurnComplete())).then(
        ev.TurnCompleted, (ev.ThreadStatusChanged, {"status": Idle()})
    )


def test_error_gives_turn_failed_and_the_error_status():
    given(*RUNNING).when(ingest(pe.Error(message="Boom"))).then(
        (ev.TurnFailed, {"message": "Boom"}),
        (ev.ThreadStatusChanged, {"status": Error(message="Boom")}),
    )


def test_awaiting_approval_records_the_request_and_changes_the_status():
    given(*RUNNING).when(ingest(pe.AwaitingApproval(request=command))).then(
        (ev.RequestOpened, {"request": command}),
        (ev.ThreadStatusChanged, {"status": AwaitingApproval()}),
    )


def test_text_that_arrives_after_an_interrupt_is_ignored():
    given(*RUNNING, turn_interrupted).when(ingest(pe.TextDelta(text="late"))).then()


def test_a_straggler_never_lands_in_the_next_turn():
    given(*RUNNING, turn_interrupted, send("Next")).when(ingest(pe.TurnComplete(), turn=1)).then()


def test_an_interrupted_turn_is_paid_for_but_not_by_the_next():
    late = ingest(pe.UsageReported(usage=Usage(output=5, cost=0.5)), turn=1)
    thread = given(*RUNNING, turn_interrupted, send("Next"), late).thread
    assert (thread.usage, thread.turn.usage) == (Usage(output=5, cost=0.5), Usage())


@pytest.mark.parametrize("between", [call, pe.MessageBreak(), pe.ThinkingDelta(text="Hm")])
def test_text_after_other_work_is_a_new_message(between):
    text = ingest(pe.TextDelta(text="a"))
    given(*RUNNING, text, ingest(between)).when(text).then((ev.MessageChunkReceived, {"offset": 0}))


def test_a_subagent_does_not_split_the_reply_that_is_streaming():
    task = pe.ToolCall(call_id="task", name="Agent", kind="agent")
    text, child = ingest(pe.TextDelta(text="a")), ingest(call.but(parent="task"))
    nested = given(*RUNNING, ingest(task), text).when(child)
    nested.then((ev.MessageAppended, {"parent": 1}))
    nested.when(text).then((ev.MessageChunkReceived, {"index": 2, "offset": 1}))


def test_a_call_sent_again_is_revised_in_place():
    given(*RUNNING, ingest(call)).when(ingest(call.but(text="ls -l"))).then(
        (ev.ToolCallRevised, {"index": 1, "call": call.but(text="ls -l")})
    )


def test_a_result_without_a_call_is_still_shown():
    given(*RUNNING).when(ingest(pe.ToolResult(call_id="?", text="out"))).then(
        (ev.MessageAppended, {"index": 1}), (ev.MessageAppended, {"index": 1})
    )


def test_withdrawing_the_last_request_restores_running():
    given(*RUNNING, ingest(pe.AwaitingApproval(request=command))).when(
        ingest(pe.RequestWithdrawn(request_id=command.id))
    ).then(ev.RequestExpired, (ev.ThreadStatusChanged, {"status": Running()}))


@pytest.mark.parametrize(
    ("mode", "approval", "verdict"),
    [
        ("ask", edit, None),
        ("edits", edit, "allow"),
        ("edits", risky_edit, None),
        ("edits", command, None),
        ("plan", edit, "deny"),
        ("plan", command, None),
        ("full", command, "allow"),
        ("full", risky_edit, "allow"),
        ("edits", edit.but(by_rule=True), None),
        ("full", command.but(by_rule=True), None),
    ],
)
def test_the_mode_answers_what_it_covers(mode, approval, verdict):
    asked = given(*RUNNING, update(mode=mode)).when(ingest(pe.AwaitingApproval(request=approval)))
    answers = [e.answer for e in asked.events if isinstance(e, ev.RequestAnswered)]
    assert [answer.verdict for answer in answers] == ([verdict] if verdict else [])
    assert asked.thread.requests == (() if verdict else (approval,))


def test_always_covers_that_exact_command_and_no_other():
    allowed = given(*RUNNING, update(allowed=(command.scope,)))
    allowed.when(ingest(pe.AwaitingApproval(request=command))).then(
        (ev.RequestAnswered, {"answer": Answer(verdict="allow")}), ev.MessageAppended
    )
    longer = Approval(call=call.but(text="ls; rm -r ."))
    assert allowed.when(ingest(pe.AwaitingApproval(request=longer))).thread.requests == (longer,)


def test_an_empty_list_of_questions_never_waits_for_the_user():
    empty = pe.AwaitingApproval(request=Questions(questions=[]))
    given(*RUNNING).when(ingest(empty)).then(ev.RequestAnswered)


def test_an_agent_cannot_loosen_the_mode():
    given(*RUNNING).when(ingest(pe.ModeChanged(mode="full"))).then()


def test_an_agent_cannot_rename_a_thread_that_the_user_named():
    suggestion = ingest(pe.TitleSuggested(title="Theirs"))
    assert given(*RUNNING, suggestion).thread.title == "Theirs"
    assert given(*RUNNING, update(title="Mine"), suggestion).thread.title == "Mine"
