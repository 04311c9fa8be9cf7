"""The one way by which a prompt reaches a stored thread, whoever wrote it."""

from __future__ import annotations

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING

from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import ResumeQueue, StartTurn, SteerTurn
from peon_tui.domain.messages import AssistantText, Prompt, ToolCall, UserText
from peon_tui.domain.rules.decider import NOTHING_TO_CONTINUE
from peon_tui.services.dispatcher import Dispatcher
from peon_tui.store.attachments import Attachments
from peon_tui.store.store import Store

if TYPE_CHECKING:
    from peon_tui.orchestration.history.importer import HistoryImporter


class PromptSender:
    """Sends prompts, each after the turns that the thread has had in its agent's own app."""

    def __init__(
        self,
        dispatcher: Dispatcher,
        store: Store,
        importer: HistoryImporter,
        attachments: Attachments,
    ) -> None:
        self._dispatcher, self._store = dispatcher, store
        self._importer, self._attachments = importer, attachments

    async def send(self, thread_id: str, prompt: Prompt, *, steer: bool = False) -> bool:
        """Send a prompt, and return False if this call has been made before."""
        await self._importer.refresh(thread_id)
        kind = SteerTurn if steer else StartTurn
        return bool(await self._dispatcher.dispatch(kind(thread_id=thread_id, prompt=prompt)))

    async def resume_queue(self, thread_id: str) -> None:
        """Send the first prompt of a paused queue."""
        await self._importer.refresh(thread_id)
        await self._dispatcher.dispatch(ResumeQueue(thread_id=thread_id))

    async def continue_turn(self, thread_id: str, due: float | None = None) -> None:
        """Send the `continuation`. Given `due`, do so only if it is still scheduled for then."""
        prompt = await self.continuation(thread_id)
        await self._dispatcher.dispatch(StartTurn(thread_id=thread_id, prompt=prompt, due=due))

    async def continuation(self, thread_id: str) -> Prompt:
        """Word the prompt that gets an unfinished turn going again.

        An agent that never got the turn's prompt, or has dropped it, needs that prompt itself.
        """
        if not (await self._dispatcher.thread(thread_id)).unfinished:
            raise PeonError(NOTHING_TO_CONTINUE)
        await self._importer.refresh(thread_id)
        agent = (await self._dispatcher.thread(thread_id)).agent
        last = next(reversed(await self._store.turns(thread_id)), None)
        kept = last and last.session and last.session.seen > last.first_index
        if last is None or (kept and last.agent == agent):
            return Prompt(text="Continue.")
        opening, *rest = (e.message for e in await self._store.entries(thread_id, last.first_index))
        begun = last.session and any(isinstance(m, AssistantText | ToolCall) for m in rest)
        if isinstance(opening, UserText) and not begun:
            return Prompt(text=opening.text, images=opening.images)
        return Prompt(text=f"Carry on with my last request, from where {last.agent} left off.")

    async def own_images(self, thread_id: str, prompt: Prompt) -> tuple[str, ...]:
        """Copy a prompt's images for a thread, since another's copies go when it is deleted."""

        def copy(image: str) -> str:
            if not self._attachments.holds(image):
                raise PeonError(f"{image} is not an attached image. Attach it first.")
            try:
                return self._attachments.keep(thread_id, Path(image).read_bytes())
            except OSError as error:
                raise PeonError(f"There is no image at {image}. Attach it again.") from error

        return tuple([await asyncio.to_thread(copy, image) for image in prompt.images])
