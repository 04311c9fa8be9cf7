"""The real Codex behind peon's adapter, with a record of the frames that pass between them."""

import json
import subprocess
from dataclasses import replace

import jsonschema

from peon_tui.domain import provider_events as pe
from peon_tui.domain.messages import Prompt
from peon_tui.domain.requests import Answer
from peon_tui.domain.turns import AgentSession
from peon_tui.providers.adapter import SessionConfig
from peon_tui.providers.codex.conversation import CodexConversation
from peon_tui.providers.presets import Agent
from peon_tui.providers.process_adapter import ProcessAdapter
from tests.providers.claude.heard import Heard

THREAD = "thread"
ALLOW, DENY = Answer(verdict="allow"), Answer(verdict="deny")

RESPONSES = {
    "item/commandExecution/requestApproval": "CommandExecutionRequestApprovalResponse",
    "item/fileChange/requestApproval": "FileChangeRequestApprovalResponse",
    "item/permissions/requestApproval": "PermissionsRequestApprovalResponse",
    "item/tool/requestUserInput": "ToolRequestUserInputResponse",
    "mcpServer/elicitation/request": "McpServerElicitationRequestResponse",
}


class Schema:
    """The protocol as the binary describes it, except that unknown parameters are errors."""

    def __init__(self, sandbox):
        self._folder = sandbox.root / "schema"
        generate = ["generate-json-schema", "--experimental", "--out", str(self._folder)]
        subprocess.run([*sandbox.command("codex"), *generate], env=sandbox.env, check=True)
        self._validators = {}

    def check(self, traffic):
        asked = {}
        for sender, frame in traffic:
            if sender == "codex":
                if "id" in frame and "method" in frame:
                    asked[frame["id"]] = frame["method"]
            elif "method" in frame:
                self._validate("ClientRequest" if "id" in frame else "ClientNotification", frame)
            elif "error" in frame:
                self._validate("JSONRPCError", frame)
            else:
                self._validate(RESPONSES[asked[frame["id"]]], frame["result"])

    def _validate(self, name, value):
        if name not in self._validators:
            schema = json.loads((self._folder / f"{name}.json").read_text())
            for definition in schema.get("definitions", {}).values():
                if "properties" in definition and not {"oneOf", "anyOf"} & definition.keys():
                    definition["additionalProperties"] = False
            self._validators[name] = jsonschema.Draft7Validator(schema)
        self._validators[name].validate(value)


class Codex:
    """One thread. It needs the sandbox's environment in place of this process's."""

    def __init__(self, sandbox):
        self.traffic = traffic = []
        self.reports, self.profile, self.session = [], None, None
        self.cwd = sandbox.project

        driver = self

        class Recorded(CodexConversation):
            def __init__(self, link, config):
                def send(frame):
                    traffic.append(("peon", frame))
                    link.send(frame)

                super().__init__(replace(link, send=send), config)
                driver._rpc = self._rpc

            def receive(self, frame):
                traffic.append(("codex", frame))
                super().receive(frame)

        agent = Agent("codex", (str(sandbox.bin / "codex"),), "codex")
        self.adapter = ProcessAdapter(agent, Recorded, self)

    def reported(self, thread_id, report):
        self.reports.append(report)

    def described(self, config, profile):
        self.profile = profile

    def config(self, **settings):
        return SessionConfig(THREAD, "codex", str(self.cwd), session=self.session, **settings)

    async def stream(self, prompt, **settings):
        prompt = Prompt(text=prompt) if isinstance(prompt, str) else prompt
        async for event in self.adapter.start_session(self.config(prompt=prompt, **settings)):
            if isinstance(event, pe.SessionReached):
                self.session = AgentSession(id=event.session_id, anchor=event.anchor)
            yield event

    async def turn(self, prompt, *answers, **settings):
        """All the events of a turn. Requests get the answers in order, and then are allowed."""
        events, answers = Heard(), iter(answers)
        async for event in self.stream(prompt, **settings):
            events.append(event)
            if isinstance(event, pe.AwaitingApproval):
                await self.answer(event.request, next(answers, ALLOW))
        return events

    async def answer(self, request, answer):
        await self.adapter.answer(THREAD, request.id, answer)

    async def request(self, method, **params):
        """For what only Codex's own app does."""
        return await self._rpc.request(method, params)

    async def rewind(self):
        session = self.session
        await self.request("thread/revert", threadId=session.id, beforeTurnId=session.anchor)

    async def interrupt(self):
        await self.adapter.interrupt(THREAD)

    async def close(self):
        await self.adapter.close(THREAD)
