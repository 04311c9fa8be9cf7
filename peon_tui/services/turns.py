"""Checks what a front end sends to a thread, and follows the turns that come of it."""

from __future__ import annotations

import math
from collections.abc import AsyncGenerator
from typing import TYPE_CHECKING

from peon_tui.api.commit_feed import commits_of
from peon_tui.api.turns import TurnsApi
from peon_tui.domain import commands as cmd
from peon_tui.domain import events as ev
from peon_tui.domain.basics import PeonError
from peon_tui.domain.messages import Prompt
from peon_tui.domain.requests import Answer
from peon_tui.domain.rules.projector import title_from
from peon_tui.domain.rules.prompt_events import events_of_prompt
from peon_tui.domain.state import Setup, Thread
from peon_tui.domain.templates import invocation_in
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.secret_replies import SecretReplies, asks_for_secret
from peon_tui.services.arguments import absolute, files_among, valid_id
from peon_tui.services.dispatcher import Dispatcher

if TYPE_CHECKING:
    from peon_tui.orchestration.projects import Projects
    from peon_tui.orchestration.reactors.agent_pool import AgentPool
    from peon_tui.services.due_work import DueWork
    from peon_tui.services.prompt_sender import PromptSender
    from peon_tui.services.rules import RuleService
    from peon_tui.services.templates import TemplateService


class TurnService(TurnsApi):
    def __init__(
        self,
        engine: OrchestrationEngine,
        dispatcher: Dispatcher,
        sender: PromptSender,
        projects: Projects,
        pool: AgentPool,
        due_work: DueWork,
        rules: RuleService,
        secrets: SecretReplies,
        templates: TemplateService,
    ) -> None:
        self._engine, self._dispatcher, self._sender = engine, dispatcher, sender
        self._projects, self._pool, self._due_work = projects, pool, due_work
        self._rules = rules
        self._secrets, self._templates = secrets, templates

    async def start(self, thread_id: str, setup: Setup, prompt: Prompt) -> None:
        await self._create(thread_id, setup, prompt)

    async def send(self, thread_id: str, prompt: Prompt, *, steer: bool = False) -> None:
        await self._send(thread_id, prompt, steer=steer)

    async def run(
        self, thread_id: str, prompt: Prompt, setup: Setup | None = None
    ) -> AsyncGenerator[ev.Event, None]:
        with commits_of(self._engine, thread_id) as commits:
            if not await (
                self._create(thread_id, setup, prompt) if setup else self._send(thread_id, prompt)
            ):
                raise PeonError("That prompt has been sent already.")
            async for event in events_of_prompt(prompt, commits.next):
                yield event

    async def wait(self, thread_id: str) -> Thread | None:
        with commits_of(self._engine, thread_id) as commits:
            thread = await self._engine.thread(thread_id)
            while thread and thread.at_work:
                thread = (await commits.next()).thread
            return thread

    async def answer(self, thread_id: str, request_id: str, answer: Answer) -> None:
        waiting = (await self._dispatcher.thread(thread_id)).requests
        if answer.allowed and any(r.id == request_id and asks_for_secret(r) for r in waiting):
            answer = self._secrets.send(thread_id, answer)
        await self._dispatcher.dispatch(
            cmd.AnswerRequest(thread_id=thread_id, request_id=request_id, answer=answer)
        )
        if answer.for_project:
            await self._rules.answer_waiting((await self._dispatcher.thread(thread_id)).project)

    async def interrupt(self, thread_id: str, turn: int | None = None) -> None:
        await self._dispatcher.dispatch(cmd.InterruptTurn(thread_id=thread_id, turn=turn))

    async def stop(self, thread_id: str) -> None:
        if (thread := await self._dispatcher.thread(thread_id)).looping:
            await self.interrupt(thread_id)
        elif thread.continue_at:
            await self.continue_at(thread_id, None)
        await self._dispatcher.stop(thread_id)
        # Closing a turn that met a limit may have scheduled one.
        if (after := await self._engine.thread(thread_id)) and after.continue_at:
            await self.continue_at(thread_id, None)

    async def unqueue(self, thread_id: str, prompt_id: str) -> None:
        await self._dispatcher.dispatch(cmd.UnqueuePrompt(thread_id=thread_id, prompt_id=prompt_id))

    async def resume_queue(self, thread_id: str) -> None:
        await self._sender.resume_queue(thread_id)

    async def continuation(self, thread_id: str) -> Prompt:
        return await self._sender.continuation(thread_id)

    async def continue_now(self, thread_id: str) -> None:
        await self._projects.trusted_config((await self._dispatcher.thread(thread_id)).project)
        await self._sender.continue_turn(thread_id)

    async def continue_at(self, thread_id: str, due: float | None) -> None:
        if due is not None:
            if not 0 < due < math.inf:
                raise PeonError(f"{due} is not a time.")
            self._due_work.start()
        await self._dispatcher.dispatch(cmd.ScheduleContinuation(thread_id=thread_id, due=due))

    async def _create(self, thread_id: str, setup: Setup, prompt: Prompt) -> bool:
        return bool(await self._dispatcher.dispatch(await self.creation(thread_id, setup, prompt)))

    async def creation(self, thread_id: str, setup: Setup, prompt: Prompt) -> cmd.CreateThread:
        """Check a new thread's setup and prompt, and make the command that creates it."""
        await self._projects.require_root(setup.project, absolute(setup.cwd))
        if setup.race or setup.reviews or setup.for_loop:
            raise PeonError("A race or a second opinion starts its own threads.")
        self._pool.require_known(setup.agent)
        typed, prompt = prompt.text, await self.checked(valid_id(thread_id), setup, prompt)
        if prompt.text != typed and not setup.title:
            title, (_, arguments) = title_from(prompt.text), invocation_in(typed) or ("", "")
            if arguments not in title:  # or all of a template's threads would have one title
                title = title_from(f"{arguments}: {title}")
            setup = setup.but(title=title)
        return cmd.CreateThread(thread_id=thread_id, setup=setup, prompt=prompt)

    async def _send(self, thread_id: str, prompt: Prompt, *, steer: bool = False) -> bool:
        prompt = await self.checked(thread_id, await self._dispatcher.thread(thread_id), prompt)
        return await self._sender.send(thread_id, prompt, steer=steer)

    async def checked(self, thread_id: str, setup: Setup, prompt: Prompt) -> Prompt:
        """Return the prompt with the thread's own images, and the paths of the files that exist."""
        await self._projects.trusted_config(setup.project)
        if prompt.images:
            (await self._pool.profile(setup.agent, setup.project)).require_images(setup.agent)
        images = await self._sender.own_images(thread_id, prompt)
        prompt = self._templates.expanded(setup.project, prompt)
        return prompt.but(images=images, files=tuple(files_among(setup.cwd, prompt.files)))
