"""given(history).when(command).then(events), for the decider."""

from dataclasses import dataclass

from peon_tui.domain import commands as cmd
from peon_tui.domain.messages import Prompt
from peon_tui.domain.rules.decider import decide
from peon_tui.domain.rules.projector import evolve
from peon_tui.domain.state import Settings, Setup, Thread

HERE = {"thread_id": "t", "at": 1.0}

thread_created = cmd.CreateThread(**HERE, setup=Setup(project="/p", cwd="/p", agent="a"))
turn_started = cmd.StartTurn(**HERE, prompt=Prompt(text="Fix it"))
turn_interrupted = cmd.InterruptTurn(**HERE)


def ingest(event, turn=1):
    return cmd.IngestProviderEvent(**HERE, turn=turn, event=event)


def update(**settings):
    return cmd.UpdateThread(**HERE, settings=Settings(**settings))


def send(text):
    return cmd.StartTurn(**HERE, prompt=Prompt(text=text))


def settle(turn=1):
    return cmd.SettleTurn(**HERE, turn=turn)


@dataclass
class Scenario:
    thread: Thread | None = None
    events: tuple = ()

    def when(self, command):
        thread, events = self.thread, decide(self.thread, command)
        for event in events:
            thread = evolve(thread, event)
        return Scenario(thread, events)

    def then(self, *expected):
        """Each is an event's class, or a pair of that and some of its fields."""
        pairs = [item if isinstance(item, tuple) else (item, {}) for item in expected]
        assert [type(event) for event in self.events] == [kind for kind, _ in pairs]
        for event, (_, fields) in zip(self.events, pairs, strict=True):
            assert {name: getattr(event, name) for name in fields} == fields
        return self


def given(*commands):
    scenario = Scenario()
    for command in commands:
        scenario = scenario.when(command)
    return scenario
