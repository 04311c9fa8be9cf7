import pytest

from peon_tui.domain import commands as cmd
from peon_tui.domain import events as ev
from peon_tui.domain import provider_events as pe
from peon_tui.domain.basics import MAX_PROMPT_CHARACTERS, MAX_QUEUED_PROMPTS
from peon_tui.domain.requests import Answer, Approval, PlanReview, Question, Questions
from peon_tui.domain.rules.decision import Rejected
from peon_tui.domain.state import AwaitingApproval, Idle, Running
from tests.domain.scenario import (
    HERE,
    given,
    ingest,
    send,
    settle,
    thread_created,
    turn_interrupted,
    turn_started,
    update,
)

RUNNING = (thread_created, turn_started)
completed = ingest(pe.TurnComplete())


def approval(text):
    return Approval(call=pe.ToolCall(call_id=text, name="Run", kind="execute", text=text))


def waiting_for(*requests):
    return given(*RUNNING, *(ingest(pe.AwaitingApproval(request=r)) for r in requests))


def answer(request, verdict="allow", **fields):
    reply = Answer(verdict=verdict, **fields)
    return cmd.AnswerRequest(**HERE, request_id=request.id, answer=reply)


def test_a_prompt_starts_a_turn_and_gives_the_title():
    started = given(thread_created).when(send("\n  Fix the test\nIt is flaky."))
    started.then((ev.TurnStarted, {"turn": 1}), (ev.ThreadStatusChanged, {"status": Running()}))
    assert started.thread.title == "Fix the test"


def test_an_interrupt_ends_the_turn_idle_and_expires_its_requests():
    request = approval("ls")
    stopped = waiting_for(request).when(turn_interrupted)
    stopped.then(ev.TurnInterrupted, (ev.ThreadStatusChanged, {"status": Idle()}))
    with pytest.raises(Rejected, match="no longer waiting"):
        stopped.when(answer(request))


def test_an_interrupt_meant_for_an_earlier_turn_does_nothing():
    given(*RUNNING, completed, send("Next")).when(cmd.InterruptTurn(**HERE, turn=1)).then()


def test_only_answering_the_last_request_restores_running():
    first, second = approval("ls"), approval("pwd")
    one_left = waiting_for(first, second).when(answer(first))
    assert one_left.thread.status == AwaitingApproval()
    one_left.when(answer(second)).then(
        ev.RequestAnswered, (ev.ThreadStatusChanged, {"status": Running()})
    )


def test_always_also_answers_what_waits_in_the_same_scope():
    first, twin, other = approval("ls"), approval("ls"), approval("pwd")
    assert waiting_for(first, twin, other).when(answer(first, "always")).thread.requests == (other,)


def test_a_looser_mode_answers_what_waits():
    assert waiting_for(approval("ls")).when(update(mode="full")).thread.status == Running()


def test_accepting_a_plan_sets_the_mode():
    plan = PlanReview()
    assert waiting_for(plan).when(answer(plan, mode="edits")).thread.mode == "edits"


def test_a_question_cannot_be_approved_without_a_reply():
    questions = Questions(questions=[Question(text="Which?")])
    with pytest.raises(Rejected, match="needs a reply"):
        waiting_for(questions).when(answer(questions))
    replied = waiting_for(questions).when(answer(questions, replies=[["This"]]))
    assert replied.events[1].message.text == "Which? → This"


def test_queued_prompts_start_in_order_once_the_turn_has_settled():
    second, third = send("Second"), send("Third")
    ended = given(*RUNNING, second, completed)
    ended.when(third).then(ev.PromptQueued).when(settle()).then(
        ev.TurnSettled, (ev.TurnStarted, {"prompt": second.prompt}), ev.ThreadStatusChanged
    )


@pytest.mark.parametrize("ending", [turn_interrupted, ingest(pe.Error(message="Boom"))])
def test_a_turn_that_does_not_complete_pauses_the_queue(ending):
    paused = given(*RUNNING, send("Second"), ending).when(settle()).then(ev.TurnSettled)
    assert paused.thread.queue_paused


