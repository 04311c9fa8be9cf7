"""Plays recordings to a conversation, and answers its control requests as the agent would."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from peon_tui.domain.messages import Prompt
from peon_tui.domain.requests import Answer
from peon_tui.providers.adapter import SessionConfig
from peon_tui.providers.claude.conversation import ClaudeConversation
from peon_tui.providers.conversation import ProcessLink
from peon_tui.providers.presets import Agent
from tests.providers.claude.heard import Heard

RECORDINGS = Path(__file__).with_name("recordings")
CONFIG = SessionConfig("thread", "claude", "/project")
RESULT = {"type": "result", "is_error": False}
IDLE = {"type": "system", "subtype": "session_state_changed", "state": "idle"}
REPLIES = {
    "initialize": {
        "claude_code_version": "2.1.358",
        "commands": [{"name": "compact", "argumentHint": "[focus]"}, {"name": "__internal"}],
        "models": [
            {"value": "default", "resolvedModel": "claude-opus"},
            {"value": "opus", "resolvedModel": "claude-opus", "supportedEffortLevels": ["low"]},
        ],
        "account": {"tokenSource": "none", "apiKeySource": "ANTHROPIC_API_KEY"},
    },
    "get_settings": {"effective": {}, "applied": {"model": "claude-opus"}},
}


def recording(name):
    return list(map(json.loads, (RECORDINGS / f"{name}.jsonl").read_text().splitlines()))


class Player:
    """A reply that is a string refuses the request, and one that is None never comes."""

    def __init__(self, config, replies):
        self.config, self.replies = config, REPLIES | replies
        self.heard, self.sent, self.profiles, self.tasks = Heard(), [], [], []
        agent = Agent("claude", ("claude",))
        link = ProcessLink(agent, self._send, self.heard.append, self.profiles.append, self.spawn)
        self.conversation = ClaudeConversation(link, config)

    @property
    def prompts(self):
        return [frame for frame in self.sent if frame["type"] == "user"]

    @property
    def responses(self):
        return [frame["response"] for frame in self.sent if frame["type"] == "control_response"]

    def spawn(self, work):
        self.tasks.append(asyncio.Task(work))

    async def play(self, *steps):
        for step in steps:
            match step:
                case {"peon": "prompt"}:
                    await self.conversation.prompt(self.config, Prompt(text="Hello"))
                case {"peon": "steer"}:
                    assert await self.conversation.steer(Prompt(text="Also"))
                case {"peon": "interrupt"}:
                    self.spawn(self.conversation.interrupt())
                    await asyncio.sleep(0)
                case {"peon": "answer"}:
                    await self.conversation.answer(step["id"], Answer(**step["answer"]))
                case _:
                    self.receive(step)
        return self.heard

    def receive(self, frame):
        text = json.dumps(frame)
        for number, prompt in enumerate(self.prompts):
            text = text.replace(f'"prompt-{number}"', json.dumps(prompt["uuid"]))
        self.conversation.receive(json.loads(text))

    def _send(self, frame):
        self.sent.append(frame)
        if frame["type"] != "control_request":
            return
        match self.replies.get(frame["request"]["subtype"], {}):
            case dict(response):
                reply = {"subtype": "success", "response": response}
            case str(error):
                reply = {"subtype": "error", "error": error}
            case None:
                return
        reply = {
            "type": "control_response",
            "response": {**reply, "request_id": frame["request_id"]},
        }
        asyncio.get_running_loop().call_soon(self.conversation.receive, reply)


@asynccontextmanager
async def playing(config=CONFIG, **replies):
    player = Player(config, replies)
    await player.conversation.open()
    player.heard.clear()  # of the report of the plan, which belongs to no turn
    try:
        yield player
    finally:
        for task in player.tasks:
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task


async def played(name):
    async with playing() as player:
        await player.play(*recording(name))
        return player
