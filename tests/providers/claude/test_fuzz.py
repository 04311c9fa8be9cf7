"""Whatever is done to an agent's frames, every turn ends once and no request is left waiting.

To search for longer, with new seeds:

    .venv/bin/python -m tests.providers.claude.test_fuzz SECONDS
"""

import asyncio
import copy
import random
import sys
import time
from contextlib import suppress

import pytest

from peon_tui.domain import provider_events as pe
from peon_tui.domain.messages import Prompt
from peon_tui.domain.requests import Answer
from tests.providers.claude.player import IDLE, RECORDINGS, playing, recording

SCENES = [recording(path.stem) for path in sorted(RECORDINGS.glob("*.jsonl"))]
FRAMES = [step for scene in SCENES for step in scene if "peon" not in step]
ODDITIES = [None, True, -1, 1.5, "", "novelty", "\x1b[2J", [], [None], [{}], {}, {"type": []}]
ACTIONS = [{"peon": name} for name in ("prompt", "steer", "interrupt", "answer")]


def damaged(value, chance):
    """A copy with one part, at any depth, replaced or removed."""
    if not (value and isinstance(value, dict | list)) or chance.random() < 0.2:
        return chance.choice(ODDITIES)
    value = copy.copy(value)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if chance.random() < 0.25:
        del value[key]
    else:
        value[key] = damaged(value[key], chance)
    return value


def mutated(chance):
    steps, rate = [], chance.choice([0.02, 0.2, 0.8])
    for step in chance.choice(SCENES):
        if "peon" in step or chance.random() > rate:
            steps.append(step)
            continue
        broken, extra = damaged(step, chance), chance.choice(chance.choice([FRAMES, ACTIONS]))
        steps += chance.choice([[], [step, step], [extra, step], [broken], [broken]])
    return [step for step in steps if isinstance(step, dict)]


class Engine:
    """Calls the conversation when peon would, and checks the order of what it hears."""

    def __init__(self, player):
        self.player, self.conversation = player, player.conversation
        self.in_turn = False
        self.waiting = {}
        self.unsettled = set()

    async def take(self, step):
        match step.get("peon"):
            case "prompt" if not self.in_turn:
                self.in_turn = True
                await self.player.play(step)
            case "steer":
                assert self.in_turn or not await self.conversation.steer(Prompt(text="Late"))
                if self.in_turn:
                    await self.conversation.steer(Prompt(text="Also"))
            case "interrupt" if self.in_turn:
                await self.conversation.interrupt()
            case "answer":
                for request_id, request in list(self.waiting.items()):
                    replies = (("Yes",),) * len(getattr(request, "questions", ()))
                    await self.conversation.answer(
                        request_id, Answer(verdict="allow", replies=replies)
                    )
            case None:
                await self.receive(step)
        self.listen()

    async def receive(self, frame):
        if isinstance(request_id := frame.get("request_id"), str):
            if frame.get("type") == "control_request":
                self.unsettled.add(request_id)
            elif frame.get("type") == "control_cancel_request":
                self.unsettled.discard(request_id)
        with suppress(Exception):  # as the process does, which logs the frame as skipped
            self.player.receive(frame)

    def listen(self):
        for event in self.player.heard:
            match event:
                case pe.Woke():
                    assert not self.in_turn, "woken during a turn"
                    self.in_turn = True
                case pe.TurnComplete() | pe.Error():
                    assert self.in_turn, "a turn ended twice"
                    self.in_turn = False
                case pe.AwaitingApproval(request=request):
                    assert self.in_turn, "a request outside a turn"
                    self.waiting[request.id] = request
            event.model_validate_json(event.model_dump_json(warnings="error"))
        self.player.heard.clear()
        for response in self.player.responses:
            if isinstance(response["request_id"], str) and not response.get("counted"):
                self.unsettled.discard(response["request_id"])
                response["counted"] = True


async def check(seed):
    async with asyncio.timeout(30), playing() as player:
        engine = Engine(player)
        for step in mutated(random.Random(seed)):
            await engine.take(step)

        # The user answers what is shown, and the agent finishes its prompts and comes to rest.
        await engine.take({"peon": "answer"})
        for prompt in player.prompts:
            done = {"type": "command_lifecycle", "command_uuid": prompt["uuid"]}
            await engine.take({**done, "state": "completed"})
        await engine.take(IDLE)

        assert not engine.in_turn, "a turn never ended"
        assert not engine.unsettled, "the agent still waits for a reply"


@pytest.mark.parametrize("first_seed", range(0, 400, 100))
async def test_damaged_frames_never_hang_a_turn_or_end_it_twice(first_seed):
    for seed in range(first_seed, first_seed + 100):
        await check(seed)


async def fuzz(seconds):
    deadline, runs = time.monotonic() + seconds, 0
    while time.monotonic() < deadline:
        seed, runs = random.getrandbits(48), runs + 1
        try:
            await check(seed)
        except Exception as error:
            raise SystemExit(f"Seed {seed} fails: {error!r}") from error
    print(f"{runs} runs passed.")


if __name__ == "__main__":
    asyncio.run(fuzz(float(sys.argv[1])))