def test_a_stop_between_two_queued_turns_pauses_the_queue():
    second = send("Second")
    between = given(*RUNNING, second, completed)
    assert between.thread.stoppable

    stopped = between.when(turn_interrupted).then(ev.QueuePaused).when(settle())

    stopped.then(ev.TurnSettled)
    assert (stopped.thread.queue, stopped.thread.queue_paused) == ((second.prompt,), True)
    assert not stopped.thread.stoppable


def test_a_late_stop_of_one_turn_leaves_the_queue_to_run():
    given(*RUNNING, send("Second"), completed).when(turn_interrupted.but(turn=1)).then()


def test_work_that_the_agent_starts_by_itself_leaves_a_paused_queue_paused():
    woke = given(*RUNNING, send("Second"), turn_interrupted, settle(), ingest(pe.Woke(), None))

    woke.when(completed.but(turn=2)).when(settle(2)).then(ev.TurnSettled)
    woke.when(send("Go on")).when(completed.but(turn=2)).when(settle(2)).then(
        ev.TurnSettled, ev.TurnStarted, ev.ThreadStatusChanged
    )


def test_a_steer_that_the_agent_has_not_read_comes_back_only_with_an_interrupt():
    prompt = send("Also").prompt
    steer, take_back = cmd.SteerTurn(**HERE, prompt=prompt), {**HERE, "prompt_id": prompt.id}
    given_to_agent = given(*RUNNING, steer, cmd.ConfirmSteer(**take_back))

    with pytest.raises(Rejected, match="Interrupt it"):
        given_to_agent.when(cmd.UnqueuePrompt(**take_back))
    stopped = given_to_agent.when(turn_interrupted)
    stopped.when(cmd.UnqueuePrompt(**take_back)).then(ev.PromptUnqueued)


def test_a_turn_that_was_rewound_away_leaves_nothing_to_continue():
    failed = given(*RUNNING, ingest(pe.Error(message="Boom")), settle())

    assert failed.when(cmd.RewindThread(**HERE, size=0, sessions={})).thread.outcome is None


def test_background_work_that_goes_with_its_agent_is_named():
    serving = given(*RUNNING, ingest(pe.BackgroundChanged(tasks=["npm run dev"])), completed)

    serving.when(ingest(pe.BackgroundChanged(tasks=()))).then(ev.ThreadUpdated)
    ended = serving.when(ingest(pe.BackgroundChanged(tasks=(), agent_ended=True)))
    assert ended.events[0].message.text == "Background work ended with the agent: npm run dev"


def test_steers_wait_in_order_ahead_of_queued_prompts():
    a, b, c = (cmd.SteerTurn(**HERE, prompt=send(text).prompt) for text in "abc")
    taken = ingest(pe.SteerRead(prompt=a.prompt))

    thread = given(*RUNNING, send("Later"), a, b, taken, c).thread

    assert [prompt.text for prompt in thread.queue] == ["b", "c", "Later"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [(" \n", "empty"), ("x" * (MAX_PROMPT_CHARACTERS + 1), "limit is 10,000,000")],
    ids=["blank", "huge"],
)
def test_an_unusable_prompt_is_refused_before_the_thread_is_stored(text, reason):
    with pytest.raises(Rejected, match=reason):
        given().when(thread_created.but(prompt=send(text).prompt))


def test_the_queue_is_bounded():
    full = given(*RUNNING, *(send(str(n)) for n in range(MAX_QUEUED_PROMPTS)))
    with pytest.raises(Rejected, match="limit"):
        full.when(send("One more"))


@pytest.mark.parametrize(
    "command",
    [
        cmd.DeleteThread(**HERE),
        cmd.RewindThread(**HERE, size=0, sessions={}),
        update(agent="b"),
        update(cwd="/q"),
        update(archived=True),
    ],
)
def test_some_changes_wait_for_the_turn_to_settle(command):
    with pytest.raises(Rejected, match="is working"):
        given(*RUNNING, completed).when(command)
    assert given(*RUNNING, completed, settle()).when(command).events


def test_another_agent_does_not_inherit_the_model():
    thread = given(thread_created, update(model="m", effort="high"), update(agent="b")).thread
    assert (thread.model, thread.effort) == ("", "")


def test_a_prompt_with_undecodable_bytes_can_be_stored():
    [started, _] = given(thread_created).when(send("caf\udce9")).events
    assert "caf?" in started.model_dump_json()
