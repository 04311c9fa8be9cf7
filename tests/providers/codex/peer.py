"""A stand-in for Codex's process, which answers requests and says what a test tells it to."""

import asyncio
import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from peon_tui.domain.messages import Prompt
from peon_tui.providers.adapter import SessionConfig
from peon_tui.providers.codex.conversation import CodexConversation
from peon_tui.providers.conversation import ProcessLink
from peon_tui.providers.presets import Agent
from tests.providers.claude.heard import Heard

RECORDINGS = Path(__file__).with_name("recordings")
CONFIG = SessionConfig("thread", "codex", "/project")


def recording(name):
    """Made by tests/agents/test_codex.py from the real binary."""
    return [json.loads(line) for line in (RECORDINGS / f"{name}.jsonl").read_text().splitlines()]


def said(method, thread="session", **params):
    return {"method": method, "params": {"threadId": thread, **params}}


def started(turn="turn", thread="session", **fields):
    return said("turn/started", thread, turn={"id": turn, **fields})


def completed(turn="turn", thread="session", status="completed", **fields):
    return said("turn/completed", thread, turn={"id": turn, "status": status, **fields})


class Peer:
    def __init__(self):
        self.heard, self.sent, self.profiles, self.tasks = Heard(), [], [], []
        self.replies = {
            "initialize": {"result": {"userAgent": "peon/0.177.4 (Linux)"}},
            "thread/start": {"result": {"thread": {"id": "session"}, "model": "usual"}},
        }
        agent = Agent("codex", ("codex",))
        link = ProcessLink(agent, self._send, self.heard.append, self.profiles.append, self._spawn)
        self.conversation = CodexConversation(link, CONFIG)

    async def prompt(self, text="Go", **settings):
        self._spawn(self.conversation.prompt(replace(CONFIG, **settings), Prompt(text=text)))
        await self.settle()

    async def say(self, *frames, damaged=False):
        for frame in frames:
            # The process skips a line that raises.
            with suppress(*[Exception] * damaged):
                self.conversation.receive(frame)
            await self.settle()

    async def settle(self):
        """Nothing here waits for time to pass, so peon is done once it has stopped sending."""
        count = None
        while count != len(self.sent):
            count = len(self.sent)
            for _ in range(5):
                await asyncio.sleep(0)

    def requested(self, method):
        return [frame["params"] for frame in self.sent if frame.get("method") == method]

    def reply_to(self, request_id):
        [reply] = [f for f in self.sent if "method" not in f and f["id"] == request_id]
        return reply

    def _send(self, frame):
        self.sent.append(frame)
        if "method" in frame and "id" in frame:
            reply = {"id": frame["id"], **self.replies.get(frame["method"], {"result": {}})}
            asyncio.get_running_loop().call_soon(self.conversation.receive, reply)

    def _spawn(self, work):
        self.tasks.append(asyncio.Task(work))
