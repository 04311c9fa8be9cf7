"""A permission holds where it was given, and ends when the thread leaves that place."""

import pytest

from peon_tui.domain import commands as cmd
from peon_tui.domain import events as ev
from peon_tui.domain import provider_events as pe
from peon_tui.domain.basics import PeonError
from peon_tui.domain.messages import ToolCall
from peon_tui.domain.requests import Answer, Approval
from peon_tui.domain.rules.decider import decide
from peon_tui.domain.rules.decision import Rejected
from peon_tui.domain.state import Worktree
from tests.domain.scenario import HERE, given, ingest, send, thread_created, turn_started, update

TREE = Worktree(path="/w", branch="peon/w", base="main", origin="/p")
MAKE = Approval(call=ToolCall(call_id="c", name="Run", kind="execute", text="make"))


def move(cwd, worktree=None):
    return cmd.MoveThread(**HERE, cwd=cwd, worktree=worktree)


def lend(lent):
    return cmd.LendThread(**HERE, lent=lent)


@pytest.mark.parametrize("mode", ["edits", "full"])
@pytest.mark.parametrize(
    ("place", "leaving"),
    [
        (move("/w", TREE), move("/p")),
        (move("/other-threads-worktree"), move("/p")),
        (update(cwd="/p/sub"), update(cwd="/p")),
        (update(), update(cwd="/p2", project="/p2")),
        (update(), update(cwd="/p/nested", project="/p/nested")),
    ],
)
def test_what_was_granted_in_one_place_is_asked_in_the_next(mode, place, leaving):
    granted = given(thread_created, place, update(mode=mode, allowed=(MAKE.scope,)))

    left = granted.when(leaving)

    assert (left.thread.mode, left.thread.allowed) == ("ask", ())
    assert left.events[-1].message.text.endswith(f"ends {mode} mode and 1 “always” answer.")
    asked = left.when(turn_started).when(ingest(pe.AwaitingApproval(request=MAKE)))
    assert asked.thread.requests == (MAKE,)


@pytest.mark.parametrize("giving_up", [move("/p"), update(wants_worktree=False)])
def test_a_mode_chosen_for_a_worktree_that_is_never_made_ends_too(giving_up):
    waiting = given(thread_created, update(wants_worktree=True, mode="full"))
    assert waiting.when(giving_up).thread.mode == "ask"


@pytest.mark.parametrize("narrowing", [move("/w", TREE), update(cwd="/p/sub")])
def test_a_mode_follows_into_a_worktree_or_subfolder_but_an_always_does_not(narrowing):
    thread = given(thread_created, update(mode="full", allowed=(MAKE.scope,)), narrowing).thread
    assert (thread.mode, thread.allowed) == ("full", ())


def test_a_worktree_whose_origin_changes_is_the_same_place():
    granted = given(thread_created, move("/w", TREE), update(mode="full", allowed=(MAKE.scope,)))
    granted.when(move("/w", TREE.but(origin="/moved"))).then(ev.ThreadMoved)


def test_plan_mode_grants_nothing_and_so_stays():
    planning = given(thread_created, move("/w", TREE), update(mode="plan"))
    planning.when(move("/p")).then(ev.ThreadMoved)


def test_a_mode_chosen_along_with_a_folder_is_for_that_folder():
    assert given(thread_created, update(cwd="/q", mode="full")).thread.mode == "full"


def test_always_neither_answers_nor_remembers_what_is_allowed_only_once():
    asks = ingest(pe.AwaitingApproval(request=MAKE.but(once=True)))
    assert given(thread_created, update(allowed=(MAKE.scope,)), turn_started, asks).thread.requests

    always = cmd.AnswerRequest(**HERE, request_id=MAKE.id, answer=Answer(verdict="always"))
    assert given(thread_created, turn_started, asks, always).thread.allowed == ()


def test_a_prompt_waits_while_the_session_is_lent_to_the_agents_own_app():
    waiting = given(thread_created, lend(True)).when(send("Next")).then(ev.PromptQueued)

    for command in (cmd.ResumeQueue(**HERE), cmd.DeleteThread(**HERE), lend(True)):
        with pytest.raises(Rejected, match="own app"):
            waiting.when(command)
    waiting.when(lend(False)).then(ev.ThreadUpdated, ev.TurnStarted, ev.ThreadStatusChanged)


MAKE_TEST = MAKE.but(parts=(("make", "test"), ("tail",)))


def always(**fields):
    return cmd.AnswerRequest(**HERE, request_id=MAKE.id, answer=Answer(verdict="always", **fields))


def test_the_transcript_names_each_rule_that_answered():
    thread = given(thread_created, update(patterns=("tail *",)), turn_started).thread
    asks = ingest(pe.AwaitingApproval(request=MAKE_TEST))

    answered, noted = decide(thread, asks, ("make *", "other *"))

    assert answered.answer.allowed
    assert noted.message.text == (
        "Allowed by this thread's rule: tail *\nAllowed by this project's rule: make *"
    )


@pytest.mark.parametrize(("mode", "once"), [("ask", True), ("plan", False)])
def test_no_rule_answers_in_plan_mode_or_what_is_allowed_only_once(mode, once):
    thread = given(thread_created, update(mode=mode), turn_started).thread
    asks = ingest(pe.AwaitingApproval(request=MAKE_TEST.but(once=once)))
    assert type(decide(thread, asks, ("make *", "tail *", MAKE.scope))[0]) is ev.RequestOpened


def test_a_threads_pattern_must_cover_its_request_and_ends_with_the_folder():
    asked = given(thread_created, turn_started, ingest(pe.AwaitingApproval(request=MAKE_TEST)))
    with pytest.raises(PeonError, match="must match"):
        asked.when(always(rules=("make *",)))

    granted = asked.when(always(rules=("make  *", "tail *")))

    assert granted.thread.patterns == ("make *", "tail *")
    assert granted.when(move("/w", TREE)).thread.patterns == ()


def test_what_is_allowed_only_once_makes_no_rule_for_the_project():
    asks = ingest(pe.AwaitingApproval(request=MAKE.but(once=True)))
    answered = given(thread_created, turn_started, asks).when(always(for_project=True))
    assert answered.events[0].answer == Answer(verdict="allow")
