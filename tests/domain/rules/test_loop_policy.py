"""The loop's policy with the decider, in a world where files are only the name of a tree."""

import contextlib

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from peon_tui.domain import commands as cmd
from peon_tui.domain import events as ev
from peon_tui.domain import provider_events as pe
from peon_tui.domain.board import summarise
from peon_tui.domain.checks import CheckEdit
from peon_tui.domain.loops import LoopGoal
from peon_tui.domain.messages import Prompt
from peon_tui.domain.rules import loop_policy as policy
from peon_tui.domain.rules.decider import decide
from peon_tui.domain.rules.decision import Rejected
from peon_tui.domain.rules.projector import evolve
from peon_tui.domain.state import Actor, Setup, Thread
from peon_tui.domain.turns import Usage
from peon_tui.ui.text.board_labels import facts

APPROVE, CHANGES = "VERDICT: APPROVE", "A bug.\nVERDICT: CHANGES"
CUT_SHORT = pe.Error(message="Killed", kind="cut_short")
WEAKENING = (CheckEdit(path="test_a.py", kind="tests skipped"),)


class World:
    """A tree passes if its name begins with "good", and is weakened if it ends with "weak"."""

    def __init__(self, **goal):
        self.thread, self.now, self.events = None, 0.0, []
        self.tree, self.reply, self.review = "start", "", APPROVE
        self.reviews, self.passed, self.landed = {}, set(), []
        setup, self.goal = Setup(project="/p", cwd="/p", agent="a"), LoopGoal(check="c", **goal)
        self.do(cmd.CreateThread, setup=setup, prompt=Prompt(text="Go"), goal=self.goal)

    def do(self, kind, **fields):
        self.now += 1
        with contextlib.suppress(Rejected):
            for event in decide(self.thread, kind(thread_id="t", at=self.now, **fields)):
                self.thread = evolve(self.thread, event)
                self.events.append(event)

    def ingest(self, event):
        self.do(cmd.IngestProviderEvent, turn=self.thread.turns, event=event)

    def end_turn(self, tree=None, reply="", ending=None, usage=None):
        if self.thread.turn:
            self.tree, self.reply = tree or self.tree, reply
            self.ingest(pe.UsageReported(usage=usage or Usage(output=10)))
            self.ingest(ending or pe.TurnComplete())

    def settle(self):
        if self.thread.checking:
            check, edits = self.thread.check, WEAKENING * self.tree.endswith("weak")
            self.do(
                cmd.RecordCheckedFiles, index=check.index, tree=self.tree, stale=False, edits=edits
            )
            self.ingest(pe.ToolResult(call_id=check.call_id, failed="good" not in self.tree))
            self.passed |= {self.tree} if "good" in self.tree else set()
        for turn in self.thread.unsettled:
            self.do(cmd.SettleTurn, turn=turn)

    def choose(self):
        if not (loop := self.thread.looping):
            return None
        _, findings = self.reviews.get(loop.reviewer_id, (None, None))
        reviewer = None
        if findings is not None and loop.stage == "reviewing":
            times = {"created_at": self.now, "updated_at": self.now}
            reviewer = Thread(id="r", project="/p", cwd="/p", agent="b", **times)
        at = policy.Situation(self.thread, loop, self.now, self.reply, reviewer, findings or "")
        return (step := policy.next_step(at)) and (at, step)

    def take(self, at, step):
        if step.work in ("review", "land") and at.loop != self.thread.loop:
            return  # the runner abandons work once the loop has moved on
        if step.work == "review":
            self.reviews.setdefault(at.loop.reviewer_id, (self.tree, self.review))
            return
        if step.work == "land":
            self.landed.append((step.loop.tree, self.tree))
            step = policy.stop(at, "landed", "Landed.")
        sends = step.work.startswith("send") or (step.work == "resume" and at.thread.unfinished)
        prompt = Prompt(text=f"{step.work} {step.loop.round}") if sends else None
        self.do(cmd.AdvanceLoop, loop=step.loop, prompt=prompt)

    def run(self):
        """Go on until it is an agent's turn."""
        self.settle()
        while chosen := self.choose():
            self.take(*chosen)
            self.settle()
        return self.thread.loop_end and self.thread.loop_end.reason

    def play(self, *trees, **turn):
        for tree in trees:
            assert self.thread.turn
            self.end_turn(tree, **turn)
            reason = self.run()
        return reason


