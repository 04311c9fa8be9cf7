"""peon's side of one Claude Code process."""

import asyncio
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import ClassVar
from uuid import uuid4

from peon_tui.domain import provider_events as pe
from peon_tui.domain.agents import AgentProfile, Capabilities, McpServer
from peon_tui.domain.basics import Mode
from peon_tui.domain.messages import Prompt
from peon_tui.domain.requests import Answer, PlanReview
from peon_tui.providers.adapter import AgentError, SessionConfig
from peon_tui.providers.claude import commands, failures, files, shell_folders
from peon_tui.providers.claude.control import ControlChannel
from peon_tui.providers.claude.mcp import McpWatcher
from peon_tui.providers.claude.output import LiveOutput
from peon_tui.providers.claude.profile import CAPABILITIES, profile, require_recent, slash_commands
from peon_tui.providers.claude.requests import ClaudeRequest, read_request
from peon_tui.providers.claude.settings import ClaudeSettings
from peon_tui.providers.claude.translation.translator import ClaudeTranslator
from peon_tui.providers.claude.turns import TurnTracker
from peon_tui.providers.conversation import Frame, ProcessLink
from peon_tui.providers.images import read_images

_WORKTREE_TOOLS = ("EnterWorktree", "ExitWorktree", "Agent(isolation:worktree)")
"""They are withheld: edits in a worktree of the agent's own would escape diff and undo."""


