"""Writes a store of the current format, with every kind of event, and what it reads as.

    python -m tests.store.make_fixture

Run it when a new format is released. That freezes the format: its fixture never changes.
"""

import asyncio
import gzip
import json
import tempfile
from pathlib import Path
from typing import get_args

from peon_tui.domain import commands as cmd
from peon_tui.domain import provider_events as pe
from peon_tui.domain.agents import Todo
from peon_tui.domain.events import Event
from peon_tui.domain.messages import FileDiff, Prompt
from peon_tui.domain.race import Race, StartingFiles
from peon_tui.domain.requests import Answer, Approval, Choice, PlanReview, Question, Questions
from peon_tui.domain.state import Settings, Setup, Worktree
from peon_tui.domain.turn_batches import TurnBatch
from peon_tui.domain.turns import Context, FileChange, Usage
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.store import schema
from peon_tui.store.database import FILE_NAME
from peon_tui.store.store import Store

FORMATS = Path(__file__).with_name("formats")
NOTES = [("/srv/shop", "trust"), ("", "example")]
TREE = Worktree(path="/srv/trees/fix", branch="peon/fix", base="main", origin="/srv/shop")
SETUP = Setup(project="/srv/shop", cwd="/srv/shop", agent="claude", model="large")


async def contents(store):
    """All that a store holds, as JSON."""
    threads = [*await store.threads(), *await store.threads(archived=True)]

    def plain(values):
        return [value.model_dump(mode="json") for value in values]

    return {
        "threads": {thread.id: thread.model_dump(mode="json") for thread in threads},
        "entries": {thread.id: plain(await store.entries(thread.id)) for thread in threads},
        "events": {thread.id: plain(await store.events(thread.id)) for thread in threads},
        "usage": plain(row.usage for row in await store.usage()),
        "notes": [await store.recall(*note) for note in NOTES],
    }


def from_agent(thread_id, turn, *events):
    return [cmd.IngestProviderEvent(thread_id=thread_id, turn=turn, event=e) for e in events]


def eventful_thread():
    here, steer = {"thread_id": "eventful"}, Prompt(text="And the docs")
    edit = pe.ToolCall(call_id="e", name="Edit", kind="edit", text="a.py", paths=["/srv/shop/a.py"])
    diff = FileDiff(path="/srv/shop/a.py", patch="@@ -1 +1 @@\n-old\n+new\n")
    usage = Usage(input=9, cached=4, output=2, cost=0.5)
    return [
        cmd.CreateThread(**here, setup=SETUP, prompt=Prompt(text="Fix café [b] 日本\r\n")),
        cmd.MoveThread(**here, cwd=TREE.path, worktree=TREE),
        *from_agent(
            "eventful",
            1,
            pe.SessionReached(session_id="s1", anchor="a1"),
            pe.Activity(text="Retrying"),
            pe.ThinkingDelta(text="Hm"),
            pe.TextDelta(text="One \x1b[2J"),
            pe.TextDelta(text="two"),
            pe.MessageBreak(),
            pe.ToolCall(call_id="t", name="Agent", kind="agent"),
            pe.TextDelta(text="From a subagent", parent="t"),
            pe.ToolOutput(call_id="t", text="Live"),
            edit,
            edit.but(diffs=(diff,)),
            pe.AwaitingApproval(request=Approval(id="r1", call=edit)),
            pe.AwaitingApproval(request=PlanReview(id="r2")),
            pe.RequestWithdrawn(request_id="r2"),
        ),
        cmd.AnswerRequest(**here, request_id="r1", answer=Answer(verdict="always")),
        cmd.SteerTurn(**here, prompt=steer),
        cmd.ConfirmSteer(**here, prompt_id=steer.id),
        *from_agent(
            "eventful",
            1,
            pe.SteerRead(prompt=steer),
            pe.ToolResult(call_id="e", text="Edited", exit_code=0),
            pe.TodosChanged(todos=[Todo(text="Test it")]),
            pe.UsageReported(usage=usage, context=Context(used=15, size=100)),
            pe.TurnComplete(),
        ),
        cmd.RecordChanges(**here, turn=1, changes=[FileChange(path="a.py", added=1, removed=1)]),
        cmd.SettleTurn(**here, turn=1),
        cmd.StartTurn(**here, prompt=Prompt(text="Again")),
        *from_agent("eventful", 2, pe.Error(message="Slow down", kind="rate_limit", retry_at=5)),
        cmd.SettleTurn(**here, turn=2),
        cmd.ForgetSession(**here, agent="claude"),
        cmd.UpdateThread(**here, settings=Settings(title="Named", archived=True)),
    ]


def other_threads(batch):
    race = Race(racers=["racer"], title="Go", files=StartingFiles(tree="t", head="h"), check="true")
    question = Question(text="Which?", choices=[Choice(label="This")])
    return [
        cmd.CopyTurns(thread_id="fork", batch=batch, setup=SETUP),
        cmd.StartTurn(thread_id="fork", prompt=Prompt(text="A wrong turn")),
        cmd.InterruptTurn(thread_id="fork"),
        cmd.SettleTurn(thread_id="fork", turn=3),
        cmd.RewindThread(thread_id="fork", size=len(batch.entries), sessions={}),
        cmd.CreateThread(thread_id="racer", setup=SETUP.but(race=race), prompt=Prompt(text="Go")),
        cmd.MoveThread(thread_id="racer", cwd=TREE.path, worktree=TREE),
        *from_agent("racer", 1, pe.SessionReached(session_id="s2"), pe.TurnComplete()),
        cmd.CreateThread(thread_id="running", setup=SETUP, prompt=Prompt(text="Left running")),
        cmd.StartTurn(thread_id="running", prompt=Prompt(text="Queued")),
        *from_agent("running", 1, pe.TextDelta(text="Not "), pe.TextDelta(text="merged")),
        *from_agent("running", 1, pe.AwaitingApproval(request=Questions(questions=[question]))),
        cmd.CreateThread(thread_id="paused", setup=SETUP, prompt=Prompt(text="First")),
        cmd.StartTurn(thread_id="paused", prompt=Prompt(text="Second")),
        *from_agent("paused", 1, pe.TurnComplete()),
        cmd.InterruptTurn(thread_id="paused"),
        cmd.SettleTurn(thread_id="paused", turn=1),
        cmd.CreateThread(thread_id="deleted", setup=SETUP),
        cmd.DeleteThread(thread_id="deleted"),
    ]


async def fill(folder):
    async with Store.open(folder) as store, (engine := OrchestrationEngine(store)).running():
        events = [e for command in eventful_thread() for e in await engine.dispatch(command)]
        batch = TurnBatch(entries=await store.entries("eventful"), sessions={})
        events += [e for command in other_threads(batch) for e in await engine.dispatch(command)]
        missing = set(get_args(get_args(Event)[0])) - set(map(type, events))
        assert not missing, f"The fixture lacks {missing}"
        for scope, key in NOTES:
            await store.remember(scope, key, {"kept": key})
        return await contents(store)


def main():
    name = FORMATS / str(len(schema.MIGRATIONS))
    with tempfile.TemporaryDirectory() as folder:
        expected = asyncio.run(fill(Path(folder)))
        with name.with_suffix(".db.gz").open("xb") as file:
            file.write(gzip.compress(Path(folder, FILE_NAME).read_bytes()))
    name.with_suffix(".json.gz").write_bytes(gzip.compress(json.dumps(expected).encode()))


if __name__ == "__main__":
    main()
