"""Agents for the tests of loops, and a peon that is killed at one stage of the whole chain."""

import asyncio
import os
import signal
import sys
import time
from dataclasses import replace
from pathlib import Path

from peon_tui.config import Paths, load_config
from peon_tui.domain import provider_events as pe
from peon_tui.domain.loops import LoopGoal
from peon_tui.domain.messages import Prompt
from peon_tui.domain.rules import on_limit
from peon_tui.domain.state import Setup
from peon_tui.wiring.local_api import open_local_api
from tests.fakes import FakeAdapter

CHECK = "grep -q good work.txt"
APPROVE, CHANGES = "Fine.\nVERDICT: APPROVE", "work.txt:1 is too short.\nVERDICT: CHANGES"
HANG = object()


class PlannedAgents(FakeAdapter):
    """Each turn makes its agent's next move: files to write, a reply, an event, or a list."""

    def __init__(self):
        super().__init__()
        self.moves = {"scripted": [], "other": []}

    def prompts(self, agent="scripted"):
        return [c.prompt.text for [c] in self.made("start_session") if c.agent == agent]

    def next_move(self, config):
        return self.moves[config.agent].pop(0)

    async def start_session(self, config):
        move = self.next_move(config)
        if move is HANG:
            async for event in super().start_session(config):
                yield event
            return
        self.record("start_session", config)
        for part in move if isinstance(move, list) else [move]:
            if isinstance(part, dict):
                for name, text in part.items():
                    Path(config.cwd, name).write_text(text)
            else:
                yield pe.TextDelta(text=part) if isinstance(part, str) else part


class ChainAgents(PlannedAgents):
    """Fails the check, meets a limit, passes, is sent a finding, and mends it, in any process."""

    def next_move(self, config):
        text, limited = config.prompt.text, Path.home() / "limited"
        if config.agent == "other":
            return APPROVE if "+good, and longer" in text else CHANGES
        if text.endswith("say why others do not."):
            return {"work.txt": "good, and longer\n"}
        if not text.endswith("without weakening the check."):
            return {"work.txt": "bad\n"}
        if limited.exists():
            return {"work.txt": "good\n"}
        limited.touch()
        return limit()


def limit():
    return pe.Error(message="Used up.", kind="rate_limit", retry_at=time.time() + 0.1)


def configured(notices, **settings):
    """The user's settings, with a second agent and a notify command that appends to a file."""
    config = load_config(Paths.of_user())
    agents = {**config.agents, "other": config.agents["scripted"]}
    return replace(config, agents=agents, notify=("sh", "-c", f"cat >> {notices}"), **settings)


def _at(round, stage):
    return lambda t: t.loop and (t.loop.round, t.loop.stage) == (round, stage)


STAGES = {
    "first turn": lambda t: t.turn,
    "check": lambda t: t.checking,
    "limit": lambda t: t.continue_at,
    "review": lambda t: t.reviews,
    "mend": _at(3, "working"),
    "merge check": lambda t: t.checking and t.check.merge and t.check.tree,
    "merged": lambda t: t.landing == "merged",
    "ended": lambda t: t.loop_end,
}
GOAL = LoopGoal(reviewer="other", land="merge")


async def _run_until_killed(project, notices, stage):
    def hear(commit):
        if commit.thread and STAGES[stage](commit.thread):
            os.kill(os.getpid(), signal.SIGKILL)

    on_limit.PAUSES, on_limit.MARGIN_SECONDS = (0,), 0
    async with open_local_api(configured(notices, on_limit="wait"), ChainAgents().build) as core:
        core.engine.subscribe(hear)
        setup = Setup(project=project, cwd=project, agent="scripted")
        await core.loops.start("0123456789ab", GOAL, Prompt(text="Make it good"), setup)
        await core.turns.wait("0123456789ab")


if __name__ == "__main__":
    asyncio.run(_run_until_killed(*sys.argv[1:]))