class ClaudeConversation:
    capabilities: ClassVar[Capabilities] = CAPABILITIES

    def __init__(self, link: ProcessLink, config: SessionConfig) -> None:
        self._link, self._session, self._transcript = link, config.session, config.transcript
        self._control = ControlChannel(link.send)
        self._settings = ClaudeSettings(self._control)
        self._translator = ClaudeTranslator(
            config.cwd, config.session.anchor if config.session else ""
        )
        self._turns = TurnTracker()
        self._output = LiveOutput(self._control, link)
        self._mcp = McpWatcher(self._control, link.agent, self._list_servers)
        self._is_fast = False
        self._asked: dict[str, ClaudeRequest] = {}
        self._unsent: set[str] = set()
        self._steers: dict[str, Prompt] = {}
        self._profile: AgentProfile | None = None

    def arguments(self) -> list[str]:
        arguments = [
            "--input-format=stream-json",
            "--output-format=stream-json",
            "--verbose",
            "--include-partial-messages",
            "--thinking-display=summarized",
            "--permission-prompt-tool=stdio",
            f"--disallowedTools={','.join(_WORKTREE_TOOLS)}",
            "--permission-mode=default",
        ]
        if self._transcript:
            # In a rule, an absolute path begins with two slashes.
            arguments.append(f"--allowedTools=Read(/{self._transcript})")
        if session := self._session:
            arguments.append(f"--resume={session.id}")
            if session.fork:
                arguments.append("--fork-session")
            if session.fork and session.anchor:
                arguments.append(f"--resume-session-at={session.anchor}")
        return arguments

    def environment(self) -> dict[str, str]:
        return {"CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS": "1", "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"}

    async def open(self) -> None:
        env, session = {**os.environ, **self._link.agent.env}, self._session
        handshake = await self._control.request(
            "initialize", forwardSubagentText=True, hooks=shell_folders.HOOKS
        )
        require_recent(handshake)
        model = env.get("ANTHROPIC_MODEL", "")
        await self._settings.load(handshake["models"], model, resumed=session is not None)
        if session and not session.fork:
            tasks = await asyncio.to_thread(files.saved_tasks, env, session.id)
            self._translator.messages.todos.restore(tasks)
        settings = self._settings
        self._describe(profile(handshake, settings.default_model, settings.withheld_modes))
        self._is_fast = handshake.get("fast_mode_state", "off") != "off"
        self._link.emit(self._translator.account(handshake.get("account", {})))
        self._link.spawn(self._mcp.refresh())

    def explain_exit(self, stderr: str) -> Exception | None:
        return None if self._profile else failures.start_failure(stderr)

    async def prompt(self, config: SessionConfig, prompt: Prompt) -> None:
        prompt_id = self._expect_prompt()
        try:
            await self._settings.apply(config)
            prompt = await self._allow_fast_mode(prompt)
            await self._send(prompt_id, prompt)
        except AgentError as error:
            if prompt_id in self._unsent:
                self._turns.failure = pe.Error(message=str(error), kind=error.kind)
        finally:
            self._withdraw({prompt_id})

    async def steer(self, prompt: Prompt) -> bool:
        """Send a prompt into the turn, which stays open until the agent has answered it."""
        if not self._turns.is_open or self._turns.interrupted:
            return False
        self._steers[prompt_id := self._expect_prompt()] = prompt
        try:
            return await self._send(prompt_id, prompt)
        finally:
            self._withdraw({prompt_id})

    async def interrupt(self) -> None:
        self._turns.interrupted = True
        self._withdraw(self._unsent)
        if not self._turns.is_open:
            return
        unanswered = list(self._asked)
        with suppress(AgentError):
            await self._control.request("interrupt", cancel_queued=True)
        for request_id in unanswered:
            await self.answer(request_id, Answer(verdict="deny"))
        if self._turns.interrupted:
            self._turns.subagents_stopped()
            self._end_turn_if_done()

    async def answer(self, request_id: str, answer: Answer) -> None:
        if not (asked := self._asked.get(request_id)):
            return
        if isinstance(asked.request, PlanReview) and answer.allowed:
            # This lifts plan mode's guard. The reply sets the mode too, and must go regardless.
            with suppress(AgentError):
                await self._settings.set_mode(answer.mode)
        if self._asked.pop(request_id, None):
            self._control.reply(request_id, asked.respond(answer))
            self._end_turn_if_done()

    async def set_mode(self, mode: Mode) -> None:
        await self._settings.set_mode(mode)

    async def stop_task(self, task_id: str) -> None:
        await self._control.request("stop_task", task_id=task_id)

    def receive(self, frame: Frame) -> None:
        if self._turns.is_woken_by(frame):
            self._wake()
        self._turns.follow(frame)
        try:
            self._handle(frame)
        finally:
            # Even a frame that cannot be read may be the last of its turn.
            self._end_turn_if_done()

    def _handle(self, frame: Frame) -> None:
        match frame:
            case {"type": "control_response", "response": reply}:
                self._control.resolve(reply)
            case {"type": "control_request", "request": {"subtype": "hook_callback"} as hook}:
                self._control.reply(frame["request_id"], {})
                self._translator.messages.folders |= shell_folders.folder_of_call(hook["input"])
            case {"type": "control_request", "request_id": request_id}:
                self._ask(request_id, frame)
            case {"type": "control_cancel_request", "request_id": request_id}:
                if self._asked.pop(request_id, None):
                    self._link.emit(pe.RequestWithdrawn(request_id=request_id))
            case {"subtype": "commands_changed", "commands": commands} if self._profile:
                self._describe(self._profile.but(commands=slash_commands(commands)))
            case {"type": "command_lifecycle", "command_uuid": prompt_id, "state": state}:
                if state in ("started", "completed") and prompt_id in self._steers:
                    self._link.emit(pe.SteerRead(prompt=self._steers.pop(prompt_id)))
            case {"type": "result"}:
                self._is_fast = frame.get("fast_mode_state", "off") != "off"
                if self._profile and self._profile.mcp_servers:
                    self._link.spawn(self._mcp.refresh())
                failure = self._translator.failure(frame)
                self._turns.failure = self._turns.failure or failure
                self._emit(self._translator.translate(frame))
                if self._turns.only_subagents_work:
                    self._link.emit(pe.Activity(text="Waiting for subagents"))
            case _:
                self._emit(self._translator.translate(frame))
                self._output.follow(frame)

    def _ask(self, request_id: str, frame: Frame) -> None:
        messages, asked = self._translator.messages, None
        try:
            request, has_ask_rules = frame["request"], self._settings.has_ask_rules
            asked = read_request(
                request_id, request, messages, files.read_for_preview, has_ask_rules
            )
        finally:
            # The agent waits for ever on a request that gets no reply.
            if asked is None:
                self._control.refuse(request_id, "peon does not support this request.")
        if asked:
            if not self._turns.is_open:
                self._wake()
            self._asked[request_id] = asked
            self._emit(asked.events())

    async def _allow_fast_mode(self, prompt: Prompt) -> Prompt:
        """Opt in to fast mode if the prompt asks for it. Until then Claude Code refuses /fast."""
        if (wanted := commands.fast_mode_wanted(prompt, self._is_fast)) is None:
            return prompt
        await self._control.request("apply_flag_settings", settings={"fastMode": True})
        return prompt.but(text="/fast on" if wanted else "/fast off")

    def _list_servers(self, servers: tuple[McpServer, ...]) -> None:
        if self._profile and servers != self._profile.mcp_servers:
            self._describe(self._profile.but(mcp_servers=servers))

    def _expect_prompt(self) -> str:
        """Hold the turn open for a prompt, from before it is ready to be sent."""
        prompt_id = str(uuid4())
        self._turns.open()
        self._turns.unread.add(prompt_id)
        self._unsent.add(prompt_id)
        return prompt_id

    async def _send(self, prompt_id: str, prompt: Prompt) -> bool:
        """Send a prompt, or return False if an interrupt came first. The agent reads `@` files."""
        sources = [
            {"type": "base64", "media_type": image.media_type, "data": image.data}
            for image in await read_images(prompt)
        ]
        content: list[Frame] = [{"type": "image", "source": source} for source in sources]
        if prompt.text.strip():
            content.append({"type": "text", "text": prompt.text})
        if prompt_id not in self._unsent:
            return False
        self._unsent.remove(prompt_id)
        message = {"role": "user", "content": content}
        self._link.send({"type": "user", "uuid": prompt_id, "message": message})
        return True

    def _withdraw(self, prompt_ids: set[str]) -> None:
        """Give up on those of the prompts that have not been sent."""
        unsent = prompt_ids & self._unsent
        self._unsent -= unsent
        self._turns.unread -= unsent
        self._end_turn_if_done()

    def _wake(self) -> None:
        self._turns.open()
        self._emit([pe.Woke(), *self._translator.session()])

    def _end_turn_if_done(self) -> None:
        if not self._asked and (ending := self._turns.ending()):
            self._output.stop()
            self._steers.clear()
            self._translator.messages.forget_calls()
            self._translator.tasks.forget_subagents()
            self._link.emit(ending)

    def _emit(self, events: Iterable[pe.ProviderEvent]) -> None:
        for event in events:
            self._link.emit(event)

    def _describe(self, described: AgentProfile) -> None:
        self._profile = described
        self._link.describe(described)
