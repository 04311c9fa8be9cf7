from peon_tui.domain import commands as cmd
from peon_tui.domain import events as ev
from peon_tui.domain import provider_events as pe
from peon_tui.domain.race import Race, StartingFiles
from peon_tui.domain.state import Worktree
from tests.domain.scenario import (
    HERE,
    given,
    ingest,
    send,
    settle,
    thread_created,
    turn_interrupted,
    turn_started,
)

RACE = Race(racers=("t",), title="Fix it", files=StartingFiles(tree="a", head="b"), check="make")
WORKTREE = Worktree(path="/w", branch="peon/w", base="main", origin="/p")

racing = (
    thread_created.but(setup=thread_created.setup.but(race=RACE)),
    turn_started,
    cmd.MoveThread(**HERE, cwd="/w", worktree=WORKTREE),
)
completed = ingest(pe.TurnComplete())
checking = (*racing, completed)


def check_ends(*, failed):
    return ingest(pe.ToolResult(call_id=given(*checking).thread.check.call_id, failed=failed), None)


def test_a_racers_check_is_due_in_the_commit_that_ends_its_turn():
    after = given(*racing).when(completed)
    after.then(ev.TurnCompleted, ev.ThreadStatusChanged, ev.MessageAppended, ev.CheckChanged)
    assert after.thread.checking


def test_a_turn_that_fails_or_has_a_prompt_behind_it_is_not_checked():
    assert given(*racing, ingest(pe.Error(message="No"))).thread.check is None
    assert given(*racing, send("And this"), completed).thread.check is None


def test_the_checks_result_is_its_verdict():
    assert given(*checking, check_ends(failed=False)).thread.check.verdict == "passed"
    assert given(*checking, check_ends(failed=True)).thread.check.verdict == "failed"


def test_a_straggler_from_the_agent_is_not_taken_for_the_checks_result():
    given(*checking).when(ingest(pe.ToolResult(call_id="the agent's"))).then()


def test_an_interrupt_stops_the_check_and_its_late_result_is_ignored():
    after = given(*checking, turn_interrupted).when(check_ends(failed=False)).then()
    assert (after.thread.check.verdict, after.thread.outcome) == ("stopped", "completed")
    assert not after.thread.open


def test_a_new_prompt_does_not_wait_for_the_check():
    after = given(*checking).when(send("More"))
    after.then(ev.MessageFinished, ev.CheckChanged, ev.TurnStarted, ev.ThreadStatusChanged)
    assert after.thread.check is None


def test_a_settled_turn_has_no_check_left_running():
    assert given(*checking, settle()).thread.check.verdict == "stopped"


def test_settling_an_earlier_turn_leaves_a_later_turns_check_alone():
    later = send("More"), ingest(pe.TurnComplete(), turn=2)
    assert given(*checking, *later, settle(1)).thread.checking


def test_a_thread_that_leaves_its_worktree_leaves_the_race():
    moved_back = cmd.MoveThread(**HERE, cwd="/p", worktree=None)
    assert given(*checking, settle(), moved_back).thread.race is None
