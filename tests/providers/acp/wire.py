"""A conversation whose agent is played by the test, a frame at a time."""

import asyncio
import json
from dataclasses import replace
from pathlib import Path

from peon_tui.domain.messages import Prompt
from peon_tui.providers.acp.conversation import AcpConversation
from peon_tui.providers.adapter import SessionConfig
from peon_tui.providers.conversation import ProcessLink
from peon_tui.providers.presets import Agent
from tests.providers.acp import schema
from tests.providers.claude.heard import Heard

OPTIONS = [
    {"optionId": f"{kind}-id", "name": kind, "kind": kind}
    for kind in ("allow_always", "reject_always", "allow_once", "reject_once")
]


def recording(name):
    """What the real agent sent, from its handshake to the end of one turn."""
    lines = (Path(__file__).parent / f"recordings/{name}.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def wire_for(name, handshake, session):
    return Wire(name.partition("_")[0], {"initialize": handshake, "session/new": session})


async def recorded_profile(name):
    handshake, session, *_ = recording(name)
    return (await wire_for(name, handshake["result"], session["result"]).begin()).profile


class Wire:
    """`results` answers peon's requests by method. A prompt waits for `stop`."""

    def __init__(self, agent="some", results=None, session=None):
        self.sent, self.heard, self.profile = [], Heard(), None
        self.results = {
            "initialize": {"protocolVersion": 1},
            "session/new": {"sessionId": "s"},
            **(results or {}),
        }
        self.config = SessionConfig("thread", agent, "/project", session=session)
        link = ProcessLink(Agent(agent, (agent,)), self._take, self.heard.append, self._described)
        self.conversation = AcpConversation(link, self.config)

    async def begin(self, prompt="Go", **settings):
        await self.conversation.open()
        await self.prompt(prompt, **settings)
        return self

    async def prompt(self, prompt="Go", **settings):
        prompt = Prompt(text=prompt) if isinstance(prompt, str) else prompt
        await self.conversation.prompt(replace(self.config, **settings), prompt)

    def receive(self, **frame):
        self.conversation.receive(frame)

    def update(self, kind, /, **fields):
        update = {"sessionUpdate": kind, **fields}
        self.receive(method="session/update", params={"sessionId": "s", "update": update})

    def say(self, text, **fields):
        self.update("agent_message_chunk", content={"type": "text", "text": text}, **fields)

    def ask(self, id, options=OPTIONS, **call):
        params = {"toolCall": {"toolCallId": f"call-{id}", **call}, "options": options}
        self.receive(id=id, method="session/request_permission", params=params)

    def stop(self, reason="end_turn", error=None, **result):
        prompt = [frame for frame in self.sent if frame.get("method") == "session/prompt"][-1]
        self.receive(id=prompt["id"], error=error, result={"stopReason": reason, **result})

    def params(self, method):
        return [frame["params"] for frame in self.sent if frame.get("method") == method]

    @property
    def replies(self):
        return {frame["id"]: frame["result"] for frame in self.sent if "result" in frame}

    def _take(self, frame):
        schema.check(frame)
        self.sent.append(frame)
        if "method" in frame and "id" in frame and frame["method"] != "session/prompt":
            result = self.results.get(frame["method"], {})
            reply = {"id": frame["id"], "error" if "code" in result else "result": result}
            asyncio.get_running_loop().call_soon(self.conversation.receive, reply)

    def _described(self, profile):
        self.profile = profile