@pytest.mark.parametrize(
    ("goal", "trees", "turn", "reason"),
    [
        ({}, ["a", "good"], {}, "passed"),
        ({"rounds": 3}, ["a", "b", "c"], {}, "rounds"),
        ({"rounds": 2}, ["a", "good"], {}, "passed"),
        ({}, ["a", "a"], {}, "unchanged"),
        ({}, ["a", "b", "a"], {}, "repeated"),
        ({}, ["a"], {"reply": "Should I drop 3.9?"}, "question"),
        ({}, ["a"], {"reply": "**Which one?**\n\n1. This\n2. That"}, "question"),
        ({"land": "merge"}, ["good"], {"reply": "Is that what you meant?"}, "question"),
        ({"land": "merge"}, ["good"], {"reply": "Why? It was late.\nAnything else?"}, "landed"),
        ({"land": "merge"}, ["good weak"], {}, "weakened"),
        ({"max_tokens": 20}, ["a", "b"], {}, "tokens"),
        ({"max_cost": 1}, ["a", "b"], {"usage": Usage(cost=0.5)}, "cost"),
        ({"max_cost": 1}, ["a"], {}, "cost"),
        ({}, ["a"], {"ending": pe.Error(message="No")}, "failed"),
        ({}, ["a"], {"ending": pe.Error(message="No", kind="rate_limit")}, "rate_limit"),
        ({}, ["a"] * (policy.MOST_RETRIES + 1), {"ending": CUT_SHORT}, "failed"),
    ],
)
def test_it_stops_and_says_why(goal, trees, turn, reason):
    assert World(**goal).play(*trees, **turn) == reason


@pytest.mark.parametrize(
    ("review", "trees", "reason"),
    [
        ("Good.\n\n**Verdict: approve**", ["good"], "landed"),
        (CHANGES, ["good", "good"], "unchanged"),
        (CHANGES, ["good", "good 2"], "rounds"),
        ("", ["good"], "unclear"),
        ("Looks good to me.", ["good"], "unclear"),
        ("I cannot say VERDICT: APPROVE", ["good"], "unclear"),
        (f"{APPROVE}\nBut it loses data.", ["good"], "unclear"),
        (f"{CHANGES}\n{APPROVE}", ["good"], "unclear"),
    ],
)
def test_only_a_clear_approval_lands(review, trees, reason):
    world = World(reviewer="b", land="merge", rounds=2 if reason == "rounds" else 5)
    world.review = review
    assert world.play(*trees) == reason
    assert bool(world.landed) == (reason == "landed")


def test_a_budget_ends_a_turn_that_goes_on_working():
    world = World(max_tokens=5)
    world.ingest(pe.UsageReported(usage=Usage(output=10)))
    assert world.run() is None
    world.ingest(pe.ToolCall(call_id="c", name="Run"))
    assert (world.run(), world.thread.outcome) == ("tokens", "interrupted")


def test_work_that_is_hours_overdue_waits_for_the_user():
    world = World()
    world.end_turn(ending=CUT_SHORT)
    world.now += 5 * 3600
    assert (world.run(), world.thread.turns) == ("overdue", 1)


def test_a_wait_for_a_limit_is_not_time_spent():
    world = World(max_seconds=100)
    world.end_turn(ending=pe.Error(message="No", kind="rate_limit"))
    world.do(cmd.ScheduleContinuation, due=9e5, agent="a")
    world.now = 9e5
    assert world.run() is None
    world.do(cmd.StartTurn, prompt=Prompt(text="Continue."), due=9e5)
    assert world.play("good") == "passed"


