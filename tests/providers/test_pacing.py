"""When an agent's output is read and passed on. The tests end each frame themselves."""

import asyncio

import pytest

from peon_tui.domain.provider_events import TextDelta, ThinkingDelta, ToolOutput, TurnComplete
from peon_tui.providers.pacing import MAX_WAITING_EVENTS, TRICKLE_BYTES, PacedEvents


class Pipe:
    def __init__(self):
        self.paused, self.woken, self.timers = False, False, []
        self.events = PacedEvents(self, lambda: setattr(self, "woken", True))

    def pause(self):
        self.paused = True

    def resume(self):
        self.paused = False

    def call_at(self, _when, callback):
        self.timers.append(callback)
        return object()

    def read(self, *events, size=100):
        assert not self.paused
        for event in events:
            self.events.put(event)
        self.events.count_read(size)
        return self.passed_on()

    def end_frame(self):
        self.timers.pop()()
        return self.passed_on()

    def passed_on(self):
        woken, self.woken = self.woken, False
        return list(iter(self.events.take, None)) if woken else []

    def trickle(self):
        assert self.read(say("a")) == [say("a")]
        for _ in range(2):
            assert self.read(say("b")) == self.read(say("c")) == []
            assert self.end_frame() == [say("bc")]


def say(text):
    return TextDelta(text=text)


@pytest.fixture
def pipe(monkeypatch):
    pipe = Pipe()
    pipe.time = float
    monkeypatch.setattr(asyncio, "get_running_loop", lambda: pipe)
    return pipe


def test_a_trickle_is_read_once_a_frame_and_passed_on_as_it_is_read(pipe):
    pipe.trickle()

    for _ in range(3):
        assert pipe.paused
        assert pipe.end_frame() == []
        assert pipe.read(say("d"), say("e")) == [say("de")]


@pytest.mark.parametrize(
    ("event", "size"), [(TurnComplete(), 100), (say("much"), TRICKLE_BYTES + 1)]
)
def test_a_flood_or_any_other_event_ends_the_pauses(pipe, event, size):
    pipe.trickle()
    pipe.end_frame()

    assert pipe.read(say("d"), event, size=size)
    assert not pipe.paused


def test_an_agent_that_is_being_ended_is_never_held_up(pipe):
    pipe.trickle()
    pipe.events.close()

    assert not pipe.paused


def test_reading_stops_while_too_much_waits(pipe):
    for _ in range(MAX_WAITING_EVENTS + 1):
        pipe.events.put(TurnComplete())
    pipe.events.count_read(100)
    assert pipe.paused

    pipe.passed_on()
    assert not pipe.paused


def test_only_deltas_of_one_text_are_joined(pipe):
    others = [
        TextDelta(text="c", parent="agent"),
        ThinkingDelta(text="d", parent="agent"),
        ToolOutput(call_id="1", text="e"),
        ToolOutput(call_id="2", text="f"),
    ]

    assert pipe.read(say("a"), say("b"), *others) == [say("ab"), *others]