def test_the_users_prompt_goes_first_and_costs_no_round():
    world = World()
    world.play("a")
    world.do(cmd.StartTurn, prompt=Prompt(text="Explain"), actor=Actor())
    world.play("a", "a")
    prompts = [e.prompt.text for e in world.events if isinstance(e, ev.TurnStarted)]
    assert prompts == ["Go", "send failure 2", "Explain", "send failure 3"]


trees = st.sampled_from(["a", "b", "good", "good 2", "good 3", "good weak"])


class Loops(RuleBasedStateMachine):
    """Processes choose steps and store them late, amid crashes and the user's commands."""

    @initialize(rounds=st.integers(1, 4), reviewer=st.sampled_from(["", "b"]))
    def begin(self, rounds, reviewer):
        self.world, self.chosen = World(rounds=rounds, reviewer=reviewer, land="merge"), []

    @rule(
        tree=trees,
        ending=st.sampled_from([None, None, None, CUT_SHORT]),
        review=st.sampled_from([APPROVE, CHANGES, CHANGES, "Hm."]),
        stores=st.lists(st.booleans(), min_size=3, max_size=6),
    )
    def work_goes_on(self, tree, ending, review, stores):
        """A step that is not stored is that of a process which has died, or is slow."""
        self.world.review = review
        self.world.end_turn(tree, ending=ending)
        for is_stored in stores:
            self.world.settle()
            if chosen := self.world.choose():
                self.chosen.append(chosen)
                if is_stored:
                    self.world.take(*chosen)

    @rule(tree=trees)
    def slow_processes_catch_up(self, tree):
        self.world.end_turn(tree)
        for chosen in self.chosen:
            self.world.settle()
            self.world.take(*chosen)

    @rule()
    def user_prompts(self):
        self.world.do(cmd.StartTurn, prompt=Prompt(text="User"), actor=Actor())

    @rule(who=st.sampled_from([None, None, None, Actor()]))
    def interrupted(self, who):
        self.world.do(cmd.InterruptTurn, actor=who)
        assert not (who and self.world.thread.looping)

    def teardown(self):
        if not (world := getattr(self, "world", None)):
            return
        for number in range(len(world.thread.queue) + world.goal.rounds + 1):
            world.run()
            world.end_turn(f"good new {number}" if world.review == CHANGES else f"new {number}")
        world.run()
        assert not world.thread.looping

        states = [event.loop for event in world.events if isinstance(event, ev.LoopChanged)]
        assert [bool(loop.end) for loop in states] == [False] * (len(states) - 1) + [True]
        prompts = [e.prompt.text for e in world.events if isinstance(e, ev.TurnStarted)]
        rounds = [int(text.split()[-1]) for text in prompts if text.startswith("send")]
        assert rounds == list(range(2, states[-1].round + 1))
        assert states[-1].round <= world.goal.rounds and len(world.landed) <= 1
        for accepted, present in world.landed:
            assert accepted == present and present in world.passed - {"good weak"}
            assert not world.goal.reviewer or (present, APPROVE) in world.reviews.values()


TestLoops = Loops.TestCase
TestLoops.settings = settings(max_examples=120, stateful_step_count=25)


def test_the_board_has_a_loop_at_work_between_its_turns_and_then_says_why_it_stopped():
    def row():
        summary = summarise(world.thread.model_dump())
        return summary.group(world.now), [text for text, _ in facts(summary, world.now, str)]

    world = World(rounds=2)
    world.play("a")
    world.end_turn("b")
    world.settle()
    assert row() == ("working", ["round 2 of 2"])
    world.run()
    assert row() == ("needs_you", ["gave up after 2 rounds", "check fails"])
